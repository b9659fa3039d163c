"""The tasks of an experiment on simulated markets."""

from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.registry import Choice
from marketmood.pipeline.plan import Plan
from marketmood.pipeline.task import SAME_SHARD, Cost, Task
from marketmood.regimes.experiment import Experiment
from marketmood.study.config import Study

STAGES = "marketmood.stages"
RULES = {"hmm": ("baum_welch", "viterbi"), "neural": ("rnn_train", "rnn_test"), "other": ("fit", "decode")}
TABLES = ("scores", "fits", "transitions", "leaderboard", "differences", "matrix_errors")


class Planned(NamedTuple):
    """An experiment's outputs, for the figures and reports that are built on them."""

    experiment: Experiment
    summary: str | None  # None without methods
    runs: list[str]  # of the first grid point
    first_paths: dict[str, str]  # by method, the output that holds the first replicate's decoded path


def plan_experiment(plan: Plan, name: str, experiment: Experiment, study: Study) -> Planned:
    scored: dict[str, list[str]] = {}
    parts: list[dict[str, Any]] = []
    simulations = plan.simulations.setdefault(name, [])
    for cells, point in experiment.points:
        simulate = _simulate(plan, point, study.seed)
        shards = plan.shards(simulate, point.replicates, study.shard_size_for(point))
        runs = [simulate.output(shard) for shard in shards]
        simulations.append({"grid": cells, "replicates": point.replicates, "outputs": runs})
        for method, choice in point.methods.items():
            decode = _fit_and_decode(plan, simulate, point, method, choice, study.seed)
            scored[str(len(parts))] = [decode.output(shard) for shard in shards]
            parts.append({"grid": cells, "method": method, "role": choice.listing.role})

    summary = None
    if parts:
        settings = {
            "experiment": name,
            "replicates": experiment.replicates,
            "seed": study.seed,
            "parts": parts,
        }
        entries = sum(p.replicates * len(p.methods) * (p.states**2 + 5) for _, p in experiment.points)
        cost = Cost(1000 + entries / 2000, 300 + entries / 2000)
        summary = plan.task(
            "aggregate", f"{STAGES}.aggregate:run", settings, scored, label=name, cost=cost
        ).output()
        for table in TABLES:
            plan.table(table, summary)
    first_paths = {method: scored[str(i)][0] for i, method in enumerate(experiment.methods)}
    return Planned(experiment, summary, simulations[0]["outputs"], first_paths)


def _simulate(plan: Plan, point: Experiment, seed: int) -> Task:
    market = point.market
    cost = Cost(
        600 + market.agents / 1e4 + market.steps * len(market.groups) / 1e4,
        120,
        market.steps / 1e4,
        market.steps * (market.agents + 100) / 5e6,
    )
    settings = {"scenario": point.scenario, "seed": seed}
    return plan.task("simulate", f"{STAGES}.simulate:run", settings, cost=cost)


def _fit_and_decode(
    plan: Plan, simulate: Task, point: Experiment, name: str, choice: Choice, seed: int
) -> Task:
    listing = choice.listing
    settings = {
        "method": name,
        "target": choice.dump().get("class", listing.target),
        "options": choice.options.model_dump(mode="json"),
        "train_steps": point.train_steps,
        "seed": seed,
    }
    files = {"target": Path(choice.dump()["file"])} if "file" in choice.dump() else {}
    steps = point.market.steps
    cost = Cost(1500 + steps * point.states / 2000, 300, steps / 1000, steps * point.states / 1000)
    needs = {"runs": simulate.output(SAME_SHARD)}
    for rule, stage in zip(RULES[listing.family], ("fit", "decode"), strict=True):
        task = plan.task(
            rule,
            f"{STAGES}.{stage}:run",
            settings,
            needs,
            label=name,
            code=[listing.target],
            files=files,
            cost=cost,
        )
        needs = needs | {"models": task.output(SAME_SHARD)}
    return task
