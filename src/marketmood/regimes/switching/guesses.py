"""Where the full model's climbs start: mostly from an EM fit of the plain model to a cleaned series."""

from itertools import product

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.climbing import Peak
from marketmood.regimes.switching.forms import even_steps
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.prior import Structure, Values
from marketmood.regimes.switching.search import search
from marketmood.regimes.switching.series import Series
from marketmood.regimes.switching.steps import Solution

_ROWS = 2048
_VOLATILITY_WINDOW = 41
_TREND_STEPS = 12


def rough_fit(
    series: Series, states: int, form: str, clustered: bool = False, error_variance: float = 0.0
) -> Solution:
    """Per step of the series, and at its typical volatility."""
    options = SwitchingOptions.parse({"form": form, "noise": "shared", "iterations": 8, "restarts": 8})
    if clustered:
        volatility = local_volatility(series.move)
        series = series._replace(move=series.move / volatility, inverse_noise=np.sign(series.inverse_noise))
    block = _block_length(series, error_variance)
    if block == 1:
        return search(series.thinned(_ROWS), states, options)
    # Means of blocks of prices have smaller errors, and longer moves between them.
    whole = len(series.move) // block * block
    path = np.cumsum(series.move)[:whole].reshape(-1, block).mean(axis=1)
    level = series.level[:whole].reshape(-1, block).mean(axis=1)
    unit = np.abs(np.diff(path, 2)).mean() + 1e-9
    blocks = Series(np.diff(path) / unit, (level[1:] + level[:-1]) / (2 * unit), np.ones(len(path) - 1))
    found = search(blocks.thinned(_ROWS), states, options)
    return found._replace(
        drift=found.drift * unit / block,
        reversion=found.reversion / block,
        scale=found.scale * unit / np.sqrt(2 * block),
        transition=np.eye(states) + (found.transition - np.eye(states)) / block,
    )


def local_volatility(moves: Floats) -> Floats:
    """The size of the noise around each move, in hindsight, with a geometric mean of 1."""
    sizes = np.sqrt(np.abs(np.diff(moves, prepend=moves[0])))
    logs = 2 * np.log(smooth(sizes, _VOLATILITY_WINDOW) + 0.1 * sizes.mean() + 1e-9)
    return np.exp(logs - logs.mean())


def smooth(values: Floats, width: int) -> Floats:
    window = np.hanning(min(width, len(values)) + 2)[1:-1]
    return np.convolve(values, window, "same") / np.convolve(np.ones(len(values)), window, "same")


def sentiment_values(structure: Structure, drift: Floats, reversion: float, scale: float) -> Values:
    """Those that bring the structure nearest to these falling drifts."""
    states, reversion = len(drift), max(reversion, 1e-4)
    values = {"scale": np.log(scale), "reversion": np.log(reversion), "offset": 0.0}
    if states == 1:
        return values
    if structure.levels == "centred":
        gap = max(2 * np.abs(drift).max() / (states - 1), 0.05 * scale)
        return values | {"gap": np.log(gap / scale)}
    gaps = np.maximum(-np.diff(drift), 0.1 * (drift[0] - drift[-1]) / states + 0.05 * scale)
    gap = np.exp(np.log(gaps).mean()) if structure.levels == "free" else gaps.mean()
    offset = structure.offset_of((drift[0] + drift[-1]) / 2, reversion, gap)
    return values | {"gap": np.log(gap / scale), "spacing": np.log(gaps / gap), "offset": offset}


def rough_values(structure: Structure, rough: Solution, scale: float) -> Values:
    """The sentiment of an EM fit, with its pull stretched as its noise must be to have this scale."""
    stretch = scale / rough.scale.mean()
    values = sentiment_values(
        structure, np.sort(rough.drift)[::-1] * stretch, rough.reversion * stretch, scale
    )
    if structure.full_matrix:
        order, states = np.argsort(-rough.drift), len(rough.drift)
        moves = np.log(rough.transition[order][:, order][np.eye(states) == 0] + 0.01).reshape(states, -1)
        values["destination"] = (moves - moves.mean(axis=1, keepdims=True)).ravel()
    return values | {"sentiment_exit": exit_odds(rough)}


def faint_values(scale: float) -> list[Values]:
    """For sentiment that is too faint for EM to find. The rest take their prior means."""
    return [{"scale": np.log(scale), "gap": np.log(gap)} for gap in np.geomspace(0.2, 2.5, 7)]


def spanning_values(structure: Structure, scale: float) -> list[Values]:
    """Levels that reach somewhat beyond the prices, under reversions from slow to fast."""
    spread = np.hypot(structure.level_mean, structure.level_sd) * even_steps(structure.states)
    return [
        sentiment_values(structure, reversion * stretch * spread, reversion, scale)
        for stretch, reversion in product((1.2, 1.8, 2.6, 3.8), (0.007, 0.012, 0.02, 0.03))
    ]


