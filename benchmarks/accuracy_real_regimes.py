"""Walk-forward log density of percent returns on arch's daily series, beside hmmlearn and statsmodels.

Every model is refitted on the same rows and scored on the same days. Each peer is run with several numbers of
states, keeps the best of fresh starts and its previous fit, and forecasts through the same filter.

python -m benchmarks.accuracy_real_regimes [--series sp500] [--peers hmmlearn statsmodels]
"""

import argparse
import logging
import warnings
from importlib import import_module

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from marketmood.core.arrays import percent_returns
from marketmood.regimes import markov
from marketmood.regimes.history.finding import find_regimes
from marketmood.regimes.history.walk import schedule

FIRST_SCORED = 250  # a year, so that no peer is judged on a fit to a few weeks


def starts(returns, states, previous):
    """Sticky chains whose volatilities fan out around the sample's, and the previous fit."""
    sticky, means = 0.95 * np.eye(states) + 0.05 / states, np.full(states, returns.mean())
    fresh = [(sticky, means, returns.std() * np.geomspace(1 / reach, reach, states)) for reach in (1.5, 2.5)]
    return [*fresh, previous] if previous else fresh


def fit_hmmlearn(returns, states, previous):
    from hmmlearn.hmm import GaussianHMM

    fits = []
    for transition, means, sds in starts(returns, states, previous):
        model = GaussianHMM(
            states, n_iter=200, init_params="", params="tmc", transmat_prior=1.1, implementation="scaling"
        )
        model.n_features, model.startprob_, model.transmat_ = 1, np.full(states, 1 / states), transition
        model.means_, model.covars_ = means[:, None].copy(), sds[:, None] ** 2
        model.fit(returns[:, None])
        fitted = model.transmat_, model.means_[:, 0], np.sqrt(model.covars_[:, 0, 0])
        fits.append((model.monitor_.history[-1], fitted))
    return max(fits, key=lambda each: each[0])[1]


def fit_statsmodels(returns, states, previous):
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    model = MarkovRegression(returns, states, switching_variance=True)
    fits = []
    for transition, means, sds in starts(returns, states, previous):
        inside = 0.999 * transition + 0.001 / states
        start = np.concatenate([inside[:, :-1].T.ravel(), means, sds**2])
        try:
            found = model.fit(start, return_params=True, maxiter=50)
        except (np.linalg.LinAlgError, RuntimeError):
            continue
        if np.isfinite(score := model.loglike(found)):
            transition = model.regime_transition_matrix(found)[..., 0].T.clip(0)
            fits.append((score, (transition, found[-2 * states : -states], np.sqrt(found[-states:]))))
    return max(fits, key=lambda each: each[0])[1] if fits else previous


PEERS = {"hmmlearn": (fit_hmmlearn, (2, 3, 4, 5)), "statsmodels": (fit_statsmodels, (2, 3))}


def walk_forward(prices, fit, states):
    """The log density of the return into each price."""
    returns, scores, fitted = percent_returns(prices), np.full(len(prices), np.nan), None
    for first, end in schedule(len(prices)):
        if end > FIRST_SCORED:
            transition, means, sds = fitted = fit(returns[: first - 1], states, fitted)
            logs = norm.logpdf(returns[: end - 1, None], means, sds)
            weights = markov.predicted(markov.stationary(transition), transition, np.exp(logs))
            scores[first:end] = logsumexp(logs, b=weights, axis=1)[first - 1 :]
    return scores


def standard_error(values, block=50):
    means = values[: len(values) // block * block].reshape(-1, block).mean(axis=1)
    return means.std(ddof=1) / np.sqrt(len(means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", choices=["sp500", "nasdaq"], default="sp500")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)

    prices = import_module(f"arch.data.{arguments.series}").load()["Adj Close"]
    history = find_regimes(prices).history.set_index("date")
    crisis = history.loc["2008-10-01":"2008-12-31", "regime"]
    print(f"October to December 2008: turbulent on {(crisis == 'turbulent').sum()} of {len(crisis)} days.\n")
    ours = history["log_density"].to_numpy()[FIRST_SCORED:]
    print(
        f"| Model | Log density over {len(ours):,} days | Our gain | Standard error |\n" + "| --- " * 4 + "|"
    )
    print(f"| marketmood | {ours.mean():.4f} | | |", flush=True)
    for name in arguments.peers:
        fit, counts = PEERS[name]
        for states in counts:
            with warnings.catch_warnings(action="ignore"):
                theirs = walk_forward(prices.to_numpy(), fit, states)[FIRST_SCORED:]
            gain = f"{(ours - theirs).mean():+.4f} | {standard_error(ours - theirs):.4f}"
            print(f"| {name}, {states} states | {theirs.mean():.4f} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
