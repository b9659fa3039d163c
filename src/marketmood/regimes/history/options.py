"""What a price experiment's `regimes` key accepts, and the names of the files that report regimes."""

from typing import Literal

from pydantic import Field

from marketmood.core.settings import Settings

PAGE, HISTORY, REFITS, MODEL, WALK = "regimes.html", "history.csv", "refits.csv", "model.zip", "walk.zip"
FILES = (
    PAGE,
    "regimes.csv",
    "followed.csv",
    "transitions.csv",
    "effects.csv",
    "current.csv",
    HISTORY,
    "hindsight.csv",
)
FIT_FILES = (REFITS, "candidates.csv", MODEL, WALK)  # not written when a saved model is applied


class RegimeOptions(Settings):
    form: Literal["auto", "volatility", "sentiment"] = Field("auto", description="What sets regimes apart.")
    states: int | None = Field(
        None, ge=1, le=5, description="The number of regimes; by default from the data."
    )
    covariates: tuple[str, ...] = Field((), description="Columns of the file that drive the transitions.")
