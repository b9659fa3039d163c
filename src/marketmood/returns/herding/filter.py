"""The exact forward filter of the paper's model, for eight sets of parameters at once.

    R[t] = beta (B[t] - B[t-1]) + e[t]        e[t] ~ Normal(0, a0 + a1 e[t-1]^2)

Given the returns, the last change in B fixes the last error and so the next variance. The hidden state is
therefore finite: (last change, B). The belief has a row for each last change, or a single row when a1 = 0.
A return leaves only a narrow band of changes plausible, and the rest are skipped once a bound shows that
they hold less than `tolerance` of the belief. Only a return that the model holds all but impossible can
tell the difference. B starts uniform, and the error before the first is 0.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import register_jitable

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, LOG_2, any_above, clip, exp, log, maximum
from marketmood.core.numerics.lanes import (
    LANES,
    constant,
    lane_array,
    load,
    split_exponent,
    store,
    where_above,
)
from marketmood.core.predictive import Predictive
from marketmood.returns.forecaster import Parameters, Steps
from marketmood.returns.herding.chain import draw, shared_matrix, walk
from marketmood.returns.herding.extremes import HerdFilter

_LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)
# Rows of the `notes` array. The first two describe the belief's rows; the others are scratch space.
_VARIANCE, _MASS, _CURVATURE, _LOG_PEAK, _LOG_MASS, _BOUND, _EMISSION = range(7)
_NOTHING = 1e-100


@register_jitable(fastmath=FUSED, forceinline=True)
def _log_emission(notes: Floats, row: int, error: Any) -> Any:
    return load(notes, _LOG_PEAK, row) + load(notes, _CURVATURE, row) * (error * error)


@kernel(fastmath=FUSED)
def _forward(
    returns: Floats,
    moves: Floats,  # (2N + 1, N + 1, lanes): P(change k - N | buyers)
    ceilings: Floats,  # (1, 2N + 1, lanes): the log of each change's highest probability
    noise: Floats,  # (1, 3, lanes): beta, a0, a1
    merge: bool,  # every a1 is 0
    log_tolerance: float,
    belief: Floats,  # (2N + 1, N + 1, lanes)
    update: Floats,  # scratch, the shape of `belief`
    notes: Floats,
    kept: Ints,  # scratch, (2N + 1,): the change behind each row of `update`
    sources: Ints,  # scratch, (2N + 1,): the rows of `belief` that matter to one change
    rows: int,
    scores: Floats,  # out, (1, T, lanes): log densities
    buyers: Floats,  # out, (T,): the first lane's expected number of buyers
) -> int:
    changes, agents = moves.shape[0], moves.shape[1] - 1
    beta, a0, a1 = load(noise, 0, 0), load(noise, 0, 1), load(noise, 0, 2)
    zero = constant(noise, 0.0)
    for t in range(len(returns)):
        for j in range(rows):
            store(notes, _CURVATURE, j, -0.5 / load(notes, _VARIANCE, j))
            store(notes, _LOG_PEAK, j, -0.5 * log(load(notes, _VARIANCE, j)))
            store(notes, _LOG_MASS, j, log(load(notes, _MASS, j) + _NOTHING))

        # Bound each change's share of the evidence. All exponentials are taken relative to the highest.
        shift, likeliest, highest = zero - 1e300, 0, -np.inf
        for k in range(changes):
            error, bound = returns[t] - beta * float(k - agents), zero - 1e300
            for j in range(rows):
                bound = maximum(bound, load(notes, _LOG_MASS, j) + _log_emission(notes, j, error))
            store(notes, _BOUND, k, bound + load(ceilings, 0, k))
            shift = maximum(shift, load(notes, _BOUND, k))
            if notes[_BOUND, k, 0] > highest:
                likeliest, highest = k, notes[_BOUND, k, 0]

        for retry in range(2):
            # The likeliest change goes first, so that the total soon rules out most others.
            total, cutoff, count = zero, zero - np.inf, 0
            for turn in range(changes):
                k = likeliest + turn if likeliest + turn < changes else changes - 1 - turn
                if not any_above(load(notes, _BOUND, k), cutoff):
                    continue
                error = returns[t] - beta * float(k - agents)
                feeding = 0
                for j in range(rows):
                    exponent = _log_emission(notes, j, error)
                    if any_above(load(notes, _LOG_MASS, j) + exponent + load(ceilings, 0, k), cutoff):
                        store(notes, _EMISSION, feeding, exp(clip(exponent - shift, -400.0, 600.0)))
                        sources[feeding], feeding = j, feeding + 1
                row, added = 0 if merge else count, zero
                if row == count:
                    for b in range(agents + 1):
                        store(update, row, b, zero)
                for b in range(max(0, agents - k), min(agents + 1, changes - k)):
                    mass = zero
                    for i in range(feeding):
                        mass += load(notes, _EMISSION, i) * load(belief, sources[i], b)
                    mass *= load(moves, k, b)
                    store(update, row, b + k - agents, load(update, row, b + k - agents) + mass)
                    added += mass
                total, kept[row], count = total + added, k, count + 1
                cutoff = shift + split_exponent(total)[1] * LOG_2 + log_tolerance
            if retry or not any_above(zero + _NOTHING, total):
                break
            # The return asks for a change that this belief rules out, so the bound was far too high.
            shift = zero - 1e300
            for k in range(changes):
                for j in range(rows):
                    prior = zero
                    for b in range(agents + 1):
                        prior += load(belief, j, b) * load(moves, k, b)
                    share = log(prior) + _log_emission(notes, j, returns[t] - beta * float(k - agents))
                    shift = maximum(shift, where_above(prior, 0.0, share, -1e300))

        rows = 1 if merge else count
        inverse, expected = 1.0 / total, zero
        for j in range(rows):
            mass = zero
            for b in range(agents + 1):
                chance = load(update, j, b) * inverse
                store(belief, j, b, where_above(chance, _NOTHING, chance, 0.0))
                mass += chance
                expected += chance * float(b)
            error = returns[t] - beta * float(kept[j] - agents)
            store(notes, _VARIANCE, j, a0 + a1 * error * error)
            store(notes, _MASS, j, mass)
        store(scores, 0, t, shift + log(total) - _LOG_ROOT_2_PI)
        store(notes, _EMISSION, 0, expected)
        buyers[t] = notes[_EMISSION, 0, 0]
    return rows


class HerdingFilter(HerdFilter):
    """Scores up to eight sets of (alpha, herding, beta, a0, a1). Forecasts come from the first."""

    def __init__(self, agents: int, sets: Sequence[Parameters], tolerance: float = 1e-20) -> None:
        sets = [*sets, *[sets[0]] * (LANES - len(sets))]
        self.agents, self.parameters, self.log_tolerance = agents, sets[0], math.log(tolerance)
        self.changes = np.arange(-agents, agents + 1)
        changes, states = len(self.changes), agents + 1
        chains = {
            (alpha, herding): shared_matrix(agents, alpha, alpha, herding)
            for alpha, herding in {(float(each["alpha"]), float(each["herding"])) for each in sets}
        }
        now, after = np.ogrid[:states, :states]
        self.moves, self.noise = lane_array(changes, states), lane_array(1, 3)
        for lane, each in enumerate(sets):
            self.moves[after - now + agents, now, lane] = chains[each["alpha"], each["herding"]]
            self.noise[0, :, lane] = each["beta"], each["a0"], each["a1"]
        self.ceilings = np.log(np.maximum(self.moves.max(axis=1), 1e-150))[None]
        self.merge = not self.noise[0, 2].any()
        self.width = changes if self.merge else changes**2

        self.belief, self.update = lane_array(changes, states), lane_array(changes, states)
        self.notes = lane_array(_EMISSION + 1, changes)
        self.kept, self.sources = np.zeros(changes, np.int64), np.zeros(changes, np.int64)
        self.rows = 1
        self.belief[0], self.notes[_MASS, 0], self.notes[_VARIANCE, 0] = 1 / states, 1.0, self.noise[0, 1]

    def absorb(self, returns: Floats) -> tuple[Floats, Floats]:
        """Each return's log density, (T, 8), and the share of buyers after it, (T,)."""
        scores, buyers = np.empty((1, len(returns), LANES)), np.empty(len(returns))
        model = self.moves, self.ceilings, self.noise, self.merge, self.log_tolerance
        self.rows = _forward(
            returns,
            *model,
            self.belief,
            self.update,
            self.notes,
            self.kept,
            self.sources,
            self.rows,
            scores,
            buyers,
        )
        return scores[0], np.minimum(buyers / self.agents, 1.0)

    def advance(self, returns: Floats, predict: bool) -> Steps:
        if not predict:
            return Steps(None, self.absorb(returns)[1])
        steps, changes = len(returns), len(self.changes)
        weights = np.zeros((steps, self.width // changes, changes))
        variances, buyers = np.ones(weights.shape[:2]), np.empty(steps)
        moves, most = self.moves[:, :, 0].T.copy(), 1
        for t in range(steps):
            weights[t, : self.rows] = self.belief[: self.rows, :, 0].copy() @ moves
            variances[t, : self.rows] = self.notes[_VARIANCE, : self.rows, 0]
            most = max(most, self.rows)
            buyers[t] = self.absorb(returns[t : t + 1])[1][0]
        predictive = Predictive.of(
            weights[:, :most].reshape(steps, -1),
            np.tile(self.parameters["beta"] * self.changes, most),
            np.sqrt(variances[:, :most]).repeat(changes, axis=1),
        )
        return Steps(predictive, buyers)

    def volatilities(self) -> Floats:
        beta, a0, a1 = self.noise[0, :, 0]
        return np.sqrt((beta * self.changes) ** 2 @ self.moves[:, :, 0] + a0 / (1 - a1))

    def unsettle(self) -> None:
        self.belief[:] = 0
        self.belief[: self.rows, self.volatilities().argmax()] = self.notes[_MASS, : self.rows]

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        beta, a0, a1 = self.noise[0, :, 0]
        alpha, herding = float(self.parameters["alpha"]), float(self.parameters["herding"])
        rows, buyers = np.divmod(draw(self.belief[: self.rows, :, 0].ravel(), paths, rng), self.agents + 1)
        buyers = walk(shared_matrix(self.agents, alpha, alpha, herding), buyers, paths, horizon, rng)
        variance, errors = self.notes[_VARIANCE, rows, 0], rng.standard_normal((horizon, paths))
        for error in errors:
            error *= np.sqrt(variance)
            variance = a0 + a1 * error**2
        return beta * np.diff(buyers) + errors.T
