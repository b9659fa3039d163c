"""What a fitted switching model says about observations.

A plain model on a series without gaps takes the quick way of `plain`. All else goes through the full model's
recursions, of which a plain model is the simplest case. A model from `find_regimes` may hold a baseline,
which is first taken out of the prices.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.observations import Observations
from marketmood.regimes import markov
from marketmood.regimes.baseline.model import adjusted
from marketmood.regimes.method import Parameters, SignalMethod
from marketmood.regimes.switching import draws, plain
from marketmood.regimes.switching.draws import Draws
from marketmood.regimes.switching.options import InferenceOptions
from marketmood.regimes.switching.parameters import draws_of, scaling_of
from marketmood.regimes.switching.recursions import LEAST_TOP_SCALE
from marketmood.regimes.switching.rows import Columns, rows_of, subdivided
from marketmood.regimes.switching.series import scaled


class SwitchingInference(InferenceOptions, SignalMethod):
    """Shared by the methods that fit this model."""

    def filter(self, parameters: Parameters, seen: Observations) -> Floats:
        seen = adjusted(parameters, seen)
        if _is_plain(parameters, seen):
            return markov.filtered(*plain.chain(parameters, seen.prices))
        return _forecasts(parameters, seen, self.known_volatility(parameters, seen)).filtered

    def smooth(self, parameters: Parameters, seen: Observations) -> Floats:
        seen = adjusted(parameters, seen)
        if _is_plain(parameters, seen):
            return markov.smoothed(*plain.chain(parameters, seen.prices))
        substeps = int(parameters.get("substeps", 1))
        smoothed = draws.smoothed(*_full(parameters, seen, self.known_volatility(parameters, seen)))
        return _tempered(parameters, smoothed[substeps - 1 :: substeps])

    def decode(self, parameters: Parameters, seen: Observations) -> Ints:
        if self.decoding == "marginal":
            return super().decode(parameters, seen)
        if _is_plain(parameters, seen):
            return markov.viterbi(*plain.chain(parameters, adjusted(parameters, seen).prices))
        # An average of models is no Markov chain, so its smoothed probabilities stand in for the emissions.
        return markov.viterbi(parameters["start"], parameters["transition"], self.smooth(parameters, seen))

    def known_volatility(self, parameters: Parameters, seen: Observations) -> Floats | None:
        """(T,) factors on the noise and the pull, which only an oracle has."""
        return None

    def price_range(self, parameters: Parameters) -> tuple[float, float] | None:
        if parameters["reversion"] < 1e-9 or parameters.get("own_reference", False):
            return None
        levels = np.append(parameters["drift"] / parameters["reversion"], 0).clip(-1, 1)
        low, high = np.exp(parameters["reference"] + np.sort(levels)[[0, -1]])
        return low, high


def transitions(parameters: Parameters, seen: Observations) -> Floats:
    """(T, K, K): the matrix of the move from each row to the next, given that row's covariates."""
    covariates = Columns.of(parameters).covariates(seen)
    effects = parameters.get("covariate_effects", np.empty((0, *parameters["transition"].shape)))
    odds = parameters["transition"] * np.exp(np.einsum("tc,cij->tij", covariates, effects).clip(-30, 30))
    return odds / odds.sum(axis=2, keepdims=True)


def filter_and_score(parameters: Parameters, prices: Observations | Floats) -> tuple[Floats, Floats]:
    """The (T, K) filter, and the (T,) log density of the percent return into each price that has one."""
    seen = prices if isinstance(prices, Observations) else Observations(prices)
    if _is_plain(parameters, seen):
        return plain.filter_and_score(parameters, seen.prices)
    found = _forecasts(parameters, seen)
    logs = np.log((found.density + markov.FLOOR) / (100 * parameters["unit"]))
    return found.filtered, np.where(np.isnan(np.diff(seen.prices, prepend=np.nan)), np.nan, logs)


def _is_plain(parameters: Parameters, seen: Observations) -> bool:
    return parameters.keys().isdisjoint(("draw_weights", "typical_volatility")) and seen.prices.min() > 0


def _forecasts(
    parameters: Parameters, seen: Observations, volatility: Floats | None = None
) -> draws.Forecasts:
    found = draws.forecasts(*_full(parameters, seen, volatility)).every(int(parameters.get("substeps", 1)))
    return found._replace(filtered=_tempered(parameters, found.filtered))


def _tempered(parameters: Parameters, probabilities: Floats) -> Floats:
    if parameters.get("tempering", 1) == 1:
        return probabilities
    odds = probabilities ** parameters["tempering"]
    return odds / odds.sum(axis=1, keepdims=True)


def _full(
    parameters: Parameters, seen: Observations, volatility: Floats | None = None
) -> tuple[Draws, Floats, Floats, int]:
    """The draws, their weights, the rows and the tails, as the functions of `draws` take them."""
    scaling = scaling_of(parameters, seen.prices)
    rows = rows_of(seen, scaling, Columns.of(parameters), int(parameters.get("span", 1)), volatility)
    if parameters["open_ended"]:
        rows[1:, LEAST_TOP_SCALE] = plain.latest_scale(scaled(seen.prices, scaling)[0], parameters["dof"])[
            :-1
        ]
    rows = subdivided(rows, int(parameters.get("substeps", 1)), len(parameters.get("signal_unit", ())))
    return *draws_of(parameters), rows, int(parameters["dof"])
