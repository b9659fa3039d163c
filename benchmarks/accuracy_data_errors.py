"""How often data errors are found and sound series are left alone, and what a real crash does to the risk.

python -m benchmarks.accuracy_data_errors
"""

from collections import Counter

import numpy as np
import pandas as pd
from arch.data import nasdaq, sp500, wti

import marketmood as mm
from marketmood.prices.data_errors.screening import screen
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecasting import Backtest

SEEDS = range(3000, 3200)
WINDOW = 600
# The factor, and the number of rows that it lasts.
ERRORS = {
    "One price times 100": (100, 1),
    "Three prices times 10": (10, 3),
    "One price times 1.5": (1.5, 1),
    "Pence to pounds": (0.01, WINDOW),
    "1-for-10 reverse split": (10, WINDOW),
    "4-for-1 split": (1 / 4, WINDOW),
    "2-for-1 split": (1 / 2, WINDOW),
    "3-for-2 split": (2 / 3, WINDOW),
}


def garch_prices(rng, sd, dof):
    returns, variance = rng.standard_t(dof, 5000) * np.sqrt(1 - 2 / dof), 1.0
    for t, shock in enumerate(returns):
        returns[t] = np.sqrt(variance) * shock
        variance = 0.02 + 0.1 * returns[t] ** 2 + 0.88 * variance
    return np.exp(np.cumsum(sd * returns))


SOUND = {
    "GARCH, 2% a day, t(4)": lambda rng: garch_prices(rng, 0.02, 4),
    "GARCH, 5% a day, t(3.2)": lambda rng: garch_prices(rng, 0.05, 3.2),
    "Independent t(3), 2% a day": lambda rng: np.exp(np.cumsum(0.0115 * rng.standard_t(3, 5000))),
    "Penny stock": lambda rng: np.round(0.01 + 0.1 * garch_prices(rng, 0.04, 4), 2),
    "Trades one day in five": lambda rng: (
        pd.Series(garch_prices(rng, 0.02, 4)).where(rng.random(5000) < 0.2).ffill().dropna()
    ),
    "Market of 20 agents": lambda rng: (
        mm.simulate(market={"agents": 20}, seed=int(rng.integers(2**31))).prices
    ),
}


def verdict(prices):
    verdicts = {one.verdict for one in screen(prices, refuse=False).findings if one.kind != "frozen"}
    return "refused" if "unclear" in verdicts else "left out" if "error" in verdicts else "kept"


def damaged(series, rng, factor, rows):
    prices = series[rng.integers(len(series))]
    first, row = rng.integers(len(prices) - WINDOW), rng.integers(1, WINDOW - 10)
    prices = prices[first : first + WINDOW].copy()
    prices[row : row + rows] *= factor
    return prices


def shares(makers):
    counts = {
        name: Counter(verdict(make(np.random.default_rng(seed))) for seed in SEEDS)
        for name, make in makers.items()
    }
    return pd.DataFrame(counts).T.fillna(0) / len(SEEDS)


def risks(prices):
    backtest = Backtest(prices, real_moves="all")
    return pd.Series(
        {model: backtest.run(model).outlook([20])[20].value_at_risk(0.01) for model in FORECASTERS}
    )


def main():
    series = [
        one.dropna().to_numpy()
        for one in (sp500.load()["Close"], nasdaq.load()["Close"], wti.load().squeeze())
    ]
    print(
        shares(
            {name: lambda rng, error=error: damaged(series, rng, *error) for name, error in ERRORS.items()}
        )
    )
    print(shares(SOUND))
    prices, steps = series[0][-1000:], np.arange(1000)
    halved = {
        f"halved at row {row}": risks(prices * np.where(steps < row, 1, 0.5)) for row in (400, 997, 999)
    }
    print("1% value at risk over 20 steps, as a multiple of that without the crash")
    print(pd.DataFrame(halved).div(risks(prices), axis=0).round(2))


if __name__ == "__main__":
    main()
