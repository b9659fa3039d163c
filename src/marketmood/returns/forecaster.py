"""The interface of every forecasting model. All returns are 100 * diff(log price).

A `Forecaster` holds options and no state. `fit` sees the train part and gives parameters. `start` turns
those into a `Filter`, which is then fed the whole series, a block at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.predictive import Predictive
from marketmood.core.robust import robust_scale
from marketmood.core.settings import Settings
from marketmood.regimes.method import Fit
from marketmood.returns.bars import RETURN, blank_bars

Parameters = dict[str, Any]

# No model's noise falls below this share of the typical move, so runs of zero returns cannot collapse it.
NOISE_FLOOR = 0.1
_BLOCK_COMPONENTS = 2**18


def typical_move(returns: Floats) -> float:
    """A standard deviation that neither zeros nor outliers disturb. Models are fitted in this unit."""
    # The second term matters where most moves are only the rounding of adjusted prices.
    return max(robust_scale(returns, 0.5), 0.1 * robust_scale(returns, 0.95))


class Steps(NamedTuple):
    """What a filter makes of a block of T returns."""

    predictive: Predictive | None  # T rows; row t is made before return t is seen
    buyers: Floats | None = None  # (T,) the expected share of buyers after return t, for herding models


class Filter(ABC):
    """A model's belief, moved forward by returns. It must survive `copy.deepcopy`."""

    width: int = 1  # the most components in a row of its forecasts; sets the size of the blocks
    reads_bars: bool = False  # whether it is given rows of `bars.py` wherever others are given returns
    record_paths: int = 399  # simulated for each window of the held-out record

    def inputs(self, bars: Floats) -> Floats:
        return bars if self.reads_bars else bars[:, RETURN].copy()

    @abstractmethod
    def advance(self, returns: Floats, /, predict: bool) -> Steps:
        """Take in the next returns. The belief that results must not depend on `predict`."""

    @abstractmethod
    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """(paths, horizon) draws of the returns to come, leaving the belief as it is."""

    def next_forecast(self) -> Predictive:
        """A forecast is made before its return is seen, so any stand-in for that return will do."""
        predictive = deepcopy(self).advance(self.inputs(blank_bars(np.zeros(1))), True).predictive
        assert predictive is not None
        return predictive

    def log_densities(self, returns: Floats) -> Floats:
        """Take in the next returns, and score each one's forecast."""
        scores = []
        for block in self.blocks(returns):
            predictive = self.advance(block, True).predictive
            assert predictive is not None
            scores.append(predictive.log_density(block[:, RETURN] if self.reads_bars else block))
        return np.concatenate(scores)

    def blocks(self, returns: Floats, /) -> list[Floats]:
        """The returns in pieces whose forecasts take little memory."""
        rows = max(1, _BLOCK_COMPONENTS // self.width)
        return [returns[first : first + rows] for first in range(0, len(returns), rows)]


@dataclass(frozen=True)
class FittedModel:
    """A fitted model, as another model that builds on it sees it."""

    name: str
    forecaster: "Forecaster"
    fit: Fit


@dataclass(frozen=True)
class Train:
    """What `Forecaster.fit` is given: all that the model may see when it is fitted."""

    returns: Floats  # the log returns of the train part, in percent, oldest first
    bars: Floats  # the same steps, as rows of `bars.py`
    rng: np.random.Generator  # draw random numbers from this, so that runs repeat
    progress: Callable[[float], None]  # takes the share of the fit that is done
    fit_model: Callable[..., FittedModel]  # takes a name and options; fits each model only once
    # Takes a function of several series' train bars, and gives its result; for a lone series, nothing.
    shared: Callable[[Callable[[list[Floats]], dict[Any, Any]]], dict[Any, Any]]

    def latest(self, window: int) -> Floats:
        """At most `window` returns, up to the last one that is not zero."""
        return np.trim_zeros(self.returns, "b")[-window:]


class Forecaster(Settings):
    """A model that forecasts returns. Subclass this, declare options as fields, and write `predict`.

    Write `fit` too if it learns anything.
    """

    def fit(self, train: Train) -> Fit:
        """Learn from a `Train`, and return a `Fit`, with parameters in the units of the returns."""
        return Fit({})

    def predict(self, parameters: Parameters, returns: Floats) -> Predictive:
        """Return the `Predictive` of the return that follows `returns`, which are oldest first."""
        raise NotImplementedError

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        """The belief before the first return. Built-in models write this in place of `predict`, for speed."""
        from marketmood.returns.stepwise import StepwiseFilter

        return StepwiseFilter(partial(self.predict, parameters))
