"""The exact herding filter, whole fits and `mm.forecast`, beside vectorised NumPy and plain `arch`."""

from functools import partial

from benchmarks.case import Case

AGENTS = 40
SIZES = (5_000, 100_000)
STEADY = {"alpha": 0.0012, "herding": 0.19, "beta": 1.3, "a0": 0.3, "a1": 0.0}
CLUSTERED = STEADY | {"a1": 0.2}
ARCH_FORMS = {
    "garch": {},
    "gjr": {"o": 1, "dist": "skewt"},
    "egarch": {"vol": "egarch", "o": 1, "dist": "skewt"},
}


def market_returns(steps):
    """Like a stock index's: clustered, heavy-tailed, and more volatile after falls."""
    from marketmood.core.seeds import stream
    from marketmood.returns.garch.filter import GarchFilter

    rule = {"omega": 0.02, "alpha": 0.02, "gamma": 0.12, "beta": 0.9, "dof": 8.0, "skew": -0.1}
    belief = GarchFilter(rule | {"backcast": 1.0, "min_scale": 0.01}, exponential=False)
    return belief.simulate(1, steps, stream(1, "benchmark"))[0]


def market_prices(steps):
    import numpy as np

    return 100 * np.exp(np.append(0, market_returns(steps).cumsum()) / 100)


def numpy_log_likelihood(returns, alpha, herding, beta, a0, a1):
    """One matrix product a step over a band of changes. With a1 = 0, all emissions are computed at once."""
    import numpy as np
    from numpy.lib.stride_tricks import as_strided

    from marketmood.returns.herding.chain import transition_matrix

    matrix, states = transition_matrix(AGENTS, alpha, alpha, herding), AGENTS + 1
    now, after = np.ogrid[:states, :states]
    band = np.abs(after - now)[matrix > 1e-14].max()
    moves = np.zeros((2 * AGENTS + 1, states))
    moves[after - now + AGENTS, now] = matrix
    moves = moves[AGENTS - band : AGENTS + band + 1]
    squares = (returns[:, None] - beta * np.arange(-band, band + 1)) ** 2
    # Writing through `sheared` moves row k along by its change, from buyers before to buyers after.
    padded = np.zeros((len(moves), states + 2 * band))
    sheared = as_strided(padded, moves.shape, (padded.strides[0] + 8, 8))
    joint, evidence = padded[:, band : band + states], np.empty(len(returns))
    belief, variances = np.full((1, states), 1 / states), np.full((1, 1), a0)
    if a1 == 0:
        belief, emissions = belief[0], np.exp(-0.5 * squares / a0) / np.sqrt(a0)
        for t, emission in enumerate(emissions):
            np.multiply(moves, belief, out=sheared)
            belief = emission @ joint
            evidence[t] = belief.sum()
            belief /= evidence[t]
    else:
        for t, square in enumerate(squares):
            emission = np.exp(square * (-0.5 / variances)) / np.sqrt(variances)
            np.multiply(emission.T @ belief, moves, out=sheared)
            evidence[t] = joint.sum()
            belief, variances = joint / evidence[t], a0 + a1 * square[:, None]
    return np.log(evidence).sum() - 0.5 * len(returns) * np.log(2 * np.pi)


def our_pass(steps, parameters):
    from marketmood.returns.herding.filter import HerdingFilter

    returns = market_returns(steps)
    return lambda: HerdingFilter(AGENTS, [parameters]).absorb(returns)[0][:, 0].sum()


def numpy_pass(steps, parameters):
    returns = market_returns(steps)
    return lambda: numpy_log_likelihood(returns, **parameters)


def our_fit(steps, model):
    from marketmood.returns.forecasting import Backtest

    prices = market_prices(steps + 1)
    return lambda: Backtest(prices, steps / (steps + 1)).fit(model)


def numpy_fit(steps):
    """A single start near the answer, with a1 held at 0: far less than the fit that it is set against."""
    import numpy as np
    from scipy.optimize import minimize

    returns = market_returns(steps)

    def loss(point):
        return -numpy_log_likelihood(returns, *np.exp(point), 0.0) / steps

    start = np.log(list(STEADY.values())[:4])
    return lambda: minimize(loss, start, method="L-BFGS-B", bounds=[(x - 3, x + 1.5) for x in start]).fun


def our_forecast(steps, model):
    from marketmood import forecast

    prices = market_prices(steps)
    return lambda: forecast(prices, model)["log_density"].mean()


def arch_forecast(steps, model):
    """The same table, from one fit and `arch`'s own one-step variances."""
    import numpy as np
    import pandas as pd
    from arch import arch_model

    prices, split = market_prices(steps), int(0.8 * steps)

    def work():
        returns = 100 * np.diff(np.log(prices))
        fitted = arch_model(returns[:split], **ARCH_FORMS[model]).fit(disp="off").params.to_numpy()
        whole = arch_model(returns, **ARCH_FORMS[model])
        sd, law = whole.fix(fitted).conditional_volatility[split:], whole.distribution
        mu, shape = fitted[0], fitted[len(fitted) - law.num_params :]
        columns = {
            "return": returns[split:],
            "log_density": law.loglikelihood(shape, returns[split:] - mu, sd**2, individual=True),
            "pit": law.cdf((returns[split:] - mu) / sd, shape),
            "mean": mu,
            "prob_up": 1 - law.cdf(-mu / sd, shape),
            "q01": mu + sd * law.ppf(0.01, shape),
            "q05": mu + sd * law.ppf(0.05, shape),
        }
        return pd.DataFrame(columns)["log_density"].mean()

    return work


def _cases(steps):
    size = f"{steps:,} returns"
    for name, parameters in (("a1 = 0", STEADY), ("a1 = 0.2", CLUSTERED)):
        peers = {"NumPy": partial(numpy_pass, steps, parameters)}
        yield Case(f"exact herding pass, {name}", size, partial(our_pass, steps, parameters), peers)
    peers = {"NumPy and SciPy, one start": partial(numpy_fit, steps)} if steps == SIZES[0] else {}
    yield Case("herding fit", size, partial(our_fit, steps, "herding"), peers)
    yield Case("herding_sv fit", size, partial(our_fit, steps, "herding_sv"))
    for model in ARCH_FORMS:
        peers = {"arch": partial(arch_forecast, steps, model)}
        yield Case(f"forecast, {model}", size, partial(our_forecast, steps, model), peers)
    for model in ("herding", "ensemble", "path", "sv", "switching"):
        yield Case(f"forecast, {model}", size, partial(our_forecast, steps, model))


CASES = [case for steps in SIZES for case in _cases(steps)]
