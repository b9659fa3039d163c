"""Options of the methods built on hmmlearn."""

from pydantic import Field

from marketmood.config.base import Settings


class BaumWelchOptions(Settings):
    starts: int = Field(16, ge=1, le=1_000, description="Starting points to screen.")
    screening: int = Field(30, ge=0, le=100_000, description="Most iterations given to each start.")
    iterations: int = Field(500, ge=1, le=1_000_000, description="Most iterations given to the best start.")
    tolerance: float = Field(0.01, gt=0, description="Stop when the log likelihood gains less than this.")


class PaperHmmOptions(BaumWelchOptions):
    bins: int = Field(10, ge=2, le=1_000, description="Price bins, which are the observed symbols.")


class GaussianHmmOptions(BaumWelchOptions):
    pass
