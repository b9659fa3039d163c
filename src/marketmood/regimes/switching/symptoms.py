"""Quick statistics that show what a series needs beyond the plain model, and whether a fit can be trusted."""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching.series import Series

_LAGS = 20
_AGEING = 11.3  # a chi-square of three degrees of freedom exceeds this once in a hundred
_APART = 1.8  # noise scales between neighbouring drifts
_LEAST_GAIN = -1.0  # a faint state looks much like none, so a series with none seldom falls far below this


def autocorrelations(values: Floats, lags: int) -> Floats:
    """At lags 1 to `lags`; zeros for a series that is too short or constant."""
    centred = values - values.sum() / len(values) if len(values) > lags else np.zeros(lags + 1)
    sums = np.correlate(np.append(centred, np.zeros(lags)), centred)
    return sums[1:] / (sums[0] + 1e-300)


def clustering(moves: Floats, least: float = 0.045) -> float:
    """How much the size of the noise persists, or 0 if that does not show. Differences cancel any drift."""
    persistence = autocorrelations(np.sqrt(np.abs(np.diff(moves))), _LAGS + 1)[1:].mean()
    return float(persistence) if persistence > max(least, 0.8 / np.sqrt(len(moves) + 1)) else 0.0


def error_variance(moves: Floats, least: float = 0.0) -> float:
    """That of errors in the price, or 0 if none show. They lower the moves' first autocovariance alone."""
    bounded = moves.clip(-4, 4)
    first, second = autocorrelations(bounded, 2)
    return (
        float((second - first) * bounded.var())
        if second - first > max(least, 3.5 / np.sqrt(len(moves) + 1))
        else 0.0
    )


def idle_share(moves: Floats) -> float:
    """The share of unchanged prices, if they are common and scattered as in a thin market; or 0."""
    idle = moves == 0
    scattered = autocorrelations(idle.astype(np.float64), _LAGS).mean() < 0.04
    return float(idle.mean()) if 0.02 < idle.mean() < 0.9 and scattered else 0.0


def overshoots(errors: Floats) -> bool:
    """Whether a forecast error tends to be undone at the next step, as small errors in the price make it."""
    return bool(autocorrelations(errors.clip(-3, 3), 1)[0] < -max(0.04, 2 / np.sqrt(len(errors) + 1)))


def trends(moves: Floats) -> bool:
    """Whether moves tend to go on in the same direction for many steps, as sentiment makes them."""
    persistence = autocorrelations(moves.clip(-4, 4), 6)[1:].mean()
    return bool(persistence > max(0.05, 2 / np.sqrt(len(moves) + 1)))


def lags(errors: Floats, reversion: float) -> bool:
    """Whether switches show late, or the price reverts so fast that they may fall between two prices."""
    late = autocorrelations(errors.clip(-3, 3), 1)[0] > 0.04 + 3 / np.sqrt(len(errors) + 1)
    return bool(late or reversion > 0.035)


def overlap(drift: Floats, scale: Floats) -> bool:
    """Whether one move says little about the state. Only then can a small misfit change the labels."""
    return bool(np.ptp(drift) < _APART * scale.mean() * (len(drift) - 1))


def ages(errors: Floats, series: Series) -> bool:
    """Whether the errors depend on the trend or the level differently early and late in the series."""
    counted = np.flatnonzero(series.inverse_noise)[: len(errors)]
    trend, level = np.convolve(series.move[counted], [0, 1, 1, 1])[: len(errors)], series.level[counted]
    age, causes = np.linspace(-1, 1, len(errors)), np.array([np.ones(len(errors)), trend, level])
    causes, errors = np.vstack([causes, age * causes]), errors.clip(-3, 3)
    squares, products = causes @ causes.T + 1e-9 * np.eye(6), causes @ errors
    without, with_age = (products[:n] @ np.linalg.solve(squares[:n, :n], products[:n]) for n in (3, 6))

    return bool(with_age - without > _AGEING * errors.var())


def least_gain(moves: Floats) -> float:
    """A low guess at the log evidence for states, which gain well over what an autoregression does."""
    return -0.85 * len(moves) * np.log1p(-min(max(autocorrelations(moves.clip(-6, 6), 1)[0], 0) ** 2, 0.99))


def verdict(form: str, gain: float, errors: Floats, momentum: float = 0.0) -> str:
    """Why the states should not be trusted, if so. `gain` is in log evidence, over a model with one state."""
    if gain < _LEAST_GAIN:
        what = "sentiment" if form == "sentiment" else f"changes of {form}"
        return f"The series shows no {what}: a single state explains it better."
    return misfit(errors, momentum)


def misfit(errors: Floats, momentum: float) -> str:
    """The verdict on a model that fits badly, if it does."""
    if momentum > 0.7:
        return (
            f"The model fits badly: {momentum:.0%} of each trend carries on by itself, "
            "so the states may follow the swings of the price and not their cause."
        )
    found = autocorrelations(errors.clip(-3, 3), _LAGS)
    lag = np.abs(found).argmax()
    if abs(found[lag]) > 0.06 + 3.5 / np.sqrt(len(errors) + 1):
        return (
            f"The model fits badly: its forecast errors have an autocorrelation of {found[lag]:.2f} "
            f"at lag {lag + 1}. The series may have more states, or a pattern of another kind."
        )
    return ""
