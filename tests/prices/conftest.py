import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def truth():
    """Sixty weekdays of prices that cross 1,000, and the start of summer time."""
    steps = np.random.default_rng(1000).normal(0.002, 0.01, 60)
    days = pd.bdate_range("2021-02-15", periods=60, name="date").as_unit("us")
    return pd.Series((960 * np.exp(steps.cumsum())).round(2), pd.DatetimeIndex(days, freq=None))


@pytest.fixture
def save(tmp_path):
    def write(*parts, encoding="utf-8", end="\n"):
        lines = [line for part in parts for line in ([part] if isinstance(part, str) else part)]
        path = tmp_path / "prices.csv"
        path.write_bytes((end.join(lines) + end).encode(encoding))
        return path

    return write


@pytest.fixture
def rows(truth):
    """Lines from a template, where d is the date, p the price, c the price with a comma, and x a decoy."""

    def fill(template):
        return [
            template.format(d=day, p=price, c=f"{price:.2f}".replace(".", ","), x=round(price * 1.1, 2), i=i)
            for i, (day, price) in enumerate(truth.items())
        ]

    return fill


@pytest.fixture
def same(truth):
    def check(prices, expected=truth):
        pd.testing.assert_series_equal(prices, expected, check_names=False, check_freq=False, rtol=1e-12)

    return check


@pytest.fixture(scope="session")
def bars(truth):
    """Bars whose close is `truth`."""
    rng = np.random.default_rng(1001)
    frame = pd.DataFrame({"open": truth.shift(fill_value=960) + rng.normal(0, 2, 60), "close": truth})
    high, low = frame.max(axis=1) + rng.uniform(1, 6, 60), frame.min(axis=1) - rng.uniform(1, 6, 60)
    frame = frame.assign(high=high, low=low, volume=4.0 * rng.integers(10**4, 10**6, 60))
    return frame[["open", "high", "low", "close", "volume"]].round(2)
