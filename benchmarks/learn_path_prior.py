"""Learn the default weights of the `path` forecaster, and write them to its `prior.py`.

    python -m benchmarks.learn_path_prior FILE LAST_DATE SYMBOL...

One set of weights is fitted to all the symbols' bars together, for each choice of inputs.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import marketmood as mm
from marketmood.returns.panel import Panel
from marketmood.returns.path import model, prior
from marketmood.returns.path.likelihood import NAMES
from marketmood.returns.series import ReturnSeries

START = {"size_6": 0.4, "size_25": 0.4, "event": -5.0, "log_event_width": 1.2, "log_dof_above_2": 1.7}


def learn(frames, ranges, volume, market):
    columns = ["close", *["open", "high", "low"] * ranges, *["volume"] * volume]
    series = {symbol: ReturnSeries.of(frame[columns]) for symbol, frame in frames.items()}
    if market:
        Panel(series)
    samples = [model.sample_of(one.inputs(np.flatnonzero(one.kept))) for one in series.values()]
    pooled = model.Sample(samples[0].fixed, *map(np.concatenate, list(zip(*samples, strict=True))[1:]))
    start = np.array([START.get(name, 0.0) for name in NAMES])
    spreads = np.array([0.5 if name.startswith(("event", "log", "level")) else 0.1 for name in NAMES])
    return pooled.fixed["inputs"], model.posterior(pooled, start, spreads, start).weights


if __name__ == "__main__":
    file, last, *symbols = sys.argv[1:]
    frames = {symbol: mm.read_bars(file, symbol=symbol)[:last] for symbol in symbols}
    inputs, weights = zip(*(learn(frames, *choice) for choice in product((0, 1), repeat=3)), strict=True)
    rows = dict(zip(NAMES, map(tuple, (np.round(weights, 3).T + 0.0).tolist()), strict=True))
    target = Path(prior.__file__)
    target.write_text(target.read_text().partition("INPUTS = ")[0] + f"INPUTS = {inputs}\nWEIGHTS = {rows}\n")
