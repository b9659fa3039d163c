"""Options of the switching model."""

from typing import Literal

from pydantic import Field

from marketmood.core.settings import Settings

MOST_COLUMNS = 16


class InferenceOptions(Settings):
    decoding: Literal["marginal", "viterbi"] = Field(
        "marginal",
        description="What `decode` gives: the most likely state at each step, which gets the most steps "
        "right, or Viterbi's single most likely sequence.",
    )


class _Emissions(InferenceOptions):
    form: Literal["sentiment", "volatility", "participation"] = Field(
        "sentiment",
        description="What sets the states apart: the level that the price moves toward, the size of returns "
        "(state 0 is the calmest), or the number of orders (state 0 is the least active; give it volume as a "
        "signal). The last two have no levels or noise options.",
    )
    signals: tuple[str, ...] = Field(
        (), max_length=MOST_COLUMNS, description="Columns, such as volume or flow, that depend on the state."
    )
    levels: Literal["auto", "even", "free"] = Field(
        "auto", description="Whether the states' levels are evenly spaced or free; auto lets the data decide."
    )
    noise: Literal["auto", "shared", "per_state"] = Field(
        "auto", description="Whether the states share one noise scale; auto lets the data decide."
    )
    noise_memory: int = Field(
        300, ge=0, description="Steps over which a slow change in the noise is tracked; 0 holds it constant."
    )


class SwitchingOptions(_Emissions):
    covariates: tuple[str, ...] = Field(
        (),
        max_length=MOST_COLUMNS,
        description="Columns that drive the transitions: each row's value drives the move to the next row.",
    )
    restarts: int = Field(
        16,
        ge=1,
        le=1024,
        description="Starting points of the search, rounded up to whole groups of eight. "
        "The volatility form uses half as many.",
    )
    iterations: int = Field(300, ge=1, le=100_000, description="Limit on the steps of the last round.")
    tolerance: float = Field(
        1e-5,
        gt=0,
        description="The last round stops once the log likelihood per step changes by less than this.",
    )
    shrinkage: float = Field(
        12.0,
        ge=0.01,
        le=1e6,
        description="Pull of each state's exit rate toward the common rate, in switches' worth of data. "
        "It lets go where the rates plainly differ.",
    )


class OracleOptions(_Emissions):
    pass
