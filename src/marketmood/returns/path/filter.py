"""The belief of the path-dependent model: its averages, and the surprises of the last three years."""

from copy import copy, deepcopy

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.numerics.lanes import LANES, lane_array
from marketmood.core.predictive import Predictive
from marketmood.returns.bars import GAP, MARKET_RETURN, MARKET_SIZE, RANGE, RETURN, TIME, VOLUME, blank_bars
from marketmood.returns.forecaster import Filter, Parameters, Steps
from marketmood.returns.path import calendar
from marketmood.returns.path.averages import COUNT, features_before, first_state, simulate_paths, stillness
from marketmood.returns.path.likelihood import LOCATION, NAMES, law_of

# The columns behind each kind of input. A kind that the train part lacks is never read.
INPUTS = {"range": [RANGE, GAP], "volume": [VOLUME], "market": [MARKET_SIZE, MARKET_RETURN]}
_HIGHEST_RISE = 3.0  # of a simulated path's log scale, above the first step's or the usual one


class PathFilter(Filter):
    reads_bars, width = True, len(NAMES)

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.slots = parameters, len(parameters["next_slot"])
        self.weights = np.array([parameters.get(name, 0.0) for name in NAMES])
        self.range_share = float("range" in parameters["inputs"])
        self.state, self.still = first_state(parameters["first_size"]), np.zeros(3)
        self.times, self.surprises, self.count = np.array([-np.inf]), np.zeros(1), 0

    def __deepcopy__(self, memo: object) -> "PathFilter":
        twin = copy(self)
        twin.state, twin.still = self.state.copy(), self.still.copy()
        return twin

    def design(self, bars: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Take in the bars, and give four arrays with a row for each.

        The first three are as known before the bar: the features, the unit of returns, and the shares of
        steps without a move. The fourth is the bar itself with the daily or weekly cycle taken out.
        """
        parameters = self.parameters
        times = bars[:, TIME]
        if np.isnan(times[0]):  # no dates at all, or a stand-in for the next bar
            times = np.maximum(
                (self.count + np.arange(len(bars))) * calendar.DAYS_PER_ROW, self.times[-1] + 1e-6
            )
        before = np.append(self.times[-1], times[:-1])
        steps = bars[:, [RETURN, RANGE, GAP, VOLUME, MARKET_SIZE, MARKET_RETURN]]
        for kind, columns in INPUTS.items():
            if kind not in parameters["inputs"]:
                # `steps` lacks the column TIME, so the later columns stand one to the left.
                steps[:, [column - (column > TIME) for column in columns]] = np.nan
        units, range_units, volume_cycle = parameters["cycle"][:, calendar.slots_of(times, self.slots)]
        steps[:, :3] /= np.column_stack([units, range_units, units])
        steps[:, 3] -= volume_cycle
        features, surprises = features_before(self.state, np.ascontiguousarray(steps), self.range_share)
        self.times, self.surprises = np.append(self.times, times), np.append(self.surprises, surprises)
        design = self._with_calendar(features, before)
        # Some echoes look a few rows further back.
        first = max(int(np.searchsorted(self.times, times[-1] - self._days_kept)) - 7, 0)
        self.times = self.times[first:]
        self.surprises = self.surprises[first:]
        self.count += len(bars)
        expected = parameters["next_slot"][calendar.slots_of(np.maximum(before, 0), self.slots)]
        return design, parameters["cycle"][0, expected], stillness(self.still, bars[:, RETURN] == 0), steps

    def advance(self, bars: Floats, predict: bool) -> Steps:
        design, units, still, _ = self.design(bars)
        if not predict:
            return Steps(None)
        law, least = law_of(self.weights, design), self.parameters["min_scale"]
        scale, still = np.maximum(units * np.exp(law.log_scale), least), self._chance_still(still)
        location, zero = scale * law.location, np.zeros(len(bars))
        return Steps(
            Predictive.of(
                np.column_stack([(1 - still) * (1 - law.event), (1 - still) * law.event, still]),
                np.column_stack([location, location, zero]),
                np.column_stack([scale, scale * law.width, zero + least]),
                [law.dof, law.dof, np.inf],
                [law.skew, law.skew, 0.0],
            )
        )

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """A range is drawn with each move. Volume is usual, and the chance of no move stays as it is."""
        parameters = self.parameters
        design, _, still, _ = deepcopy(self).design(blank_bars(np.zeros(1)))
        times, slots = [self.times[-1]], [calendar.slots_of(np.maximum(self.times[-1:], 0), self.slots)[0]]
        for _ in range(horizon):
            slots.append(parameters["next_slot"][slots[-1]])
            times.append(
                times[-1]
                + ((slots[-1] - slots[-2] - 1) % 7 + 1 if self.slots == 7 else calendar.DAYS_PER_ROW)
            )
        # With the averages at zero, the law holds what the calendar alone adds.
        law = law_of(self.weights, self._with_calendar(np.zeros((horizon, COUNT + 1)), np.array(times[:-1])))
        units, least = parameters["cycle"][0, slots[1:]], parameters["min_scale"]

        shape = (-(-paths // LANES), horizon, LANES)
        size, chances = np.abs(rng.standard_t(law.dof, shape)), rng.random((3, *shape))
        size *= np.where(chances[0] < (1 - law.skew) / 2, law.skew - 1, law.skew + 1)
        noise = law.location[:, None] + size * np.where(chances[1] < law.event[:, None], law.width, 1.0)
        noise[still_steps := chances[2] < self._chance_still(still)[0]] = np.nan
        on_scale, on_move, spread = parameters["range_rule"]
        ranges = (
            np.exp(spread * rng.standard_normal(shape) - spread**2 / 2)
            if self.range_share
            else noise * np.nan
        )
        now = law_of(self.weights, design).log_scale[0]
        # The floor on the first step's scale is carried along the path.
        offsets = law.log_scale + max(np.log(least / units[0]) - now, 0)
        simulate_paths(
            self.state,
            np.append(self.weights[1 : COUNT + 1], self.weights[LOCATION][1]),
            offsets,
            noise,
            ranges,
            np.array([on_scale, on_move, self.range_share, max(now, 0) + _HIGHEST_RISE]),
            *(lane_array(1, self.state.shape[1]) for _ in range(3)),
        )
        noise *= units[:, None]
        noise[still_steps] = least * rng.standard_normal(still_steps.sum())
        return noise.transpose(0, 2, 1).reshape(-1, horizon)[:paths]

    @property
    def _days_kept(self) -> float:
        return calendar.ECHO_DAYS if self.parameters["daily"] else 0

    def _with_calendar(self, features: Floats, before: Floats) -> Floats:
        ones = np.ones((len(features), 1))
        echoes = np.zeros((len(features), len(calendar.ECHOES)))
        if self.parameters["daily"]:
            echoes = calendar.echoes(self.times, self.surprises, before)
        return np.hstack([ones, features[:, :-1], echoes / 3, ones, echoes, ones, features[:, -1:]])

    def _chance_still(self, shares: Floats) -> Floats:
        return np.minimum((shares * self.parameters["still_weights"]).sum(axis=1), 0.99)
