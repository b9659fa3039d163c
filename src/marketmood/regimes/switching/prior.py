"""The parameters of the full model and their prior, in the scaling's unit.

A sentiment chain sets the level that the price is pulled toward, and a volatility chain multiplies the noise
and the pull. The form says which of the two is reported. Each parameter is Gaussian, after a logarithm if it
must be positive. The priors of the sentiment's size, speed and lifetime are set on simulated markets. They
have heavy tails, so they matter only where the sentiment is faint.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any, Literal

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.draws import Draws
from marketmood.regimes.switching.forms import even_steps

Values = dict[str, Any]  # by name, on the prior's scale; a name that is left out takes its prior mean
Levels = Literal["centred", "even", "free"]
MOST_STATES_WITH_MATRIX = 6  # with more, the states share one exit rate
# Standard deviations from the mean at which these priors turn heavy-tailed.
_TAILS = {"reversion": 1.5, "gap": 1.5, "sentiment_exit": 1.5, "own_exit": 1.5} | dict.fromkeys(
    ("signal_trend", "signal_on_level", "signal_own_mean", "signal_own_slope", "signal_own_scale"), 0.8
)
_OFFSET = 0.3  # how far the middle level may lie from the mean price, in gaps for each state
_BIAS = 0.025  # the drift that a neutral market may have at its first price, in noise scales


@dataclass(frozen=True)
class Structure:
    """Which parts the model has. With the series' length and levels, that fixes the prior."""

    form: str  # "sentiment" reports that chain; the other forms report the volatility chain
    sentiments: int  # states of the sentiment chain
    volatilities: int
    level_mean: float
    level_sd: float
    unit: float
    steps: int
    exit_sd: float  # of each reported state's log exit rate about the common one
    levels: Levels = "even"
    price_error: bool = False
    momentum: bool = False
    changing: bool = False  # whether the levels wander, and their gap and the reversion change steadily
    idle_share: float = 0.0  # of steps without a trade, if those are to be read as evidence
    per_state_noise: bool = False
    full_matrix: bool = False  # otherwise the reported states share one exit rate, and exits go evenly
    signals: int = 0
    covariates: int = 0
    dof: int = 9
    random_walk: bool = False  # no pull at all, for one sentiment
    substeps: int = 1  # steps of the model from one row to the next

    @property
    def states(self) -> int:
        return self.sentiments if self.form == "sentiment" else self.volatilities

    @property
    def reverts(self) -> bool:
        return self.sentiments > 1 or (self.form == "sentiment" and not self.random_walk)

    @cached_property
    def priors(self) -> dict[str, tuple[int, float, float]]:
        """The count, mean and standard deviation of each kind of parameter that the model has."""
        moods, sizes, states, signals = self.sentiments, self.volatilities, self.states, self.signals
        moves, matrix = states * (states - 1), self.full_matrix and states > 1
        power = (0.0, 0.3) if self.form == "participation" else (1.0, 0.25)
        # A longer series is expected to have more switches, but also longer stays.
        leave = log(0.028) - 0.9 * log(min(max(self.steps / 1000, 1), 10))
        priors = {
            "scale": (1, -0.3, 1.5),
            "price_error": (self.price_error, -1.0, 1.0),
            "momentum": (self.momentum, 0.2, 0.4),  # the share of the recent trend that carries on
            "reversion": (self.reverts, log(0.0105), 0.5),
            "offset": (1, 0.0, 1.0),
            # Each of these two is half the change in the logarithm, from the first row to the last.
            "reversion_change": (self.changing, 0.0, 0.6),
            "gap_change": (self.changing, 0.0, 0.4),
            "wander": (at.WAVES * self.changing, 0.0, 0.3),  # of the levels, in gaps, for the longest wave
            "gap": (moods > 1, log(0.5), 0.75),  # between neighbouring drifts, over the scale
            "spacing": ((moods - 1) * (self.levels == "free" and moods > 2), 0.0, 0.45),
            "idle_odds": (self.idle_share > 0, 0.0, 0.3),
            "idle_bend": (self.idle_share > 0, 0.45, 0.15),
            "own_scale": (moods * (self.per_state_noise and moods > 1), 0.0, 0.3),
            "sentiment_exit": (moods > 1, leave, 0.7),
            "volatility_gap": (
                sizes - 1,
                log(0.6),
                0.7 if self.form == "sentiment" else 0.35,
            ),  # between neighbouring log volatilities
            "volatility_exit": (sizes > 1, log(0.02), 1.1),
            "volatility_skip": (sizes > 2, -1.0, 1.0),  # odds of a switch to one state further off
            "volatility_drift": (sizes * (self.form != "sentiment" and moods == 1), 0.0, 0.1),
            "pull_power": (self.reverts and sizes > 1, *power),  # the pull goes as the noise to this power
            "own_exit": (states * matrix, 0.0, self.exit_sd),
            "destination": (moves * (matrix and states > 2), 0.0, 1.15),
            "effect": (self.covariates * moves, 0.0, 2.0),
            "signal_mean": (signals, 0.0, 1.0),
            "signal_trend": (signals * (moods > 1), 0.0, 0.06),  # from the most bearish to the most bullish
            "signal_own_mean": (signals * moods * (moods > 2), 0.0, 0.05),
            "signal_by_volatility": (signals * sizes * (sizes > 1), 0.0, 1.0),
            "signal_on_level": (signals * self.reverts, 0.0, 0.1),
            "signal_own_slope": (signals * moods * (moods > 1), 0.0, 0.04),
            "signal_on_innovation": (signals, 0.0, 0.5),
            "signal_on_pull": (signals * self.reverts, 1.8, 0.7),
            "signal_on_previous": (signals, 0.0, 0.4),
            "signal_on_recent": (signals, 0.0, 0.4),
            "signal_scale": (signals, -0.4, 1.0),
            "signal_heavy_odds": (signals, -3.0, 1.5),
            "signal_own_scale": (signals * states * (states > 1), 0.0, 0.04),
        }
        return {name: (int(count), mean, sd) for name, (count, mean, sd) in priors.items() if count}

    @cached_property
    def places(self) -> dict[str, slice]:
        ends = np.cumsum([count for count, _, _ in self.priors.values()]).tolist()
        return dict(zip(self.priors, map(slice, [0, *ends], ends), strict=False))

    @cached_property
    def moments(self) -> Floats:
        """(3, d): each parameter's mean, its standard deviation, and where its tails turn heavy."""
        counts, means, sds = zip(*self.priors.values(), strict=True)
        return np.repeat([means, sds, [_TAILS.get(name, 1e4) for name in self.priors]], counts, axis=1)

    def point(self, values: Values) -> Floats:
        """In standard units."""
        mean, sd, tail = self.moments
        given = mean.copy()
        for name, place in self.places.items():
            if name in values and np.size(values[name]) in (1, self.priors[name][0]):
                given[place] = values[name]
        return tail * np.arcsinh((given - mean) / (sd * tail))

    def values(self, points: Floats) -> dict[str, Floats]:
        """Of one point, or of (d, S) points."""
        mean, sd, tail = self.moments
        given = (mean + sd * tail * np.sinh(points.T.clip(-200, 200) / tail)).T.clip(-25, 25)
        return {name: given[place] for name, place in self.places.items()}

    def draws(self, points: Floats) -> Draws:
        """The model at (d, S) points."""
        values, count = self.values(points), points.shape[1]
        moods, sizes, states = self.sentiments, self.volatilities, self.states
        table = np.zeros((at.SIGNALS + at.PER_SIGNAL * self.signals, moods, sizes, count))
        self._fill_prices(values, table)
        if self.signals:
            self._fill_signals(values, table[at.SIGNALS :].reshape(self.signals, -1, moods, sizes, count))
        chains = [
            self._chain(values, "sentiment", moods, count),
            self._chain(values, "volatility", sizes, count),
        ]
        if self.form != "sentiment":
            table, chains = table.swapaxes(1, 2), chains[::-1]
        effects = np.zeros((self.covariates, states * states, count))
        if "effect" in values:
            effects[:, np.eye(states).ravel() == 0] = values["effect"].reshape(self.covariates, -1, count)
        return Draws(table.reshape(len(table), -1, count), chains[0], chains[1], effects)

    def pulls(self, values: Values) -> tuple[Floats, Floats, Floats]:
        """The sentiments' drifts, the reversion and the scale, all at a volatility of 1."""
        scale, reversion = np.exp(values["scale"]), np.exp(np.minimum(values.get("reversion", -np.inf), 0))
        gap = scale * np.exp(values.get("gap", 0.0))
        if self.levels == "centred":
            # The middle level is the first price, which is itself a step and an error away from the true one.
            first_miss = scale + np.exp(values.get("price_error", -np.inf))
            middle = values["offset"] * (_BIAS * scale + reversion * first_miss)
        else:
            middle = reversion * self.level_mean + values["offset"] * gap * _OFFSET * self.sentiments
        if "spacing" in values:
            return middle - gap * _spaced(np.exp(values["spacing"])), reversion, scale
        steps = even_steps(self.sentiments)[:, None] * ((self.sentiments - 1) / 2)
        return middle + gap * steps, reversion, scale

    def offset_of(self, middle: float, reversion: float, gap: float) -> float:
        """The offset that puts the middle of the drifts there, unless the levels are centred."""
        return (middle - reversion * self.level_mean) / (gap * _OFFSET * self.sentiments)

    def _fill_prices(self, values: Values, table: Floats) -> None:
        moods, sizes, (drift, reversion, scale) = self.sentiments, self.volatilities, self.pulls(values)
        noise = pull = np.ones(1)
        if sizes > 1:
            logs = _spaced(np.exp(np.minimum(values["volatility_gap"], 2)))
            logs = -logs if self.form == "participation" else logs  # fewer orders make noisier prices
            noise, pull = np.exp(logs), np.exp(logs * values.get("pull_power", 0.0))
        table[at.START], table[at.PRICE_ERROR] = (
            1 / (moods * sizes),
            np.exp(values.get("price_error", -np.inf)),
        )
        table[at.DRIFT] = drift[:, None] * pull + values.get("volatility_drift", 0.0)
        if self.changing:
            faster = reversion * np.tanh(values["reversion_change"])
            wider = (drift - drift.mean(axis=0)) * np.tanh(values["gap_change"])
            table[at.DRIFT_SLOPE] = (wider + faster * self.level_mean)[:, None] * pull
            table[at.REVERSION_SLOPE] = faster * pull
            # A random walk's waves fall in size as they rise in frequency.
            waves = values["wander"] * scale * np.exp(values["gap"]) / np.arange(1, at.WAVES + 1)[:, None]
            table[at.WANDER : at.SIGNALS] = waves[:, None, None]
        table[at.IF_MOVED] = table[at.IF_UNCHANGED] = 1
        if "idle_bend" in values:
            # The stronger the sentiment either way, the likelier that all of a few orders are on one side.
            strength = np.minimum(((drift - drift.mean(axis=0)) / (reversion + 1e-9) * self.unit) ** 2, 9)
            odds = np.exp(values["idle_odds"] + values["idle_bend"] * (strength - strength.mean(axis=0)))
            table[at.IF_MOVED] = 1 / (1 - self.idle_share + self.idle_share * odds[:, None])
            table[at.IF_UNCHANGED] = table[at.IF_MOVED] * odds[:, None]
        table[at.MOMENTUM] = values.get("momentum", 0.0)
        table[at.REVERSION] = np.minimum(reversion * pull, 1)
        table[at.SCALE] = np.maximum(scale * np.exp(values.get("own_scale", 0.0)), 1e-3)[:, None] * noise

    def _fill_signals(self, values: Values, table: Floats) -> None:
        """Each signal is a regression on the level, the price's innovation and its own past."""

        def term(name: str, axis: int = 1) -> Any:
            shape = [self.signals, 1, 1, table.shape[-1]]
            shape[axis] = -1
            return values[f"signal_{name}"].reshape(shape) if f"signal_{name}" in values else 0.0

        slope = (term("on_level") + term("own_slope")) / self.level_sd
        mean = term("mean") + term("trend") * even_steps(self.sentiments)[:, None, None] + term("own_mean")
        scale = np.exp(term("scale") + term("own_scale", 1 if self.form == "sentiment" else 2)) + 0.02
        # A signal that goes with the price's noise, as order flow does, is likely to go with its pull too.
        drift, reversion, noise = self.pulls(values)
        share = term("on_pull") * term("on_innovation") / noise
        mean = mean + share * (drift[:, None] - reversion * self.level_mean)
        slope = slope - share * reversion
        table[:, at.MEAN] = mean + term("by_volatility", 2) - slope * self.level_mean
        table[:, at.ON_LEVEL], table[:, at.ON_PREVIOUS] = slope, term("on_previous")
        table[:, at.ON_RECENT], table[:, at.HEAVY_SHARE] = (
            term("on_recent"),
            1 / (1 + np.exp(-term("heavy_odds"))),
        )
        table[:, at.ON_INNOVATION], table[:, at.PRECISION] = term("on_innovation"), 1 / scale
        table[:, at.UNPRICED_PRECISION] = 1 / np.hypot(scale, term("on_innovation"))

    def _chain(self, values: Values, name: str, states: int, count: int) -> Floats:
        if states == 1:
            return np.ones((1, 1, count))
        stay = np.eye(states)[..., None]
        odds, leave = 1 - stay, values[f"{name}_exit"]
        if name == "volatility" and states > 2:
            distance = np.abs(np.arange(states) - np.arange(states)[:, None])
            odds = odds * np.exp(distance[..., None] * values["volatility_skip"])
        if self.full_matrix and (name == "sentiment") == (self.form == "sentiment"):
            leave = leave + values["own_exit"]
            if states > 2:
                odds = np.array(np.broadcast_to(odds, (states, states, count)))
                odds[stay[..., 0] == 0] *= np.exp(values["destination"])
        leave = 1 / (1 + np.exp(-leave[:, None]))
        return stay + leave * (odds / odds.sum(axis=1, keepdims=True) - stay)


def _spaced(gaps: Floats) -> Floats:
    """Rising values with these gaps, whose ends lie evenly about 0."""
    places = np.zeros((len(gaps) + 1, gaps.shape[1]))
    np.cumsum(gaps, axis=0, out=places[1:])
    return places - places[-1] / 2
