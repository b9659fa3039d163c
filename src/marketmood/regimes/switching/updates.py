"""The M-step of the switching model, one lane at a time.

Each update also returns its Occam factor: the log of the expected complete-data likelihood averaged over the
prior, less its value at the estimate. Added to the log likelihood, they approximate the evidence for a form
(the Cheeseman-Stutz approximation).
"""

from math import exp, lgamma, log, sqrt

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel

# Rows of `sums`. With posterior g, Student-t weight u, inverse_noise s, residual e and level x, they sum
# g, g u, and w = g u s² times 1, x, x², e, e x and e².
VISITS, WEIGHT, W, WX, WXX, WE, WEX, WEE = range(8)
LEAST_SCALE = 0.05
_LOOSE = 1.0  # the shrinkage under which states may have quite different lifetimes


@kernel(_nrt=False)
def update_drift(
    sums: Floats, prior: Floats, scale: Floats, dof: float, lane: int, mean: Floats, system: Floats
) -> float:
    """Ridge regression for `mean`: K drifts and then the reversion, which is kept within [0, 1].

    `prior` is the (K + 1, K + 1) precision, with the prior mean as one more row.
    Leaves `sums[WEE]` as the squared residuals about the new mean. `system` is (K + 1, K + 2) of scratch.
    """
    last = sums.shape[1]
    for i in range(last + 1):
        system[i, last + 1] = 0.0
        for j in range(last + 1):
            system[i, j] = prior[i, j, lane]
            system[i, last + 1] += prior[i, j, lane] * (prior[last + 1, j, lane] - mean[0, j, lane])
    for k in range(last):
        weight = (dof + 1) / (dof * scale[0, k, lane] ** 2)
        system[k, k] += weight * sums[W, k, lane]
        system[k, last] -= weight * sums[WX, k, lane]
        system[last, last] += weight * sums[WXX, k, lane]
        system[k, last + 1] += weight * sums[WE, k, lane]
        system[last, last + 1] -= weight * sums[WEX, k, lane]
    occam = 0.0
    for i in range(last + 1):
        system[i, i] = max(system[i, i], 1e-12)
        occam -= 0.5 * log(system[i, i])
        for j in range(i + 1, last + 1):
            factor = system[i, j] / system[i, i]
            for column in range(j, last + 2):
                system[j, column] -= factor * system[i, column]
    reversion = mean[0, last, lane]
    pull = min(max(reversion + system[last, last + 1] / system[last, last], 0.0), 1.0) - reversion
    system[last, last + 1] = pull
    mean[0, last, lane] += pull
    for k in range(last - 1, -1, -1):
        shift = system[k, last + 1]
        for j in range(k + 1, last + 1):
            shift -= system[k, j] * system[j, last + 1]
        shift /= system[k, k]
        system[k, last + 1] = shift
        mean[0, k, lane] += shift
        sums[WEE, k, lane] += shift * (
            shift * sums[W, k, lane] - 2 * sums[WE, k, lane] - 2 * pull * sums[WX, k, lane]
        ) + pull * (pull * sums[WXX, k, lane] + 2 * sums[WEX, k, lane])
    for i in range(last + 1):
        away = mean[0, i, lane] - prior[last + 1, i, lane]
        for j in range(last + 1):
            occam -= 0.5 * away * prior[i, j, lane] * (mean[0, j, lane] - prior[last + 1, j, lane])
    return occam


@kernel(_nrt=False)
def update_scale(sums: Floats, pooling: float, lane: int, scale: Floats) -> float:
    """Each state's scale, with `pooling` steps' worth of the common one mixed in.

    Dividing by the summed Student-t weights, not by the visits, reaches the same fixed point sooner.
    """
    states = sums.shape[1]
    squares, weights = 1e-9, 1e-9
    for k in range(states):
        squares += max(sums[WEE, k, lane], 0.0)
        weights += sums[WEIGHT, k, lane]
    occam = 0.5 * log(1 + weights / (states * pooling))
    for k in range(states):
        own = (max(sums[WEE, k, lane], 0.0) + pooling * squares / weights) / (sums[WEIGHT, k, lane] + pooling)
        scale[0, k, lane] = max(sqrt(own), LEAST_SCALE)
        occam -= 0.5 * log(1 + sums[WEIGHT, k, lane] / pooling)
    return occam


@kernel(_nrt=False)
def update_transition(
    counts: Floats, shrinkage: float, skip_odds: float, lane: int, transition: Floats, work: Floats
) -> float:
    """The posterior mean of the matrix. `work` is (K, 2) of scratch.

    Exit rates have a beta prior about their common value, worth either `shrinkage` exits or one; the two are
    averaged by their evidence. Where an exit leads has a Dirichlet prior worth one exit to each neighbouring
    state, and `skip_odds` times less with each state further away.
    """
    states = counts.shape[0]
    if states == 1:
        return 0.0
    all_exits, all_stays = 0.5, 0.5
    for i in range(states):
        work[i, 0], work[i, 1] = 0.0, counts[i, i, lane]
        for j in range(states):
            if j != i:
                work[i, 0] += counts[i, j, lane]
        all_exits += work[i, 0]
        all_stays += work[i, 1]
    odds, loose = all_stays / all_exits, min(_LOOSE, shrinkage)
    tight_evidence, loose_evidence = 0.0, 0.0
    for i in range(states):
        tight_evidence += _beta_evidence(work[i, 0], work[i, 1], shrinkage, shrinkage * odds)
        loose_evidence += _beta_evidence(work[i, 0], work[i, 1], loose, loose * odds)
    tight = 1 / (1 + exp(min(loose_evidence - tight_evidence, 50.0)))
    occam = max(tight_evidence, loose_evidence)
    for i in range(states):
        exits, visits = work[i, 0], work[i, 0] + work[i, 1]
        leave = tight * (exits + shrinkage) / (visits + shrinkage * (1 + odds))
        leave += (1 - tight) * (exits + loose) / (visits + loose * (1 + odds))
        imagined = -1 / skip_odds
        for j in range(states):
            imagined += skip_odds ** (abs(i - j) - 1)
        occam += lgamma(imagined) - lgamma(imagined + exits)
        for j in range(states):
            count = counts[i, j, lane]
            if j == i:
                transition[i, j, lane] = 1 - leave
            else:
                extra = skip_odds ** (abs(i - j) - 1)
                transition[i, j, lane] = leave * (count + extra) / (exits + imagined)
                occam += lgamma(count + extra) - lgamma(extra)
            occam -= count * log(transition[i, j, lane])
    return occam


@kernel(_nrt=False)
def _beta_evidence(exits: float, stays: float, a: float, b: float) -> float:
    after = lgamma(a + exits) + lgamma(b + stays) - lgamma(a + b + exits + stays)
    return after - lgamma(a) - lgamma(b) + lgamma(a + b)
