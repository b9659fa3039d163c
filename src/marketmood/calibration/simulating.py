"""Running one of the models that can be calibrated, at given values."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from marketmood.calibration.options import MAX_STEPS, Parameters
from marketmood.calibration.problem import Problem, simulator_of
from marketmood.calibration.simulator import completed
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream
from marketmood.market.failures import MarketFailure


def simulate_model(
    model: Any, values: Mapping[str, Any] | None = None, steps: int = 6_750, seed: int = 0, replicate: int = 0
) -> pd.DataFrame:
    """A run of a model that `calibrate` takes, with the column `price` or `value`, and its hidden paths.

    Omitted `values` are the model's defaults. The same `seed` and `replicate` give the workflow's run.
    """
    name, simulator = simulator_of(model)
    if isinstance(steps, bool) or not hasattr(steps, "__index__") or not 2 <= steps <= MAX_STEPS:
        raise InputError(f"steps should be a whole number from 2 to {MAX_STEPS:,}, not {steps!r}")
    given = Parameters.parse({"fixed": {**simulator.defaults, **(values or {})}})
    if (parameters := completed(given, simulator.priors, simulator.fixed)).priors:
        raise InputError(f"values: {name} has no default for {', '.join(parameters.priors)}")
    simulator.check(parameters.fixed)
    run = Problem(name, simulator, parameters).simulate(
        parameters.fixed, int(steps), stream(seed, replicate, "model")
    )
    if not run:
        raise MarketFailure(f"this run of {name} froze or exploded")
    return pd.DataFrame({"price" if simulator.prices else "value": run.series, **run.hidden}).rename_axis(
        "step"
    )
