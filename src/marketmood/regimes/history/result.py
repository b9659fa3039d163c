"""What `find_regimes` gives, and its form in an archive."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from typing import Any

import pandas as pd

from marketmood.core.archive import Contents
from marketmood.regimes.history.checkpoint import Checkpoint
from marketmood.regimes.model import Model


@dataclass(frozen=True, repr=False)
class Regimes:
    """What `find_regimes` returns.

    The tables with a row per price start with the column `date`, or `step` if there are no dates.
    """

    model: Model  # the `Model` fitted on all the prices, or the one that was given
    checkpoint: Checkpoint | None  # None if `history` is a saved model's, and not walk-forward
    form: str  # what tells the regimes apart: "volatility" or "sentiment"
    regimes: pd.DataFrame  # a row per regime of `model`: its share, drift, volatility and duration
    followed: pd.DataFrame  # a row per label of `history`: the returns one bar after it
    transitions: pd.DataFrame  # the probability of each move from one regime to another
    effects: pd.DataFrame  # a row per covariate and move between regimes; empty without covariates
    current: pd.DataFrame  # one row: the regime at the last price, by `model` and by `history`
    history: pd.DataFrame  # a row per price: its regime, from what was known at the time
    hindsight: pd.DataFrame  # a row per price: its regime, judged from all the prices
    refits: pd.DataFrame  # a row per model that was fitted while walking forward
    candidates: pd.DataFrame  # the forms and numbers of states tried for `model`; empty if it was given
    bars_per_year: float  # 0 if there are no dates
    refitted: bool  # False if `model` was given
    data_errors: list[str]  # a sentence for each move that was left out or set aside

    def contents(self) -> Contents:
        contents = self.model.contents("model/") | (self.checkpoint.contents() if self.checkpoint else {})
        return contents | {_member(field): getattr(self, field.name) for field in fields(self)[2:]}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any]) -> "Regimes":
        return cls(
            Model.from_contents(contents, prefix="model/"),
            Checkpoint.from_contents(contents) if "walk.json" in contents else None,
            **{field.name: contents[_member(field)] for field in fields(cls)[2:]},
        )


def _member(field: Field[Any]) -> str:
    return f"found/{field.name}.{'parquet' if field.type is pd.DataFrame else 'json'}"
