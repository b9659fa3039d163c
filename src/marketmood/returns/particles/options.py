"""Options of the herding process, and of the paper's particle filters."""

from typing import Literal, Self

from pydantic import Field, model_validator

from marketmood.core.settings import Settings
from marketmood.market.herding_options import HerdRule

MAX_PARTICLES = 1_000_000
MAX_PARTICLE_STEPS = 10**11


class ArchNoise(Settings):
    """var(eps[t+1]) = a0 + a1 * eps[t]^2, for returns in percent."""

    a0: float = Field(1.0, gt=0, le=1e6)
    a1: float = Field(0.1, ge=0, lt=1)


class Herd(HerdRule):
    beta: float = Field(0.5, ge=-1e3, le=1e3)


class HerdingProcess(ArchNoise, Herd):
    """The model with fixed parameters."""

    @model_validator(mode="after")
    def _probabilities(self) -> Self:
        self.check_probability()
        return self


class PaperArchOptions(ArchNoise):
    """The model's parameters are where their random walks start."""

    particles: int = Field(200, ge=1, le=MAX_PARTICLES)
    walk_variance: float = Field(1.0, ge=0, le=1e6)
    resample_below: float = Field(0.8, ge=0, le=1)  # the effective size, as a share of the particles
    min_variance: float = Field(1e-8, ge=1e-100, le=1e6)


class PaperFixedBetaOptions(PaperArchOptions, Herd):
    constraint: Literal["clip", "reflect"] = "clip"


class PaperHerdingOptions(PaperFixedBetaOptions):
    positive_beta: bool = False
