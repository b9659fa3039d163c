"""Does a buy/sell sentiment explain anything in held-out returns that volatility alone does not?

The agent market has no likelihood, but its price follows a simple law closely. With x the log price, psi the
sentiment and s the scale of the next return,

    return[t] = s[t] * pull * (psi[t] - (x[t-1] - trend[t-1])) + noise[t]

The noise and s come from an EGARCH model with skewed t noise, fitted to the train part, so heavy tails,
clustering and leverage count for volatility and not for sentiment. psi is a chain over -1, 0 and 1 times a
strength, or else 0. Forecasts average over a grid of pull, strength and stay, weighted by the likelihood so
far. Sentiment has to beat both the market without it and plain EGARCH, which is the market with no pull.

The test asks for a held-out Bayes factor of 20. If a rival is the true law, then by Markov's inequality that
happens at most one time in 20. Neither rival is exactly true, so false alarms are also counted by simulation.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream
from marketmood.regimes import markov
from marketmood.returns.bars import blank_bars
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecaster import Filter, FittedModel, Forecaster, Train
from marketmood.returns.garch.models import Egarch
from marketmood.returns.scoring.significance import SIGNIFICANCE, paired_test

WITH, WITHOUT, VOLATILITY = "market with sentiment", "market without sentiment", "egarch"
PULLS = np.array([0.1, 0.3, 0.7, 1.4, 2.8])
STRENGTHS = np.array([0.025, 0.05, 0.1, 0.2, 0.4, 0.8])
STAYS = np.array([0.95, 0.98, 0.995, 0.999])
_LEAST_RETURNS = 100


class Verdict(NamedTuple):
    gain: float  # in held-out log density per step, over the better of the two rivals
    low: float  # of its 95% interval
    high: float
    p_value: float  # 1 over the held-out Bayes factor against that rival, and at most 1

    @property
    def found(self) -> bool:
        return self.p_value < SIGNIFICANCE


def held_out_densities(
    returns: Floats, train: float, seed: int, beside: Mapping[str, Forecaster] | None = None
) -> dict[str, Floats]:
    """Each model's log density of each held-out return in percent, from the returns before it alone."""
    split = int(train * len(returns))
    if min(split, len(returns) - split) < _LEAST_RETURNS:
        raise InputError(
            f"the test of sentiment needs {_LEAST_RETURNS} returns to train on, and as many held out"
        )
    forecasts = _fitted(Egarch(), returns[:split], seed).advance(returns, True).predictive
    assert forecasts is not None
    scales, gaps = forecasts.scales[:, 0], _gaps_to_trend(returns, split)

    def densities(pull: float, sentiment: float) -> Floats:
        return forecasts.log_density(returns - scales * pull * (sentiment - gaps))

    neutral = np.array([densities(pull, 0) for pull in PULLS])
    switching = []
    for pull, calm in zip(PULLS, neutral, strict=True):
        for strength in STRENGTHS:
            by_state = np.column_stack([densities(pull, strength), calm, densities(pull, -strength)])
            highest = by_state.max(axis=1)
            likelihoods = np.exp(by_state - highest[:, None])
            switching += [highest + np.log(_filtered(likelihoods, stay)) for stay in STAYS]
    found = {WITH: _averaged(np.array(switching)), WITHOUT: _averaged(neutral), VOLATILITY: densities(0, 0)}
    for name, model in (beside or {}).items():
        belief = _fitted(model, returns[:split], seed)
        found[name] = belief.log_densities(belief.inputs(blank_bars(returns)))
    return {name: one[split:] for name, one in found.items()}


def verdict(densities: Mapping[str, Floats]) -> Verdict:
    rival = max((densities[WITHOUT], densities[VOLATILITY]), key=np.sum)
    test = paired_test(densities[WITH] - rival)
    return Verdict(test.gain, test.low, test.high, float(np.exp(-max(test.gain * len(rival), 0))))


def _fitted(model: Forecaster, returns: Floats, seed: int) -> Filter:
    def fit(name: str, forecaster: Forecaster) -> FittedModel:
        rng = stream(seed, "sentiment test")
        train = Train(returns, blank_bars(returns), rng, lambda _: None, by_name, lambda _: {})
        return FittedModel(name, forecaster, forecaster.fit(train))

    def by_name(name: str, **options: Any) -> FittedModel:
        return fit(name, FORECASTERS.choose(name, options).build())

    return model.start(fit("", model).fit.parameters, stream(seed, "filter"))


def _gaps_to_trend(returns: Floats, split: int) -> Floats:
    """The log price before each return, less the line fitted to the train part and to any prices since."""
    path, time = np.append(0, np.cumsum(returns[:-1])) / 100, np.arange(len(returns), dtype=float)
    last = np.maximum(time, split - 1).astype(int)
    mean, cross = (np.cumsum(values)[last] / (last + 1) for values in (path, time * path))
    slope = (cross - mean * last / 2) / (last * (last + 2) / 12)
    return path - mean - slope * (time - last / 2)


def _averaged(densities: Floats) -> Floats:
    """The log densities of the Bayesian average of (models, T), all equally likely at first."""
    totals = logsumexp(densities.cumsum(axis=1), axis=0) - np.log(len(densities))
    return np.diff(totals, prepend=0)


def _filtered(likelihoods: Floats, stay: float) -> Floats:
    """Each step's likelihood given those before, for (T, 3) likelihoods in each state."""
    transition = np.where(np.eye(3, dtype=bool), stay, (1 - stay) / 2)
    predicted = markov.predicted(np.full(3, 1 / 3), transition, likelihoods.copy())
    return np.einsum("tk,tk->t", predicted, likelihoods)
