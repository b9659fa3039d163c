"""Commands from start to finish, imports included. The floor of a quick one is starting Python.

The peer of `regimes` is a script that reads the file with pandas and fits hmmlearn with 10 starts, once, in
hindsight. The peer of `forecast` fits only its four GARCH baselines, with arch. Neither draws anything.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.case import Case
from benchmarks.commands import MARKETMOOD, run, scratch

Work = Callable[[], object]

_READ = "import sys, numpy as np, pandas as pd\n"
_READ += "r = 100 * np.log(pd.read_csv(sys.argv[1]).Close).diff()[1:].values"
PEERS = {
    "regimes": (
        "hmmlearn script",
        f"{_READ}\nfrom benchmarks.plain_methods import gaussian_hmm\n"
        "gaussian_hmm(r).predict_proba(r[:, None])",
    ),
    "forecast": (
        "arch script",
        f"{_READ}\nfrom arch import arch_model as m\ncut = int(0.8 * len(r))\n"
        "for x in m(r, vol='ARCH'), m(r), m(r, o=1, dist='skewt'), m(r, vol='EGARCH', o=1, dist='skewt'):\n"
        "    x.fit(last_obs=cut, disp='off').forecast(start=cut)",
    ),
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


def analysis(name: str, rows: int, cold: bool = False) -> Work:
    return command(*MARKETMOOD, name, price_file(rows), "--out", scratch(), cold=cold)


def peer(name: str, rows: int) -> Work:
    return command(sys.executable, "-c", PEERS[name][1], price_file(rows))


def update() -> Work:
    """One more row, with no refit due."""
    path, folder = price_file(5005), scratch()
    whole = path.read_text()
    path.write_text(whole[: whole.rindex("\n", 0, -1) + 1])
    run(*MARKETMOOD, "forecast", path, "--out", folder)
    path.write_text(whole)
    return command(*MARKETMOOD, "forecast", path, "--out", folder, "--update")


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
            name,
            f"{rows:,} rows" + ", cold compile cache" * cold,
            partial(analysis, name, rows, cold),
            {PEERS[name][0]: partial(peer, name, rows)} if rows <= 100_000 and not cold else {},
            interface="CLI",
            warm_up=rows <= 5000 and not cold,
        )
        for name in PEERS
        for rows, cold in ((500, False), (5000, False), (5000, True), (100_000, False), (1_000_000, False))
    ),
    Case("forecast --update", "5,000 rows", update, interface="CLI"),
    Case(
        "forecast, many symbols",
        "30 stocks of 3,000 days",
        partial(panel, 30),
        interface="CLI",
        warm_up=False,
    ),
    *(
        Case(f"export to {kind}", "1,000,000 steps", partial(export, kind), interface="CLI")
        for kind in ("csv", "parquet")
    ),
]
