"""The herding paper's table 1: each model's test log-likelihood, with its spread over seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.returns.particles.options import PaperArchOptions
from marketmood.returns.scoring.significance import holm, paired_test

SPREAD = ["seeds", "log_likelihood", "sd", "lowest", "highest"]


def likelihood_table(
    seeds: pd.DataFrame, densities: Mapping[str, Floats], models: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """One row per model, best first.

    `seeds` has a `log_likelihood` per `model` and seed, and `densities` each step's log density, averaged
    over those seeds. A herding filter is tested against the paper's ARCH with the same options, if it ran.
    """
    rows = []
    for model, steps in densities.items():
        options = models[model]
        totals = seeds.loc[seeds["model"] == model, "log_likelihood"].dropna()
        rival = next((name for name in densities if _is_baseline_of(models[name], options)), None)
        test = paired_test(steps - densities[rival]) if rival else None
        spread = len(totals), totals.mean(), totals.std(), totals.min(), totals.max()
        rows.append(
            {
                "model": model,
                "use": options.get("use", ""),
                "walk_variance": options.get("walk_variance", np.nan),
                "constraint": options.get("constraint", ""),
                "steps": len(steps),
                **dict(zip(SPREAD, spread, strict=True)),
                "log_density": steps.mean(),
                "paper_baseline": rival or "",
                "gain": test.gain if test else np.nan,
                "p_value": test.p_value if test else np.nan,
            }
        )
    if not rows:
        return pd.DataFrame(columns=["model", *SPREAD])
    table = pd.DataFrame(rows)
    tested = table["p_value"].dropna()
    table["adjusted_p_value"] = pd.Series(holm(tested.to_numpy()), tested.index)
    return table.sort_values("log_likelihood", ascending=False, kind="stable", ignore_index=True)


def _is_baseline_of(candidate: Mapping[str, Any], options: Mapping[str, Any]) -> bool:
    same = all(candidate.get(key) == options.get(key) for key in PaperArchOptions.model_fields)
    return candidate.get("use") == "paper_arch" != options.get("use") and same
