"""Climbing to modes of the full model's posterior, and from a mode to one with a further part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.numerics.lanes import LANES
from marketmood.core.seeds import stream
from marketmood.regimes.switching import posterior
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.draws import Draws, Forecasts, forecasts, log_likelihoods
from marketmood.regimes.switching.labels import LOG_SCALE_NOISE
from marketmood.regimes.switching.posterior import Likelihood, Mode
from marketmood.regimes.switching.prior import Structure, Values

VOLATILITIES = 4  # states of the volatility chain, when it is not the reported one
LOG_ODDS = {"centred": 0.0, "even": -4.0, "free": -4.0}
PART_COST = 2.0  # log evidence that a further part must add
_DOFS = (3, 5, 9, 19, 61)
_ROUGH = 12  # steps of a climb that only has to rank a start
_CHAINS, _CHAIN_STEPS = 32, 25


class Peak(NamedTuple):
    structure: Structure
    mode: Mode
    evidence: float  # with the prior odds of the structure

    @property
    def values(self) -> dict[str, Floats]:
        return self.structure.values(self.mode.point)

    @property
    def pulls(self) -> tuple[Floats, float, float]:
        """The sentiments' drifts, the reversion and the scale, all at a volatility of 1."""
        drift, reversion, scale = self.structure.pulls(self.structure.values(self.mode.point[:, None]))
        return drift[:, 0], np.ravel(reversion)[0], scale[0, 0]

    @property
    def positions(self) -> tuple[Floats, float]:
        """What sets the reported states apart, falling; and its error when it is judged from one step."""
        (drift, _, scale), structure = self.pulls, self.structure
        if structure.form == "sentiment":
            return drift, scale
        table = self.draw.table[:, :: structure.sentiments, 0]
        if structure.form == "participation" and structure.signals:
            means = self.values["signal_by_volatility"][: structure.states]
            return -np.maximum.accumulate(means), np.mean(1 / table[at.SIGNALS + at.PRECISION])
        return np.log(table[at.SCALE]) * (1 if structure.form == "participation" else -1), LOG_SCALE_NOISE

    @property
    def draw(self) -> Draws:
        return self.structure.draws(self.mode.point[:, None])


@dataclass(frozen=True)
class Climber:
    """Finds modes on one set of rows."""

    rows: Floats
    tolerance: float = 0.1  # the gain in log posterior below which a climb stops

    def likelihood(self, structure: Structure) -> Likelihood:
        return lambda points: log_likelihoods(structure.draws(points), self.rows, structure.dof)

    def forecasts(self, peak: Peak) -> Forecasts:
        return forecasts(peak.draw, np.ones(1), self.rows, peak.structure.dof)

    def visits(self, peak: Peak) -> Floats:
        """(K,) about how many steps each state has."""
        return self.forecasts(peak).filtered.sum(axis=0) / peak.structure.substeps

    def errors(self, peak: Peak) -> Floats:
        return self.forecasts(peak).counted(self.rows)

    def best_of(self, structure: Structure, starts: Sequence[Values]) -> tuple[Floats, float]:
        """The highest of the starts, and its log posterior."""
        points = np.column_stack([structure.point(values) for values in starts])
        log_posteriors = posterior.log_posteriors(self.likelihood(structure), points)
        return points[:, log_posteriors.argmax()], log_posteriors.max()

    def climb(
        self,
        structure: Structure,
        starts: Sequence[Values],
        steps: int = _ROUGH,
        rivals: Sequence[Peak] = (),
        margin: float = 10.0,
    ) -> Peak:
        """From the best of the starts. It gives up if it cannot come within `margin` of the rivals."""
        point = self.best_of(structure, starts)[0] if len(starts) > 1 else structure.point(starts[0])
        bar = max((rival.mode.log_posterior for rival in rivals), default=-np.inf) - margin
        mode = posterior.find_mode(self.likelihood(structure), point, steps, self.tolerance, bar)
        odds = LOG_ODDS[structure.levels] if structure.form == "sentiment" else 0.0
        return Peak(structure, mode, mode.evidence + odds)

    def with_part(self, peak: Peak, structure: Structure, guesses: Iterable[Values]) -> Peak:
        """The richer structure, if a guess at its new parameters gains, and then its evidence does too."""
        point, log_posterior = self.best_of(structure, [{**peak.values, **guess} for guess in guesses])
        if log_posterior < peak.mode.log_posterior + 1:
            return peak
        richer = self.climb(structure, [structure.values(point)])
        return richer if richer.evidence > peak.evidence + PART_COST else peak

    def with_needed_parts(self, peak: Peak) -> Peak:
        peak = self.with_best_tails(peak)
        if not peak.structure.price_error:
            peak = self.with_price_error(peak)
        steady = peak.structure.form == "sentiment" and peak.structure.volatilities == 1
        return self.with_volatility(peak) if steady else peak

    def with_price_error(self, peak: Peak) -> Peak:
        scale, gap = peak.values["scale"], peak.values.get("gap", 0.0)
        guesses = [
            {"price_error": scale + np.log(share), "scale": scale - less, "gap": gap + less}
            for share in (0.12, 0.2, 0.35, 0.5)
            for less in (0.5 * share**2, 2 * share**2)
        ]
        return self.with_part(peak, replace(peak.structure, price_error=True), guesses)

    def with_volatility(self, peak: Peak) -> Peak:
        guesses = [
            {"volatility_gap": np.log(gap), "pull_power": power, "volatility_exit": np.log(0.01)}
            for gap in (0.15, 0.25, 0.4, 0.6)
            for power in (0.5, 1.0)
        ]
        return self.with_part(peak, replace(peak.structure, volatilities=VOLATILITIES), guesses)

    def with_best_tails(self, peak: Peak) -> Peak:
        """Other tails, with scales that keep the bulk of the noise about as wide."""
        values, best = peak.values, (peak.mode.log_posterior, peak.structure, peak.mode.point)
        for direction in (-1, 1):
            for dof in [each for each in _DOFS[::direction] if (each - peak.structure.dof) * direction > 0]:
                structure = replace(peak.structure, dof=dof)
                guesses = [
                    {**values, "scale": values["scale"] + wider, "gap": values.get("gap", 0.0) - wider}
                    | {"price_error": values.get("price_error", 0.0) + wider}
                    for wider in np.linspace(0.5, 1.5, LANES) * (0.8 / peak.structure.dof - 0.8 / dof)
                ]
                point, log_posterior = self.best_of(structure, guesses)
                if log_posterior <= best[0]:
                    break
                best = log_posterior, structure, point
            if best[1] is not peak.structure:
                return self.climb(best[1], [best[1].values(best[2])], 3)
        return peak

    def sampled(self, peaks: Sequence[Peak], weights: Floats) -> tuple[Draws, Floats]:
        """Draws around each peak, as many as its weight deserves. The random numbers never change."""
        rng, draws, shares = stream(0, "switching draws"), [], []
        for peak, weight in zip(peaks, weights, strict=True):
            chains = LANES * max(1, round(weight * _CHAINS / LANES))
            points = posterior.sample(self.likelihood(peak.structure), peak.mode, chains, _CHAIN_STEPS, rng)
            draws.append(peak.structure.draws(points))
            shares.append(np.full(chains, weight / chains))
        return Draws.joined(draws), np.concatenate(shares)


def best_peak(peaks: Iterable[Peak]) -> Peak:
    return max(peaks, key=lambda peak: peak.evidence)
