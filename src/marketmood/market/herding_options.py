"""The parameters of the herding rule, for a market's sentiment and for the models of returns."""

from pydantic import Field

from marketmood.core.settings import KeyProblem, Settings

MAX_HERDING_AGENTS = 10_000


class HerdRule(Settings):
    agents: int = Field(40, ge=2, le=MAX_HERDING_AGENTS)  # N
    degree: float = Field(7.0, gt=0, le=MAX_HERDING_AGENTS)  # D
    alpha: float = Field(0.01, ge=0, le=1)
    influence: float = Field(0.02, ge=0, le=1e6)  # lambda

    def check_probability(self) -> None:
        if self.alpha + self.influence * self.degree > 1:
            raise KeyProblem("influence", "alpha + influence * degree is a probability; keep it at 1 or less")
