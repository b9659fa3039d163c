"""Options of an experiment that trains a network for the method `pretrained`."""

from random import Random
from typing import Any, Self

from pydantic import Field, model_validator

from marketmood.core.limits import MIN_PRICES
from marketmood.core.settings import KeyProblem, Settings
from marketmood.regimes.neural.options import Accelerator
from marketmood.regimes.neural.pretrained.prior import draw_scenario

MAX_TRAINING_PRICES = 2 * 10**9  # Training holds them all, at five bytes each.
_TRIAL_DRAWS = 200


class Training(Settings):
    hidden: int = Field(64, ge=4, le=512, description="Units in each layer that reads whole patches.")
    updates: int = Field(2_000, ge=1, le=10**8, description="Updates of the weights.")
    batch: int = Field(16_384, ge=64, le=1 << 22, description="Prices in one update, over all its series.")
    learning_rate: float = Field(0.003, gt=0, le=1, description="The highest rate, which falls to zero.")
    accelerator: Accelerator = Field("cpu", description="Where Lightning trains.")


class Pretraining(Settings):
    """An experiment that simulates markets from a prior, and trains one network to read them all."""

    prior: dict[str, Any] = Field(description="A value or a distribution for any dotted key of a scenario.")
    markets: int = Field(2_000, ge=20, le=10**7, description="Markets to draw from the prior.")
    training: Training = Field(Training(), description="The size of the network, and how it is trained.")

    @model_validator(mode="after")
    def _prior_can_be_drawn(self) -> Self:
        """Trial draws find most mistakes before any job starts."""
        rng = Random(0)
        try:
            lengths = [draw_scenario(self.prior, rng).observed_steps for _ in range(_TRIAL_DRAWS)]
        except KeyProblem as error:
            raise KeyProblem(f"prior.{error.key}", error.problem) from None
        if max(lengths) < MIN_PRICES:
            raise KeyProblem("prior.market.steps", f"should leave {MIN_PRICES} observed prices or more")
        if self.markets * sum(lengths) > MAX_TRAINING_PRICES * _TRIAL_DRAWS:
            raise KeyProblem("markets", f"would hold more than the limit of {MAX_TRAINING_PRICES:,} prices")
        return self
