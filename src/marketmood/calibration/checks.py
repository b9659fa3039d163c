"""Whether the model could have made the series, and which parameters the series says anything about."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr

from marketmood.calibration.facts import FACTS, Fact
from marketmood.calibration.problem import Problem
from marketmood.core.arrays import Floats

DISTANCE, TOGETHER = "distance", "together"
_OVERALL = {
    DISTANCE: Fact("Distance of all summaries", True),
    TOGETHER: Fact("Surprise of all facts together", False),
}
# A series is outside if one fact's p value is below this over the number of facts,
# or if that of all facts together is below half of it.
OUTSIDE_LEVEL = 0.01
STRAINED_LEVEL = 0.01
_TAIL = 0.05
# The most of its prior that a 90% interval may hold. The prior's own holds 0.9.
_IDENTIFIED, _WEAKLY_IDENTIFIED = 0.35, 0.65
_TRADE_OFF = 0.9


def check_table(observed: pd.Series, simulated: pd.DataFrame, summarised: bool) -> pd.DataFrame:
    """A row for each fact that the series and most runs give. With `summarised`, some facts were fitted."""
    known = observed.notna() & (simulated.count() >= max(len(simulated) / 2, 2))
    facts = pd.concat([observed.to_frame().T, simulated], ignore_index=True).loc[:, known]
    if known.any():
        # Fisher's sum over ranks. The runs give its law, however the facts are correlated.
        shares = facts.rank() / (facts.count() + 1)
        facts[TOGETHER] = -np.log(2 * np.minimum(shares, 1 - shares)).mean(axis=1)
    rows = []
    for name, column in facts.items():
        value, runs = column.iloc[0], column.iloc[1:].dropna().to_numpy()
        above, below = _tail_chance(value, runs), _tail_chance(-value, -runs)
        p_value = above if name in _OVERALL else min(2 * above, 2 * below, 1.0)
        label, fitted = (_OVERALL | FACTS)[str(name)]
        level = OUTSIDE_LEVEL / (2 if name == TOGETHER else known.sum())
        verdict = "outside" if p_value < level else "strained" if p_value < STRAINED_LEVEL else "inside"
        spread = np.quantile(runs, [0.5, 0.025, 0.975])
        rows.append(
            (name, label, fitted and (summarised or name == DISTANCE), value, *spread, p_value, verdict)
        )
    return pd.DataFrame(
        rows, columns=["fact", "label", "fitted", "observed", "median", "low", "high", "p_value", "verdict"]
    )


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
