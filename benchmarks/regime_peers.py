"""Other libraries' regime models, each set up as an expert would for this market.

Every set-up takes prices and a number of states, and returns a `Peer`. Its calls take prices and give one
state for each return, numbered as the library left them.
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks import plain_methods


class Peer(NamedTuple):
    hindsight: Callable[[np.ndarray], np.ndarray]
    causal: Callable[[np.ndarray], np.ndarray] | None = None


class Prepared(NamedTuple):
    returns: np.ndarray  # in percent
    levels: np.ndarray  # the log price before each return


def returns_of(prices):
    return prices.returns if isinstance(prices, Prepared) else 100 * np.diff(np.log(prices))


def levels_of(prices):
    return prices.levels if isinstance(prices, Prepared) else np.log(prices[:-1] / prices[0])


def prepared(prices, smoothing=1, rescale=False):
    """Prices as an expert would prepare them for a model with one noise scale and no errors in the price.

    Errors are averaged over the last `smoothing` prices. With `rescale`, each return is divided by a trailing
    estimate of its volatility. Both are causal, and the result serves every set-up in place of the prices.
    """
    import pandas as pd

    logs = pd.Series(np.log(prices)).rolling(smoothing, min_periods=1).mean()
    returns = logs.diff().fillna(0)
    if rescale:
        size = returns.diff().abs().ewm(halflife=10).mean().bfill() + 1e-9
        returns *= size.median() / size
    return Prepared(100 * returns.to_numpy()[1:], (logs - logs[0]).to_numpy()[:-1])


def hmmlearn_gaussian(prices, states):
    """Gaussian returns, the best of 10 starts, with the quick `scaling` passes. It has no causal filter."""
    model = plain_methods.gaussian_hmm(returns_of(prices), states)
    return Peer(lambda prices: model.predict(returns_of(prices)[:, None]))


def hmmlearn_categorical(prices, states):
    """The paper's model: 10 price bins, the best of 10 starts."""
    model = plain_methods.categorical_hmm(plain_methods.price_symbols(prices, 10), states)
    fitted = len(prices)
    return Peer(lambda prices: model.predict(plain_methods.price_symbols(prices, 10, fitted)[:, None])[1:])


def statsmodels_regression(prices, states):
    """A switching intercept and a shared slope on the lagged level, with 20 random searches."""
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    def model(prices):
        return MarkovRegression(returns_of(prices), states, exog=levels_of(prices), switching_exog=False)

    with warnings.catch_warnings(action="ignore"):
        found = model(prices).fit(search_reps=20, return_params=True, rng=np.random.default_rng(0))

    def hindsight(prices):
        return model(prices).smooth(found, return_raw=True).smoothed_marginal_probabilities.argmax(axis=0)

    def causal(prices):
        return model(prices).filter(found, return_raw=True).filtered_marginal_probabilities.argmax(axis=0)

    return Peer(hindsight, causal)


def statsmodels_covariate(prices, covariate):
    """Two states whose transitions follow the covariate of the row before, from its default start."""
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    drivers = np.column_stack([np.ones(len(prices)), covariate])[:-1]
    model = MarkovRegression(
        returns_of(prices), 2, exog=levels_of(prices), switching_exog=False, exog_tvtp=drivers
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit()


def driven_series(steps, seed):
    """Prices and a covariate from a model that statsmodels and `switching` can both fit."""
    rng = np.random.default_rng(seed)
    covariate, state, x = np.zeros(steps), 0, np.zeros(steps)
    for t in range(1, steps):
        odds = np.exp(-3 + (1.0, -0.5)[state] * covariate[t - 1])
        state ^= rng.random() < odds / (1 + odds)
        x[t] = 0.98 * x[t - 1] + (0.006, -0.006)[state] + 0.005 * rng.normal()
        covariate[t] = 0.8 * covariate[t - 1] + 0.6 * rng.normal()
    return 100 * np.exp(x), covariate


@cache
def _dynamax_programs(states):
    """Compiled once for each length. Ten starts run side by side, until none gains 0.01."""
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import LinearRegressionHMM

    model = LinearRegressionHMM(states, input_dim=1, emission_dim=1, transition_matrix_stickiness=10.0)

    def climb(key, returns, levels):
        shares = (jnp.arange(states) + jax.random.uniform(key, (states,))) / states
        first, properties = model.initialize(
            key,
            initial_probs=jnp.full(states, 1 / states),
            transition_matrix=0.9 * jnp.eye(states) + 0.1 / states,
            emission_weights=jnp.zeros((states, 1, 1)),
            emission_biases=jnp.quantile(returns, shares)[:, None],
            emission_covariances=jnp.full((states, 1, 1), returns.var() / states),
        )

        def step(carry):
            parameters, count, _, score = carry
            parameters, scores = model.fit_em(parameters, properties, returns, levels, 1, verbose=False)
            return parameters, count + 1, score, scores[0]

        def gaining(carry):
            _, count, previous, score = carry
            return (count < 2) | ((count < 200) & (score - previous > 0.01))

        parameters, _, _, score = jax.lax.while_loop(gaining, step, (first, 0, 0.0, 0.0))
        return parameters, score

    @jax.jit
    def fit(returns, levels):
        keys = jax.random.split(jax.random.key(0), 10)
        parameters, scores = jax.vmap(climb, (0, None, None))(keys, returns, levels)
        return jax.tree.map(lambda each: each[jnp.nanargmax(scores)], parameters)

    hindsight = jax.jit(lambda *given: model.smoother(*given).smoothed_probs.argmax(axis=1))
    causal = jax.jit(lambda *given: model.filter(*given).filtered_probs.argmax(axis=1))
    return lambda *given: jax.block_until_ready(fit(*given)), hindsight, causal


def dynamax_regression(prices, states):
    """Each state regresses the return on the lagged level, with a sticky prior on the matrix."""
    fit, hindsight, causal = _dynamax_programs(states)

    def columns(prices):
        return returns_of(prices)[:, None], levels_of(prices)[:, None]

    found = fit(*columns(prices))
    return Peer(
        lambda prices: np.asarray(hindsight(found, *columns(prices))),
        lambda prices: np.asarray(causal(found, *columns(prices))),
    )


def jump_model(prices, states, penalty=1.0):
    """The statistical jump model on standardised returns, with its 10 starts."""
    from jumpmodels.jump import JumpModel

    scale = returns_of(prices).std()

    def features(prices):
        return returns_of(prices)[:, None] / scale

    model = JumpModel(states, jump_penalty=penalty, random_state=0).fit(features(prices), returns_of(prices))
    return Peer(
        lambda prices: model.predict(features(prices)), lambda prices: model.predict_online(features(prices))
    )
