"""The paper's ARCH+SN filter, per particle-step, beside the `particles` library on the same model.

Both draw five parameter steps and two binomials for each particle, reflect the parameters, weigh, and
resample systematically below 0.8 L. Reflection keeps the herd moving: with clipping it soon freezes, and
there are no binomials left to draw.
"""

from functools import partial

from benchmarks.case import Case, Units

WALK_VARIANCE = 0.01
AGENTS, DEGREE = 40, 7.0


def _returns(steps):
    from marketmood.returns.herding.simulation import simulate_herding

    return simulate_herding(steps, seed=1000).returns


def ours(size, steps):
    from marketmood.core.seeds import stream
    from marketmood.returns.particles.filter import PaperArchSn

    model = PaperArchSn(particles=size, walk_variance=WALK_VARIANCE, constraint="reflect")
    returns = _returns(steps)

    def work():
        model.start({}, stream(1000)).advance(returns, False)
        return Units(size * steps)

    return work


def particles_library(size, steps):
    """A bare Feynman-Kac model on one array, which is the library's fastest route."""
    import numpy as np
    import particles

    from marketmood.core.seeds import stream

    returns, rng = _returns(steps), stream(1000)

    def fold(x, top):
        return np.abs(x - 2 * top * np.rint(x / (2 * top)))

    class Model(particles.FeynmanKac):
        def M0(self, size):
            return self.M(0, np.tile([1.0, 0.1, 0.01, 0.02, 0.5, AGENTS // 2, 0.0, 1.0], (size, 1)))

        def M(self, t, before):
            x = np.empty((8, len(before)))
            x[:5] = before.T[:5] + WALK_VARIANCE**0.5 * rng.standard_normal((5, len(before)))
            x[:2] = np.abs(x[:2])
            x[2] = fold(x[2], 1.0)
            x[3] = fold(x[3], (1 - x[2]) / DEGREE)
            buyers, pull = before[:, 5].astype(np.int64), x[3] * (DEGREE / AGENTS)
            p, q = np.minimum([x[2] + pull * (AGENTS - buyers), x[2] + pull * buyers], 1)
            change = rng.binomial(AGENTS - buyers, q) - rng.binomial(buyers, p)
            x[5], x[6], x[7] = buyers + change, returns[t] - x[4] * change, x[0] + x[1] * before[:, 6] ** 2
            return x.T

        def logG(self, t, before, x):
            return -0.5 * (np.log(2 * np.pi * x[:, 7]) + x[:, 6] ** 2 / x[:, 7])

    def work():
        particles.SMC(fk=Model(steps), N=size, resampling="systematic", ESSrmin=0.8, collect="off").run()
        return Units(size * steps)

    return work


CASES = [
    Case(
        "Particle filter, per particle-step",
        f"{size:,} particles, {steps:,} returns",
        partial(ours, size, steps),
        {"particles": partial(particles_library, size, steps)},
    )
    for size, steps in [(200, 5_000), (2_000, 2_000), (20_000, 500)]
]
