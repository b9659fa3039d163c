"""One EM step of a three-state model: emissions, forward-backward and M-step, per start.

Every contender makes a fixed number of steps from the same number of starts on the same returns.
"""

from functools import partial

import numpy as np

from benchmarks.case import Case, Units

STATES = 3


def _prices(steps):
    """The switching model's own law, which is far quicker to draw than a market."""
    rng = np.random.default_rng(1)
    levels = np.repeat(rng.integers(-1, 2, steps), rng.geometric(0.05, steps))[:steps]
    log_prices, x = np.empty(steps), 0.0
    for t, push in enumerate(0.012 * levels + 0.005 * rng.standard_t(7, steps)):
        log_prices[t] = x = 0.988 * x + push
    return 100 * np.exp(log_prices)


def _means(starts):
    return np.linspace(0.5, 1.5, starts)[:, None] * np.linspace(1, -1, STATES)


def _sticky():
    return 0.9 * np.eye(STATES) + 0.1 / STATES


def ours(steps, starts, iterations):
    from marketmood.regimes.switching.forms import FREE
    from marketmood.regimes.switching.series import Scaling, training_series
    from marketmood.regimes.switching.steps import Solution, improve

    prices = _prices(steps)
    series = training_series(prices, Scaling.measure(prices, 300))
    solutions = [Solution(FREE, means, 0.01, np.ones(STATES), _sticky(), 7) for means in _means(starts)]
    return lambda: Units(sum(each.iterations for each in improve(series, solutions, iterations, 0, 12)))


def hmmlearn(steps, starts, iterations):
    import logging

    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    returns = 100 * np.diff(np.log(_prices(steps)))[:, None]

    def fit(means):
        model = GaussianHMM(STATES, n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling")
        model.startprob_, model.transmat_ = np.full(STATES, 1 / STATES), _sticky()
        model.means_, model.covars_ = means[:, None], np.ones((STATES, 1))
        return model.fit(returns).monitor_.iter

    return lambda: Units(sum(map(fit, _means(starts))))


def dynamax(steps, starts, iterations):
    """Its Gaussian HMM in single precision, with the whole loop compiled and the starts under vmap."""
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import GaussianHMM

    returns = jnp.asarray(100 * np.diff(np.log(_prices(steps)))[:, None])
    model = GaussianHMM(STATES, 1)
    made = [
        model.initialize(
            initial_probs=jnp.full(STATES, 1 / STATES),
            transition_matrix=jnp.asarray(_sticky()),
            emission_means=jnp.asarray(means[:, None]),
            emission_covariances=jnp.ones((STATES, 1, 1)),
        )
        for means in _means(starts)
    ]
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(parameters for parameters, _ in made))

    @jax.jit
    @partial(jax.vmap, in_axes=(0, None))
    def fit(parameters, emissions):
        return model.fit_em(parameters, made[0][1], emissions, num_iters=iterations, verbose=False)

    def work():
        jax.block_until_ready(fit(stacked, returns))
        return Units(starts * iterations)

    return work


CASES = [
    Case(
        "EM step",
        f"{steps:,} steps, {starts} {'start' if starts == 1 else 'starts'}",
        partial(ours, steps, starts, iterations),
        {peer.__name__: partial(peer, steps, starts, iterations) for peer in (hmmlearn, dynamax)},
    )
    for steps, starts, iterations in [(1_000, 8, 50), (1_000, 1, 50), (100_000, 8, 5)]
]
