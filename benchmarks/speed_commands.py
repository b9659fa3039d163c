"""Commands from start to finish, imports included. The floor of a quick one is starting Python.

The peers are the scripts in plain_commands.py. That of `regimes` makes the same walk-forward refits with
hmmlearn. That of `forecast` runs the five baselines that arch has, with held-out records and an outlook.
`forecast --model egarch` runs those five and `sv`; the default adds six larger models.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.case import Case
from benchmarks.commands import MARKETMOOD, run, scratch

Work = Callable[[], object]

JOBS = {
    "regimes": {"hmmlearn script": "regimes"},
    "forecast --model egarch": {"arch script": "forecast"},
    "forecast": {},
}


def price_file(rows: int) -> Path:
    """Minute bars whose volatility wanders. It is written by a child, to keep this process's memory low."""
    path = scratch() / "prices.csv"
    script = f"""
import numpy as np, pandas as pd
from scipy.signal import lfilter
rng = np.random.default_rng(11)
volatility = 0.002 * np.exp(lfilter([0.08], [1, -0.985], rng.standard_normal({rows})))
close = 100 * np.exp(np.cumsum(volatility * rng.standard_t(8, {rows})))
dates = pd.date_range("2020-01-01", periods={rows}, freq="min")
pd.DataFrame({{"Date": dates, "Close": close}}).to_csv({str(path)!r}, index=False)
"""
    run(sys.executable, "-c", script)
    return path


def command(*words: object, **options: bool) -> Work:
    return lambda: run(*words, **options) and None


def config_error() -> Work:
    path = scratch() / "bad.yaml"
    path.write_text("experiments: {mine: {replicate: 3}}")
    return command(*MARKETMOOD, "run", path, fails=True)


def analysis(job: str, rows: int, cold: bool = False) -> Work:
    return command(*MARKETMOOD, *job.split(), price_file(rows), "--out", scratch(), cold=cold)


def peer(name: str, rows: int) -> Work:
    return command(sys.executable, "-m", "benchmarks.plain_commands", name, price_file(rows), scratch())


def update(name: str) -> Work:
    """With no refit due."""
    path, folder = price_file(5005), scratch()
    whole = path.read_text()
    path.write_text(whole[: whole.rindex("\n", 0, -1) + 1])
    run(*MARKETMOOD, name, path, "--out", folder)
    path.write_text(whole)
    return command(*MARKETMOOD, name, path, "--out", folder, "--update")


def panel(stocks: int) -> Work:
    path = scratch() / "stocks.parquet"
    script = f"""
import numpy as np, pandas as pd
from scipy.signal import lfilter
rng, shape = np.random.default_rng(11), ({stocks}, 3000)
shocks = rng.standard_normal(shape) + rng.standard_normal(3000)
volatility = 0.012 * np.exp(lfilter([0.05], [1, -0.985], shocks))
close = 100 * np.exp(np.cumsum(volatility * rng.standard_t(6, shape), axis=1))
up, down, volume = volatility * rng.lognormal(-0.5, 0.4, (3, *shape))
bars = dict(close=close, high=close * (1 + up), low=close / (1 + down), volume=1e8 * volume)
rows = [[f"S{{n}}" for n in range({stocks})], pd.bdate_range("2010", periods=3000)]
index = pd.MultiIndex.from_product(rows, names=["symbol", "date"])
pd.DataFrame({{k: v.ravel() for k, v in bars.items()}}, index).reset_index().to_parquet({str(path)!r})
"""
    run(sys.executable, "-c", script)
    return command(*MARKETMOOD, "forecast", path, "--out", scratch())


def export(kind: str) -> Work:
    folder = scratch()
    (folder / "c.yaml").write_text("experiments: {a: {replicates: 1000, methods: []}}")
    run(*MARKETMOOD, "run", folder / "c.yaml", "--out", folder)
    return command(*MARKETMOOD, "export", "a", folder / f"runs.{kind}", "--results", folder, "--force")


_PYTHON = partial(command, sys.executable, "-c", "pass")
CASES = [
    Case("import marketmood", "", partial(command, sys.executable, "-c", "import marketmood"), floor=_PYTHON),
    Case("--help", "", partial(command, *MARKETMOOD, "--help"), floor=_PYTHON, interface="CLI"),
    Case("a config error", "", config_error, floor=_PYTHON, interface="CLI"),
    *(
        Case(
            job,
            f"{rows:,} rows",
            partial(analysis, job, rows),
            {label: partial(peer, name, rows) for label, name in peers.items()},
            interface="CLI",
            warm_up=rows == 500,
        )
        for job, peers in JOBS.items()
        for rows in (500, 5000, 100_000)
    ),
    *(
        Case(job, size, work, interface="CLI", warm_up=False)
        for job in ("regimes", "forecast")
        for size, work in {
            "5,000 rows, cold compile cache": partial(analysis, job, 5000, cold=True),
            "5,000 rows, --update": partial(update, job),
            "1,000,000 rows": partial(analysis, job, 1_000_000),
        }.items()
    ),
    Case("forecast", "500 stocks of 3,000 days", partial(panel, 500), interface="CLI", warm_up=False),
    *(
        Case(f"export to {kind}", "1,000,000 steps", partial(export, kind), interface="CLI")
        for kind in ("csv", "parquet")
    ),
]
