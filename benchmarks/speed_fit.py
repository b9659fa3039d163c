"""Whole fits and inference of the hidden Markov methods. Slow peers sit out the larger sizes."""

from functools import partial

import numpy as np

from benchmarks import regime_peers
from benchmarks.case import Case
from benchmarks.markets import MARKETS

SEED = 5
LONGEST_MARKET = 20_000
INFERENCE_FIT = 1_000  # steps that a model is fitted on before its inference is timed


def series(steps, states):
    """A simulated market or, past its length, the law that it follows, which is quicker to draw."""
    levels = np.linspace(1, -1, states) * max(1, (states - 1) / 2)
    if steps <= LONGEST_MARKET:
        import marketmood as mm

        sentiment = {"levels": levels.tolist(), "stay": [0.95, 0.98]}
        return mm.simulate(market={"steps": steps}, sentiment=sentiment, seed=SEED).prices
    from scipy.signal import lfilter

    rng = np.random.default_rng(SEED)
    path = np.cumsum((rng.random(steps) < 0.035) * rng.integers(1, states, steps)) % states
    return 100 * np.exp(lfilter([1], [1, -0.988], 0.012 * levels[path] + 0.004 * rng.standard_t(6, steps)))


def our_fit(method, steps, states):
    import marketmood as mm

    return partial(mm.fit, series(steps, states), method, states)


def peer_fit(set_up, steps, states):
    # Ours also decodes once, to find empty states.
    prices = series(steps, states)
    return lambda: set_up(prices, states).hindsight(prices)


def our_inference(method, call, steps, states):
    import marketmood as mm

    prices = series(steps, states)
    return partial(getattr(mm.fit(prices[:INFERENCE_FIT], method, states), call), prices)


def peer_inference(set_up, call, steps, states):
    prices = series(steps, states)
    peer = set_up(prices[:INFERENCE_FIT], states)
    return partial(peer.causal if call == "filter" else peer.hindsight, prices)


# Each peer's set-up, and the largest steps * states² that it fits in seconds.
HMMLEARN = (regime_peers.hmmlearn_gaussian, 200_000)
PEERS = {
    "switching": {
        "hmmlearn": HMMLEARN,
        "dynamax": (regime_peers.dynamax_regression, 200_000),
        "statsmodels": (regime_peers.statsmodels_regression, 10_000),
        "jumpmodels": (regime_peers.jump_model, 10_000),
    },
    "gaussian_hmm": {"hmmlearn": HMMLEARN},
    "paper_hmm": {"hmmlearn": (regime_peers.hmmlearn_categorical, 1_000_000)},
}


def size(steps, states):
    return f"{steps:,} steps, {states} states"


def fit_case(method, steps, states):
    peers = {
        name: partial(peer_fit, set_up, steps, states)
        for name, (set_up, largest) in PEERS[method].items()
        if steps * states**2 <= largest
    }
    return Case(f"{method} fit", size(steps, states), partial(our_fit, method, steps, states), peers)


def inference_case(method, call, steps, states):
    names = set(PEERS[method])
    if call == "filter":
        names -= {"hmmlearn"}  # It has no causal filter.
    if steps > LONGEST_MARKET or states > 3:
        names -= {"statsmodels", "jumpmodels"}
    peers = {
        name: partial(peer_inference, PEERS[method][name][0], call, steps, states) for name in sorted(names)
    }
    ours = partial(our_inference, method, call, steps, states)
    return Case(f"{method} {call}", size(steps, states), ours, peers)


def market_prices(name):
    import marketmood as mm

    return mm.simulate(**MARKETS[name], seed=SEED).prices


def our_market_fit(name):
    import marketmood as mm

    return partial(mm.fit, market_prices(name))


def peer_market_fit(name):
    prices = market_prices(name)
    return lambda: regime_peers.hmmlearn_gaussian(prices, 3).hindsight(prices)


def our_covariate_fit(steps):
    import pandas as pd

    import marketmood as mm

    prices, covariate = regime_peers.driven_series(steps, SEED)
    return partial(mm.fit, pd.DataFrame({"price": prices, "vix": covariate}), states=2, covariates=["vix"])


def peer_covariate_fit(steps):
    return partial(regime_peers.statsmodels_covariate, *regime_peers.driven_series(steps, SEED))


MARKET_CASES = [
    Case("switching fit", name, partial(our_market_fit, name), {"hmmlearn": partial(peer_market_fit, name)})
    for name in ("lifelike", "stormy", "noisy", "faint", "sparse", "stormy and noisy")
]
COVARIATE_CASES = [
    Case(
        "switching fit with a covariate",
        size(steps, 2),
        partial(our_covariate_fit, steps),
        {"statsmodels": partial(peer_covariate_fit, steps)},
    )
    for steps in (1_000, 10_000)
]
FIT_SIZES = [(300, 2), (1_000, 3), (3_000, 8), (20_000, 3), (1_000_000, 3)]
INFERENCE_SIZES = [(300, 2), (20_000, 8), (1_000_000, 3)]
INFERENCE = [("switching", "filter"), *((method, "decode") for method in PEERS)]
CASES = [
    *(fit_case(method, *each) for method in PEERS for each in FIT_SIZES),
    *MARKET_CASES,
    *COVARIATE_CASES,
    *(inference_case(method, call, *each) for method, call in INFERENCE for each in INFERENCE_SIZES),
]
