"""Filters for users' forecasters. Each forecast is asked for before its return is shown, so none can peek."""

from collections.abc import Callable

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.returns.forecaster import Filter, Steps

# Each step of each simulated path is a call of the user's function.
_MOST_CALLS = 40_000
_FEWEST_PATHS = 200


class StepwiseFilter(Filter):
    """For a function from the returns so far to the distribution of the next one."""

    record_paths = 99

    def __init__(self, predict: Callable[[Floats], Predictive]) -> None:
        self.predict, self.returns, self.count = predict, np.zeros(0), 0

    def __deepcopy__(self, memo: object) -> "StepwiseFilter":
        """The fitted parameters are shared, since they may be large."""
        twin = StepwiseFilter(self.predict)
        twin.advance(self.returns[: self.count], False)
        return twin

    def blocks(self, returns: Floats) -> list[Floats]:
        return list(returns[:, None])

    def advance(self, returns: Floats, predict: bool) -> Steps:
        predictive = self._next(self.returns[: self.count]) if predict else None
        first, self.count = self.count, self.count + len(returns)
        if self.count > len(self.returns):
            self.returns = np.append(self.returns, np.zeros(self.count))
        self.returns[first : self.count] = returns
        return Steps(predictive)

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """Gives fewer paths than asked for, where all would take too many calls."""
        draws = np.empty((min(paths, max(_MOST_CALLS // horizon, _FEWEST_PATHS)), horizon))
        path = np.append(self.returns[: self.count], np.zeros(horizon))
        for row in draws:
            for step in range(self.count, len(path)):
                path[step] = self._next(path[:step]).draw(rng)
            row[:] = path[self.count :]
        return draws

    def _next(self, returns: Floats) -> Predictive:
        returns.flags.writeable = False
        return checked(self.predict(returns))


class GuardedFilter(Filter):
    """Around a user's own `Filter`. Forecasts come from a copy that is shown a stand-in for the return."""

    def __init__(self, inner: Filter) -> None:
        self.inner, self.reads_bars = inner, inner.reads_bars

    def blocks(self, returns: Floats) -> list[Floats]:
        return [returns[row : row + 1] for row in range(len(returns))]

    def advance(self, returns: Floats, predict: bool) -> Steps:
        predictive = checked(self.inner.next_forecast()) if predict else None
        return Steps(predictive, self.inner.advance(returns.copy(), False).buyers)

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        return self.inner.simulate(paths, horizon, rng)


def checked(given: object) -> Predictive:
    """A density that does not integrate to 1 would win any comparison."""
    if not isinstance(given, Predictive) or len(given) != 1:
        raise InputError(
            f"predict should give one distribution, as Predictive.student does, not {given!r:.60}"
        )
    if not (np.isfinite(given.locations).all() and 0 < given.scales.min() <= given.scales.max() < np.inf):
        raise InputError("predict should give a finite mean, and a finite scale above 0")
    if not (given.weights.min() >= 0 and abs(given.weights.sum() - 1) < 1e-9):
        raise InputError("predict should give weights of 0 or more that sum to 1")
    if not (given.dof.min() > 1 and np.abs(given.skews).max() < 1):
        raise InputError("predict should give degrees of freedom above 1, and skews between -1 and 1")
    return given
