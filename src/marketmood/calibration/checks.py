"""Whether the model could have made the series, and which parameters the series says anything about."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr

from marketmood.calibration.facts import FACTS
from marketmood.calibration.problem import Problem
from marketmood.core.arrays import Floats

DISTANCE = "distance"
DISTANCE_LABEL = "All summaries together (distance)"
# A series is outside if one fact's p value is below this, divided by the number of facts.
OUTSIDE_LEVEL = 0.01
STRAINED_LEVEL = 0.01
_TAIL = 0.05
# The most of its prior that a 90% interval may hold. The prior's own holds 0.9.
_IDENTIFIED, _WEAKLY_IDENTIFIED = 0.35, 0.65
_TRADE_OFF = 0.9


def check_table(observed: pd.Series, simulated: pd.DataFrame, summarised: bool) -> pd.DataFrame:
    """A row for each fact that the series and most runs give. With `summarised`, some facts were fitted."""
    rows = []
    for name, value in observed.dropna().items():
        if len(runs := simulated[name].dropna().to_numpy()) < max(len(simulated) / 2, 2):
            continue
        above, below = _tail_chance(value, runs), _tail_chance(-value, -runs)
        label, fitted = (DISTANCE_LABEL, True) if name == DISTANCE else FACTS[str(name)]
        p_value = above if name == DISTANCE else min(2 * above, 2 * below, 1.0)
        fitted = fitted and (summarised or name == DISTANCE)
        rows.append((name, label, fitted, value, *np.quantile(runs, [0.5, 0.025, 0.975]), p_value))
    table = pd.DataFrame(
        rows, columns=["fact", "label", "fitted", "observed", "median", "low", "high", "p_value"]
    )
    limits = [table["p_value"] < OUTSIDE_LEVEL / max(len(table), 1), table["p_value"] < STRAINED_LEVEL]
    return table.assign(verdict=np.select(limits, ["outside", "strained"], "inside"))


def _tail_chance(value: float, runs: Floats) -> float:
    """P(a run >= value). Past the last run, an exponential fitted to the top runs tells how far past."""
    if value <= runs.max():
        return float((np.sum(runs >= value) + 1) / (len(runs) + 1))
    low, centre, high = np.quantile(runs, [0.16, 0.5, 0.84])
    unit = 1.5 * (high - low) or 3 * runs.std() or 1e-9 * max(abs(value), 1e-9)
    # The arcsinh keeps a fact with heavy tails from raising false alarms.
    runs, value = np.arcsinh((runs - centre) / unit), np.arcsinh((value - centre) / unit)
    edge = np.quantile(runs, 1 - _TAIL)
    excess = max(np.mean(runs[runs >= edge] - edge), 0.3 * runs.std(), 1e-9)
    return float(min(_TAIL * np.exp((edge - value) / excess), 1 / (len(runs) + 1)))


def parameter_table(problem: Problem, scores: Floats) -> pd.DataFrame:
    """A row for each free parameter: its median and 90% interval, and how much of the prior that holds."""
    draws = pd.DataFrame(problem.values(scores))
    lowest, middle, highest = np.quantile(ndtr(scores), [0.05, 0.5, 0.95], axis=0)
    share = highest - lowest
    # Draws that pile up at an end of the prior would have gone further, given room.
    piled = np.minimum(middle, 1 - middle) < np.minimum(0.4 * share, 0.05) + 0.001
    return pd.DataFrame(
        {
            "parameter": problem.free,
            "prior": list(map(str, problem.parameters.priors.values())),
            **{
                name: draws.quantile(level).to_numpy()
                for name, level in (("median", 0.5), ("low", 0.05), ("high", 0.95))
            },
            "share_of_prior": share,
            "identified": np.select(
                [share < _IDENTIFIED, share < _WEAKLY_IDENTIFIED], ["yes", "weakly"], "no"
            ),
            "at_edge": piled,
        }
    )


def trade_offs(draws: pd.DataFrame) -> list[tuple[str, str, float]]:
    """Pairs that the series pins down only together, with their rank correlation."""
    ranks = draws.rank().corr()
    return [(a, b, float(ranks[a][b])) for a, b in combinations(draws, 2) if abs(ranks[a][b]) > _TRADE_OFF]


def share_interval(hits: int, runs: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval."""
    low = betaincinv(hits, runs - hits + 1, 0.025) if hits else 0.0
    return float(low), float(betaincinv(hits + 1, runs - hits, 0.975) if hits < runs else 1.0)
