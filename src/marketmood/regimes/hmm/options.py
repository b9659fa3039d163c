"""Options of the methods built on hmmlearn."""

from typing import Annotated

from pydantic import Field

from marketmood.core.settings import Settings

Starts = Annotated[int, Field(ge=1, le=1_000, description="Starting points to screen.")]
Screening = Annotated[int, Field(ge=0, le=100_000, description="Most iterations given to each start.")]


class BaumWelchOptions(Settings):
    starts: Starts
    screening: Screening
    iterations: int = Field(500, ge=1, le=1_000_000, description="Most iterations given to the best start.")
    tolerance: float = Field(0.001, gt=0, description="Stop when the log likelihood gains less than this.")


class PaperHmmOptions(BaumWelchOptions):
    # Binned prices have many optima, and a start soon shows which one it is bound for.
    starts: Starts = 32
    screening: Screening = 2
    bins: int = Field(10, ge=2, le=1_000, description="Price bins, which are the observed symbols.")


class GaussianHmmOptions(BaumWelchOptions):
    # Returns have few optima, and EM approaches them slowly.
    starts: Starts = 8
    screening: Screening = 100
