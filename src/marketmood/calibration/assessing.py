"""From a sampler's draws to a `Posterior`: the checks, the hidden paths, and the calibrated market."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from marketmood.calibration.catalog import SIMULATORS
from marketmood.calibration.checks import DISTANCE, check_table, parameter_table
from marketmood.calibration.facts import FACTS, facts_of
from marketmood.calibration.hidden import Paths, drawn_paths, learned_paths
from marketmood.calibration.matching import matched_point
from marketmood.calibration.posterior import Posterior
from marketmood.calibration.predictive import Replica, fact_rows, path_steps, replicas
from marketmood.calibration.problem import Problem
from marketmood.calibration.routes import Sampled
from marketmood.calibration.series import Observed
from marketmood.calibration.simulator import Values
from marketmood.calibration.summaries import path_of
from marketmood.core.arrays import Floats
from marketmood.returns.nine_moments import MOMENTS, inside, moment_intervals

LEAST_FOR_MOMENTS = 500
_LEAST_RUNS = 20
_EXAMPLE_PATHS = 3


def assess(
    problem: Problem,
    observed: Observed,
    sampled: Sampled,
    checks: int,
    seed: int,
    progress: Callable[[str, float], None],
) -> Posterior:
    model, series = problem.model, observed.series.to_numpy()
    path, steps = path_of(series, model.prices), len(series)
    scores = np.resize(sampled.scores, (checks, len(problem.free)))
    exact = model.defines("hidden_path")
    found = replicas(
        problem, scores, steps, (seed, "checks"), partial(progress, "Checking"), sampled.distance, not exact
    )
    runs = [replica for replica in found if replica]

    names = [*FACTS, DISTANCE]
    facts = pd.Series([*facts_of(path), sampled.distance(series) if sampled.distance else np.nan], names)
    simulated = pd.DataFrame([[*run.facts, run.distance] for run in runs], columns=names, dtype=float)
    by_summaries = sampled.sampler["route"] == "simulation"

    point, moments = sampled.mode, pd.DataFrame()
    coverage: dict[str, float] = {}
    if model.prices and steps >= LEAST_FOR_MOMENTS:
        intervals = moment_intervals(np.diff(path))
        if np.isfinite(intervals).all():
            if by_summaries:
                point = matched_point(
                    problem, scores, point, intervals, steps, seed, partial(progress, "Matching moments")
                )
            at_point = replicas(
                problem,
                np.tile(point, (checks, 1)),
                steps,
                (seed, "coverage"),
                partial(progress, "Counting coverage"),
            )
            moments, coverage = _coverage(facts, intervals, {"values": at_point, "posterior": found})

    examples = [run.examples for run in runs if run.examples]
    hidden = drawn_paths(problem, sampled.scores, series, seed) if exact else {}
    hidden = learned_paths(examples, path) if len(examples) >= _LEAST_RUNS else hidden
    values = problem.rows(point[None])[0]
    return Posterior(
        model=problem.name,
        prices=model.prices,
        series=observed.series.to_frame("value"),
        priors=problem.parameters.model_dump(mode="json")["priors"],
        draws=pd.DataFrame(problem.values(sampled.scores)),
        parameters=parameter_table(problem, sampled.scores),
        values=values,
        config={"seed": seed, "experiments": {"calibrated": _experiment(problem, values, series)}},
        sampler=sampled.sampler,
        checks=check_table(facts, simulated, by_summaries and not model.defines("summaries")),
        moments=moments,
        coverage=coverage,
        hidden=_hidden_table(hidden, observed.series.index),
        paths=_path_table(runs, path, observed.series.index),
        failed_share=1 - len(runs) / len(found),
        notes=observed.notes,
    )


def _coverage(
    facts: pd.Series, intervals: Floats, runs: dict[str, list[Replica | None]]
) -> tuple[pd.DataFrame, dict[str, float]]:
    """A run that failed counts as a miss."""
    hits = {name: inside(fact_rows(found, len(MOMENTS)), intervals) for name, found in runs.items()}
    table = pd.DataFrame(
        {
            "moment": MOMENTS,
            "observed": facts[list(MOMENTS)].to_numpy(),
            "low": intervals[:, 0],
            "high": intervals[:, 1],
            **{f"coverage_{name}": hit.mean(axis=0) for name, hit in hits.items()},
        }
    )
    joint = {name: float(hit.all(axis=1).mean()) for name, hit in hits.items()}
    return table, joint | {"runs": len(hits["values"])}


def _hidden_table(paths: Paths, index: pd.Index) -> pd.DataFrame:
    ends = ("", "_low", "_high")
    return pd.DataFrame(
        {f"{name}{end}": row for name in paths for end, row in zip(ends, paths[name], strict=True)}, index
    )


def _path_table(runs: list[Replica], path: Floats, index: pd.Index) -> pd.DataFrame:
    shown = path_steps(len(path))
    columns = {"observed": path[shown]}
    if runs:
        paths = np.array([run.path for run in runs])
        columns |= {f"q{level:g}": np.percentile(paths, level, axis=0) for level in (2.5, 25, 75, 97.5)}
        columns |= {f"run{number}": one for number, one in enumerate(paths[:_EXAMPLE_PATHS], 1)}
    return pd.DataFrame(columns, index[shown])


def _experiment(problem: Problem, values: Values, series: Floats) -> dict[str, Any]:
    if own := problem.model.experiment(values, series):
        return {"replicates": 20} | own
    kind = type(problem.model)
    built_in = [
        name for name, one in SIMULATORS.items() if one.target == f"{kind.__module__}:{kind.__name__}"
    ]
    users = {"file": problem.users_file, "class": kind.__name__, **problem.model.model_dump(mode="json")}
    return {
        "replicates": 20,
        "simulator": built_in[0] if built_in else users,
        "steps": len(series),
        "values": values,
    }
