"""Linear pools: the density is a weighted sum of the members' densities.

`mixture` pools `herding_sv` with the best of the GARCH family, and `ensemble` adds `path`. The train part
alone chooses that baseline, by BIC, and the weights, by likelihood.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.predictive import Predictive
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import Filter, Forecaster, Parameters, Steps, Train
from marketmood.returns.garch.models import Arch1, Egarch, Garch, Gjr
from marketmood.returns.herding.options import MixtureOptions
from marketmood.returns.herding.sv import HerdingSv
from marketmood.returns.path.model import PathDependent

_MEMBERS: dict[str, type[Forecaster]] = {
    "path": PathDependent,
    "herding_sv": HerdingSv,
    "arch1": Arch1,
    "garch": Garch,
    "gjr": Gjr,
    "egarch": Egarch,
}


class Pool(MixtureOptions, Forecaster):
    # The members before the baseline, each with the parameter that holds its weight.
    members: ClassVar[dict[str, str]] = {"herding_sv": "weight"}
    # Steps that each member is granted as if it alone had explained them, so that none is ever dropped.
    pseudo_counts: ClassVar[tuple[float, ...]] = (1, 1)
    corrects_optimism: ClassVar[bool] = False

    def fit(self, train: Train) -> Fit:
        fits = [train.fit_model(name, **self._options_of(name)) for name in (*self.members, *self.candidates)]
        bars = train.bars[: len(np.trim_zeros(train.returns, "b"))][-self.window :]
        beliefs = {one.name: one.forecaster.start(one.fit.parameters, train.rng) for one in fits}
        scores = {name: belief.log_densities(belief.inputs(bars)) for name, belief in beliefs.items()}
        penalty, count = 0.5 * math.log(len(bars)), len(self.members)
        rival = max(fits[count:], key=lambda one: scores[one.name].sum() - penalty * len(one.fit.parameters))
        pooled = [*fits[:count], rival]
        # On its own train part, a fit's log likelihood is too high by about 1 per parameter (Akaike).
        optimism = [
            one.fit.parameters.get("freedom", len(one.fit.parameters) - 2) / len(bars) for one in pooled
        ]
        fair = (
            np.array([scores[one.name] for one in pooled])
            - np.array(optimism)[:, None] * self.corrects_optimism
        )
        weights = pool_weights(fair, self.pseudo_counts)
        parameters: Parameters = {"baseline": rival.name} | dict(
            zip(self.members.values(), weights.tolist(), strict=False)
        )
        for one in pooled:
            parameters |= {f"{one.name}.{key}": value for key, value in one.fit.parameters.items()}
        return Fit(
            parameters, all(one.fit.converged for one in pooled), sum(one.fit.iterations for one in fits)
        )

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        def member(name: str) -> Filter:
            own = {
                key.partition(".")[2]: value
                for key, value in parameters.items()
                if key.startswith(f"{name}.")
            }
            return _MEMBERS[name].parse(self._options_of(name)).start(own, rng)

        weights = [parameters[key] for key in self.members.values()]
        return PoolFilter(
            list(map(member, (*self.members, parameters["baseline"]))), [*weights, 1 - sum(weights)]
        )

    def _options_of(self, name: str) -> Parameters:
        return self.model_dump(include=set(_MEMBERS[name].model_fields))


class Ensemble(Pool):
    members: ClassVar[dict[str, str]] = {"path": "path_weight", "herding_sv": "herding_weight"}
    pseudo_counts, corrects_optimism = (6, 3, 4), True


class PoolFilter(Filter):
    reads_bars, record_paths = True, 999

    def __init__(self, members: Sequence[Filter], weights: Sequence[float]) -> None:
        self.members, self.weights = members, weights

    def blocks(self, bars: Floats) -> list[Floats]:
        """Cut wherever a member would cut."""
        ends = {
            end for one in self.members for end in np.cumsum(list(map(len, one.blocks(one.inputs(bars)))))
        }
        return np.split(bars, sorted(ends)[:-1])

    def advance(self, bars: Floats, predict: bool) -> Steps:
        steps = [one.advance(one.inputs(bars), predict) for one in self.members]
        buyers = next((one.buyers for one in steps if one.buyers is not None), None)
        forecasts = [one.predictive for one in steps if one.predictive is not None]
        return Steps(Predictive.pooled(forecasts, self.weights) if forecasts else None, buyers)

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """Each path follows one member throughout."""
        counts = np.diff(np.round(np.cumsum([0, *self.weights]) * paths).astype(int)).tolist()
        return np.vstack(
            [
                one.simulate(count, horizon, rng)
                for one, count in zip(self.members, counts, strict=True)
                if count
            ]
        )


def pool_weights(scores: Floats, pseudo_counts: Sequence[float]) -> Floats:
    """The weights that maximise the likelihood, by EM. `scores` has each member's log densities in a row."""
    densities, weights = np.exp(scores - scores.max(axis=0)), np.array(pseudo_counts) / sum(pseudo_counts)
    for _ in range(2_000):
        before = weights
        weights = (weights * (densities @ (1 / (weights @ densities))) + pseudo_counts) / (
            scores.shape[1] + sum(pseudo_counts)
        )
        if np.abs(weights - before).max() < 1e-5:
            break
    return weights
