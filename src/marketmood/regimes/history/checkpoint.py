"""What a later run needs to carry on a walk-forward history: its options, its fits and its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents
from marketmood.core.errors import InputError
from marketmood.prices.data_errors.options import DataErrorOptions
from marketmood.prices.data_errors.rows import row_name
from marketmood.prices.revisions import check_extends, first_change, opened_state
from marketmood.regimes.history.options import RegimeOptions
from marketmood.regimes.history.screened import Screened
from marketmood.regimes.history.walk import Stretch

FORMAT_VERSION = 1
_START_ANEW = "run once without --update (previous=) to rebuild it, or choose another --out to keep it"


@dataclass(frozen=True, repr=False)
class Checkpoint:
    options: RegimeOptions
    rulings: DataErrorOptions
    stretches: list[Stretch]
    inputs: pd.DataFrame  # a row per price: its time, the price and the covariates
    labels: pd.DataFrame  # a row per price: its regime, and whether its move was left out

    def contents(self) -> Contents:
        stretches = [
            each._replace(parameters={name: value.tolist() for name, value in each.parameters.items()})
            for each in self.stretches
        ]
        header = {
            "format_version": FORMAT_VERSION,
            "options": self.options.model_dump(mode="json"),
            "rulings": self.rulings.model_dump(mode="json"),
            "stretches": stretches,
        }
        return {"walk.json": header, "inputs.parquet": self.inputs, "labels.parquet": self.labels}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Checkpoint":
        header = contents["walk.json"]
        if header["format_version"] > FORMAT_VERSION:
            raise InputError("the last run was made by a later marketmood; upgrade to carry it on")
        stretches = [
            each._replace(parameters={name: np.asarray(value) for name, value in each.parameters.items()})
            for each in map(Stretch._make, header["stretches"])
        ]
        options, rulings = RegimeOptions.parse(header["options"]), DataErrorOptions.parse(header["rulings"])
        return cls(options, rulings, stretches, contents["inputs.parquet"], contents["labels.parquet"])

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        way_out = "run once with neither --update nor --model to rebuild it, or choose another --out"
        with opened_state(path, way_out) as archive:
            return cls.from_contents(archive)

    def settle(
        self, options: RegimeOptions, rulings: DataErrorOptions
    ) -> tuple[RegimeOptions, DataErrorOptions]:
        """The last run's options, which may not change; and its rulings together with the new ones."""
        for name, value in options.model_dump(exclude_defaults=True).items():
            if value != (before := getattr(self.options, name)):
                raise InputError(f"{name} is {value}, and the history was made with {before}; {_START_ANEW}")
        both = {name: list(dict.fromkeys(rows + getattr(rulings, name))) for name, rows in self.rulings}
        return self.options, DataErrorOptions.parse(both)

    def check_inputs(self, series: Screened) -> None:
        """Refuse a series that does not begin with the rows of the last run."""
        check_extends(self.inputs, inputs_of(series), series.given.index, _START_ANEW)

    def check_labels(self, history: pd.DataFrame) -> None:
        if change := first_change(self.labels, labels_of(history)):
            raise InputError(
                f"the history would change at {row_name(pd.Index(history.iloc[:, 0]), change[0])}, through a "
                f"new ruling on an earlier move or a new version of marketmood; {_START_ANEW}"
            )


def inputs_of(series: Screened) -> pd.DataFrame:
    covariates = {f"covariate {name}": values for name, values in series.given.columns.items()}
    return pd.DataFrame({"time": series.positions, "price": series.given.prices} | covariates)


def labels_of(history: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"regime": history["regime"].cat.codes, "left_out": history["return"].isna()})
