"""Several series side by side: each sees what all did so far, and models share what they learn."""

from collections.abc import Callable, Mapping
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.dates import dates_of
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_SERIES
from marketmood.returns.bars import MARKET_RETURN, MARKET_SIZE, RANGE, RETURN, days_of
from marketmood.returns.fitting import MIN_MOVES, MIN_TRAIN, Sharing, last_refit
from marketmood.returns.series import ReturnSeries

_LEARNING = Lock()
_MOST_LEARNED_FROM = 100  # series; more would add time, and little else
_LARGEST_MOVE, _WILD_MOVE = 6.0, 25.0  # times the usual; a wild one may be a data error, and is passed over


class Panel:
    """Adds the market's columns to the bars of each series. Those without dates are aligned by position."""

    def __init__(self, series: Mapping[Any, ReturnSeries]) -> None:
        if not 0 < len(series) <= MAX_SERIES:
            raise InputError(f"give 1 to {MAX_SERIES:,} series, not {len(series):,}")
        self.series, dates = series, {name: dates_of(one.index) for name, one in series.items()}
        if len({own is None or (own.tz is None,) for own in dates.values()}) > 1:
            raise InputError(
                "the series cannot be aligned: give all of them dates, with a time zone for all or for none"
            )
        self.times = {
            name: np.arange(len(series[name]), dtype=np.float64) if own is None else days_of(own)
            for name, own in dates.items()
        }
        self.timeline = np.unique(np.concatenate(list(self.times.values())))
        self._learned: dict[tuple[Any, float], dict[Any, Any]] = {}
        if len(series) > 1:
            self._add_market()

    def sharing(self, name: Any) -> Sharing | None:
        return partial(self._shared, name) if len(self.series) > 1 else None

    def refit_steps(self, name: Any) -> int:
        """All series are refitted at the same times."""
        return int(
            np.searchsorted(self.times[name], self.timeline[last_refit(len(self.timeline)) - 1], side="right")
        )

    def _shared(
        self, name: Any, steps: int, learn: Callable[[list[Floats]], dict[Any, Any]]
    ) -> dict[Any, Any]:
        """What `learn` makes of all series, up to the time of this series' last step at the latest.

        That time is rounded down, so that series of about the same length share one result.
        """
        place = int(np.searchsorted(self.timeline, self.times[name][steps - 1])) + 1
        cutoff = self.timeline[place - place % 2 ** max(place.bit_length() - 4, 0) - 1]
        with _LEARNING:
            if (learn, cutoff) not in self._learned:
                names = sorted(self.series, key=str)[:: -(-len(self.series) // _MOST_LEARNED_FROM)]
                ends = {one: int(np.searchsorted(self.times[one], cutoff, side="right")) for one in names}
                known = [self.series[one].inputs(self.series[one].trusted(end)) for one, end in ends.items()]
                enough = [
                    bars
                    for bars in known
                    if len(bars) >= MIN_TRAIN and np.count_nonzero(bars[:, RETURN]) >= MIN_MOVES
                ]
                self._learned[learn, cutoff] = learn(enough)
        return self._learned[learn, cutoff]

    def _add_market(self) -> None:
        sums, counts = np.zeros((len(self.timeline), 2)), np.zeros(len(self.timeline))
        places = {name: np.searchsorted(self.timeline, times) for name, times in self.times.items()}
        for name in sorted(self.series, key=str):
            signals = _signals(self.series[name].bars)
            known = ~np.isnan(signals).any(axis=1)
            sums[places[name][known]] += signals[known]
            counts[places[name][known]] += 1
        market = sums / np.where(counts > 1, counts, np.nan)[:, None]
        for name, one in self.series.items():
            one.bars[:, [MARKET_SIZE, MARKET_RETURN]] = market[places[name]]


def _signals(bars: Floats) -> Floats:
    """Each step's range, or else its move, and its return, over their usual sizes until then."""
    sizes = pd.DataFrame({"move": np.abs(bars[:, RETURN]), "range": bars[:, RANGE]})

    def over_usual(known: pd.DataFrame) -> pd.DataFrame:
        return sizes / known.ewm(halflife=40, min_periods=10).mean().shift()

    wild = over_usual(sizes) > _WILD_MOVE
    move, span = over_usual(sizes.mask(wild)).mask(wild).clip(upper=_LARGEST_MOVE).to_numpy().T
    return np.column_stack([np.where(np.isnan(span), move, span), np.sign(bars[:, RETURN]) * move])
