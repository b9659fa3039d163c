"""What a later run needs to carry on the forecasts in a folder: their options, inputs, fits and rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.errors import InputError
from marketmood.prices.data_errors.rows import row_name
from marketmood.prices.revisions import check_extends, opened_state
from marketmood.returns import bars
from marketmood.returns.outcome import Progression
from marketmood.returns.series import ReturnSeries

FORMAT_VERSION = 1
START_ANEW = "run once without --update to rebuild it, or choose another --out to keep it"
_INPUTS = {
    "range, in percent,": bars.RANGE,
    "opening gap, in percent,": bars.GAP,
    "log of the volume": bars.VOLUME,
    "symbols' mean relative range": bars.MARKET_SIZE,
    "symbols' mean relative return": bars.MARKET_RETURN,
}


@dataclass(frozen=True, repr=False)
class Trail:
    """Of one series."""

    split: int
    inputs: np.ndarray  # as `inputs_of` gives them
    models: dict[str, Progression]

    def check(self, series: ReturnSeries) -> None:
        """Refuse a series that does not begin with the rows of the last run, judged as they were then."""
        before, now = (
            pd.DataFrame(rows[:, :-1], columns=["time", "price", *_INPUTS])
            for rows in (self.inputs, inputs_of(series))
        )
        check_extends(before, now, series.screening.index, START_ANEW)
        if (changed := series.screening.as_of(len(before)).kept != self.inputs[:, -1]).any():
            place = row_name(series.screening.index, int(changed.argmax()))
            raise InputError(
                f"the history would change from {place} on, through a new ruling on that move; {START_ANEW}"
            )


def inputs_of(series: ReturnSeries) -> np.ndarray:
    """A row per price: its time, the price, the rest of its bar, and whether its move was trusted."""
    padded, screening = np.vstack([bars.blank_bars(np.zeros(1)), series.bars]), series.screening
    trusted = screening.as_of(len(padded)).kept
    return np.column_stack(
        [padded[:, bars.TIME], screening.prices, padded[:, list(_INPUTS.values())], trusted]
    )


@dataclass(frozen=True, repr=False)
class Checkpoint:
    options: dict[str, Any]
    trails: dict[str, Trail]  # by the series' name

    def contents(self) -> Contents:
        members: Contents = {}
        series = {}
        for number, (name, trail) in enumerate(self.trails.items()):
            members[f"{number}/inputs.npy"] = trail.inputs
            for place, one in enumerate(trail.models.values()):
                members[f"{number}/{place}/rows.npy"] = one.rows.to_records()
                members[f"{number}/{place}/windows.npy"] = one.windows.to_records(index=False)
            series[name] = {
                "split": trail.split,
                "fits": {model: one.fits for model, one in trail.models.items()},
            }
        return {
            "state.json": {"format_version": FORMAT_VERSION, "options": self.options, "series": series}
        } | members

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with opened_state(path, START_ANEW) as archive:
            header = archive["state.json"]
            if header["format_version"] > FORMAT_VERSION:
                raise InputError("the last run was made by a later marketmood; upgrade to carry it on")
            series = header["series"].items()
            trails = {name: _trail(archive, number, one) for number, (name, one) in enumerate(series)}
            return cls(header["options"], trails)


def _trail(archive: Archive, number: int, stored: Mapping[str, Any]) -> Trail:
    inputs, models = archive[f"{number}/inputs.npy"], {}
    for place, (model, fits) in enumerate(stored["fits"].items()):
        rows, windows = (
            pd.DataFrame(archive[f"{number}/{place}/{name}.npy"]) for name in ("rows", "windows")
        )
        models[model] = Progression(len(inputs) - 1, fits, rows.set_index("step"), windows)
    return Trail(stored["split"], inputs, models)
