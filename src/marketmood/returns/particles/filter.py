"""The three models of Holloway's section 5, under the particle filter of her section 4.

    R[t] = beta (B[t] - B[t-1]) + eps[t]        var(eps[t]) = a0 + a1 eps[t-1]^2

Nothing is fitted. Each particle carries its own parameters, which take a Gaussian random walk, and the
forecast is the particles' mixture of normals under the weights from before the return is seen.

The paper does not say how the walk stays where the model is defined. Here a0 and a1 are reflected at zero.
With `constraint: clip`, alpha and lambda walk freely and p and q are clipped to [0, 1]. With `reflect`,
alpha is reflected into [0, 1] and lambda into [0, (1 - alpha) / D], so nothing needs clipping.
"""

import math

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import Filter, Forecaster, Parameters, Steps, Train
from marketmood.returns.herding.simulation import settled_buyers
from marketmood.returns.particles.options import (
    MAX_PARTICLE_STEPS,
    PaperArchOptions,
    PaperFixedBetaOptions,
    PaperHerdingOptions,
)
from marketmood.returns.particles.steps import A1, AGENTS_PER_WORD, ERROR, Rules, Words, propagate, run_filter

_LASTING_A1 = 0.2  # about the lag-1 autocorrelation of squared daily returns


class ParticleFilter(Filter):
    def __init__(self, options: PaperArchOptions, rng: np.random.Generator) -> None:
        self.width = options.particles
        self.rules = _rules(options)
        rows: list[float | Floats] = [options.a0, options.a1, 0.0]
        if isinstance(options, PaperFixedBetaOptions):
            buyers = settled_buyers(options, self.width, rng).astype(np.float64)
            rows += [buyers, options.alpha, options.influence, options.beta]
        self.cloud = np.array([np.broadcast_to(row, self.width) for row in rows], np.float64)
        self.weights = np.full(self.width, 1 / self.width)
        self.seeds = _seeds(self.width, rng)

    def advance(self, returns: Floats, predict: bool) -> Steps:
        forecasts, shares = np.empty((3, len(returns) * predict, self.width)), np.empty(len(returns))
        self.cloud = run_filter(returns, self.cloud, self.weights, self.rules, self.seeds, forecasts, shares)
        return Steps(Predictive.of(*forecasts) if predict else None, shares if self.rules.agents else None)

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """After the first step the parameters stop walking, and a1 is held at `_LASTING_A1` or less.

        Without returns to select among the particles, a1 would soon pass 1, and the variance would explode.
        """
        cloud = np.ascontiguousarray(self.cloud[:, rng.choice(self.width, paths, p=self.weights)])
        seeds, work = _seeds(paths, rng), np.empty((4, paths), np.uint64)
        means, variances, draws = np.zeros(paths), np.empty(paths), np.empty((paths, horizon))
        still = self.rules._replace(walk=0.0, beta_walk=0.0)
        for step in range(horizon):
            propagate(cloud, still if step else self.rules, seeds, work, means, variances)
            cloud[ERROR] = np.sqrt(variances) * rng.standard_normal(paths)
            if self.rules.walk:
                cloud[A1] = np.minimum(cloud[A1], _LASTING_A1)
            draws[:, step] = means + cloud[ERROR]
        return draws


class PaperArch(PaperArchOptions, Forecaster):
    """ARCH: the mean is zero."""

    def fit(self, train: Train) -> Fit:
        words = max(1, math.ceil(_rules(self).agents / AGENTS_PER_WORD))
        if self.particles * words * len(train.returns) > MAX_PARTICLE_STEPS:
            raise InputError(
                f"particles: {self.particles:,} over {len(train.returns):,} returns are past the limit of "
                f"{MAX_PARTICLE_STEPS // words:.0e} particle-steps"
            )
        return Fit({})

    def start(self, parameters: Parameters, rng: np.random.Generator) -> ParticleFilter:
        return ParticleFilter(self, rng)


class PaperArchSnBeta(PaperFixedBetaOptions, PaperArch):
    """ARCH+SN β: the mean follows the herd, with beta fixed."""


class PaperArchSn(PaperHerdingOptions, PaperArch):
    """ARCH+SN: beta drifts too."""


def _rules(options: PaperArchOptions) -> Rules:
    walk = math.sqrt(options.walk_variance)
    rules = Rules(0, 0.0, walk, 0.0, False, False, options.min_variance, options.resample_below)
    if isinstance(options, PaperFixedBetaOptions):
        reflect = options.constraint == "reflect"
        rules = rules._replace(agents=options.agents, degree=options.degree, reflect=reflect)
    if isinstance(options, PaperHerdingOptions):
        rules = rules._replace(beta_walk=walk, positive_beta=options.positive_beta)
    return rules


def _seeds(count: int, rng: np.random.Generator) -> Words:
    return rng.integers(2**64, size=(4, count), dtype=np.uint64)