def noise_values(structure: Structure, series: Series, error_variance: float) -> Values:
    """Their scale is relative to that at the series' typical volatility."""
    values = {"price_error": 0.5 * np.log(error_variance + 1e-9) - 0.1}
    if structure.volatilities == 1:
        return values
    low, high = np.quantile(local_volatility(series.move), [0.06, 0.96])
    return values | volatility_values(structure, np.geomspace(low, high, structure.volatilities))


def exit_odds(solution: Solution) -> float:
    stay = np.average(solution.transition.diagonal(), weights=solution.visits + 1e-9)
    return float(np.log(np.clip(1 / stay - 1, 1e-4, 3)))


def volatility_values(structure: Structure, scales: Floats) -> Values:
    """Those that bring the volatility chain nearest to these scales."""
    logs = np.log(np.sort(scales))
    gaps = np.maximum(np.diff(logs), 0.1)[:: -1 if structure.form == "participation" else 1]
    return {"scale": (logs[0] + logs[-1]) / 2, "volatility_gap": np.log(gaps)}


def plain_values(structure: Structure, plain: Solution) -> Values:
    """Those that bring the structure nearest to a fit of the plain model."""
    if structure.form != "sentiment":
        return {**volatility_values(structure, plain.scale), "volatility_exit": exit_odds(plain)}
    return rough_values(structure, plain, plain.scale.mean())


def placed_values(peak: Peak, structure: Structure, positions: Floats) -> Values:
    """The peak's values, with its reported states moved to these positions."""
    values, (_, reversion, scale) = peak.values, peak.pulls
    if structure.form == "sentiment":
        return values | sentiment_values(structure, positions, reversion, scale)

    def moved(by_state: Floats) -> Floats:
        # The small slope keeps the line defined where all states lie at one position.
        slope, intercept = np.polyfit(peak.positions[0] - 1e-6 * np.arange(len(positions)), by_state, 1)
        return slope * positions + intercept

    scales = np.exp(moved(np.log(peak.draw.table[at.SCALE, :: structure.sentiments, 0])))
    placed = values | volatility_values(structure, scales)
    if structure.reverts:
        stretch = (placed["scale"] - values["scale"]) * values["pull_power"]
        placed["reversion"] = values["reversion"] + stretch
        placed["gap"] = values["gap"] + stretch + values["scale"] - placed["scale"]
    if structure.signals:
        means = values["signal_by_volatility"].reshape(structure.signals, -1)
        placed["signal_by_volatility"] = np.concatenate([moved(each) for each in means])
    return placed


def finer_values(values: Values, substeps: int) -> Values:
    """The same process, in steps that are this many times shorter."""
    powers = {"scale": 0.5, "gap": 0.5, "reversion": 1, "sentiment_exit": 1, "volatility_exit": 1}
    return {name: value - powers.get(name, 0) * np.log(substeps) for name, value in values.items()}


def signal_values(rows: Floats, errors: Floats, signals: int) -> Values:
    """Least squares of each signal on the price's forecast errors and on its own past, with no states."""
    found = []
    for first in range(rows.shape[1] - 3 * signals, rows.shape[1], 3):
        known = ~np.isnan(rows[:, first])
        causes = np.column_stack([np.ones(len(rows)), errors.clip(-4, 4), rows[:, first + 1]])[known]
        weights = np.linalg.lstsq(causes, rows[known, first])[0]
        found.append([*weights, np.log(0.9 * np.std(rows[known, first] - causes @ weights) + 0.02)])
    mean, on_innovation, on_previous, scale = np.transpose(found)
    values = {"signal_mean": mean, "signal_on_innovation": on_innovation, "signal_scale": scale}
    return values | {"signal_on_previous": on_previous}


def activity_values(structure: Structure, first_signal: Floats) -> list[Values]:
    """States that differ in the first signal, such as volume, from its lowest to its highest."""
    first = smooth(np.nan_to_num(first_signal), 9)
    even = (1 - even_steps(structure.states)) / 2
    guesses = []
    for means in (
        np.quantile(first, 0.05 + 0.9 * even),
        np.interp(even, [0, 1], np.quantile(first, [0.02, 0.98])),
    ):
        table = np.zeros((structure.signals, structure.states))
        table[0] = means
        guesses.append({"signal_by_volatility": table.ravel(), "signal_scale": -0.7})
    return guesses


def _block_length(series: Series, error_variance: float) -> int:
    """Enough steps for the trend to stand out from the errors."""
    if not error_variance or len(series.move) < 10 * _TREND_STEPS:
        return 1
    path = np.cumsum(series.move)
    trend = np.mean((path[_TREND_STEPS:] - path[:-_TREND_STEPS]) ** 2) - 2 * error_variance
    ratio = error_variance / (max(trend, 0.1 * error_variance) / _TREND_STEPS**2)
    return int(np.clip(round(2 * ratio ** (1 / 3)), 1, len(series.move) // 60))
