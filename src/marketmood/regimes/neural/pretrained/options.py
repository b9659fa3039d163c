"""Options of an experiment that trains a network for the method `pretrained`."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, Self

from pydantic import Field, model_validator

from marketmood.core.errors import suggest
from marketmood.core.limits import MAX_AGENT_STEPS, MIN_PRICES
from marketmood.core.settings import KeyProblem, Settings
from marketmood.market.options import Scenario
from marketmood.regimes.neural.options import Accelerator
from marketmood.regimes.neural.pretrained.prior import MOST_STATES, draw_scenario

MAX_TRAINING_PRICES = 2 * 10**9  # Training holds them all, at five bytes each.
FEWEST_MARKETS = 10
_TRIAL_DRAWS = 200


class Training(Settings):
    hidden: int = Field(64, ge=4, le=512, description="Units in each layer that reads whole patches.")
    updates: int = Field(2_000, ge=1, le=10**8, description="Updates of the weights.")
    batch: int = Field(16_384, ge=64, le=1 << 22, description="Prices in one update, over all its series.")
    learning_rate: float = Field(0.003, gt=0, le=1, description="The highest rate, which falls to zero.")
    sharpening: float = Field(1.0, gt=0, le=10, description="Multiplies the trained network's log odds.")
    accelerator: Accelerator = Field("cpu", description="Where Lightning trains.")


class Pretraining(Settings):
    """An experiment that simulates markets from a prior, and trains one network to read them all."""

    prior: dict[str, Any] = Field(description="A value or a distribution for any dotted key of a scenario.")
    markets: int = Field(2_000, ge=FEWEST_MARKETS, le=10**7, description="Markets to draw from the prior.")
    training: Training = Field(Training(), description="The size of the network, and how it is trained.")

    @model_validator(mode="after")
    def _prior_can_be_drawn(self) -> Self:
        """Trial draws find most mistakes before any job starts."""
        try:
            longest = max(scenario.observed_steps for scenario in self.trials)
        except KeyProblem as error:
            raise KeyProblem(f"prior.{error.key}", error.problem) from None
        if longest < MIN_PRICES:
            raise KeyProblem("prior.market.steps", f"should leave {MIN_PRICES} observed prices or more")
        if self.markets * self.mean_steps > MAX_TRAINING_PRICES:
            raise KeyProblem("markets", f"would hold more than the limit of {MAX_TRAINING_PRICES:,} prices")
        if self.markets * self.mean_agent_steps > MAX_AGENT_STEPS:
            raise KeyProblem("markets", f"would take more than the limit of {MAX_AGENT_STEPS:,} agent-steps")
        return self

    @cached_property
    def trials(self) -> list[Scenario]:
        rng = Random(0)
        return [draw_scenario(self.prior, rng) for _ in range(_TRIAL_DRAWS)]

    @property
    def mean_steps(self) -> int:
        return round(fmean(scenario.observed_steps for scenario in self.trials))

    @property
    def mean_agent_steps(self) -> float:
        return fmean(scenario.market.agents * scenario.market.steps for scenario in self.trials)

    @property
    def replicates(self) -> int:
        return self.markets

    @property
    def prior_text(self) -> str:
        """The order of the keys decides the draws, and a fingerprint of a mapping would ignore it."""
        return json.dumps(self.prior)


def check_weights(
    key: str, weights: Path | str | None, scenario: Scenario, pretrainings: Mapping[str, Pretraining]
) -> None:
    """Refuse `weights` that cannot read an experiment's markets, before any training starts."""
    if isinstance(weights, Path):
        if not weights.is_file():
            raise KeyProblem(key, f"there is no file {weights}")
        return
    if weights is None:
        owner, tasks = "the shipped network", {("sentiment", states) for states in range(2, MOST_STATES + 1)}
    elif weights in pretrainings:
        owner, tasks = f"'{weights}'", {(one.recover, one.states) for one in pretrainings[weights].trials}
    else:
        hint = suggest(weights, pretrainings) if pretrainings else "a file's name should end in .zip"
        raise KeyProblem(key, f"'{weights}' is no experiment with a prior; {hint}")
    if (scenario.recover, scenario.states) not in tasks:
        raise KeyProblem(
            key, f"{owner} is not trained to recover {scenario.states} states of {scenario.recover}"
        )
