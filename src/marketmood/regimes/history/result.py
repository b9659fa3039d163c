"""What `find_regimes` gives, and its form in an archive."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from marketmood.core.archive import Contents
from marketmood.regimes.model import Model


@dataclass(frozen=True, repr=False)
class Regimes:
    """The tables with a row per price start with the column `date`, or `step` if there are no dates."""

    model: Model  # fitted on all the prices, unless it was given
    form: str
    regimes: pd.DataFrame  # a row per regime of `model`
    transitions: pd.DataFrame  # from, to, probability
    current: pd.DataFrame  # one row: the regime at the last price, by `model`
    history: pd.DataFrame  # a row per price, from what was known at the time
    hindsight: pd.DataFrame  # a row per price, from all the prices
    refits: pd.DataFrame  # a row per walk-forward model; empty if `model` was given
    candidates: pd.DataFrame  # the forms and numbers of states tried for `model`; empty if it was given
    bars_per_year: float  # 0 if there are no dates
    refitted: bool  # False if `model` was given

    def contents(self) -> Contents:
        """The members of an archive, all under `model/` and `found/`."""
        parts = {_member(field.name, field.type): getattr(self, field.name) for field in fields(self)[1:]}
        return self.model.contents("model/") | parts

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Regimes":
        parts = {field.name: contents[_member(field.name, field.type)] for field in fields(cls)[1:]}
        return cls(Model.from_contents(contents, prefix="model/"), **parts)


def _member(name: str, kind: Any) -> str:
    return f"found/{name}.{'parquet' if kind is pd.DataFrame else 'json'}"
