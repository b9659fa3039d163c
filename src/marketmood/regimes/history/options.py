"""What a price experiment's `regimes` key accepts."""

from typing import Literal

from pydantic import Field

from marketmood.core.settings import Settings


class RegimeOptions(Settings):
    form: Literal["auto", "volatility", "sentiment"] = Field("auto", description="What sets regimes apart.")
    states: int | None = Field(
        None, ge=1, le=5, description="The number of regimes; by default from the data."
    )
    covariates: tuple[str, ...] = Field((), description="Columns of the file that drive the transitions.")
