"""From a study to its whole plan."""

from pathlib import Path

from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_JOBS
from marketmood.pipeline.folder import PROVENANCE, RESOLVED_CONFIG, WORK
from marketmood.pipeline.plan import Plan
from marketmood.pipeline.plan_figures import plan_presentation
from marketmood.pipeline.plan_prices import plan_price_experiments
from marketmood.pipeline.plan_sentiment import STAGES, plan_experiment
from marketmood.pipeline.task import Cost, Task
from marketmood.regimes.experiment import Experiment
from marketmood.study.config import Study


def plan_study(study: Study, folder: Path, environment: str | None = None) -> tuple[Plan, Task]:
    """The plan, and its last task, which gives the results their stable names."""
    plan = Plan(folder / WORK, environment)
    simulated = {name: one for name, one in study.experiments.items() if isinstance(one, Experiment)}
    real = {name: one for name, one in study.experiments.items() if name not in simulated}
    planned = {name: plan_experiment(plan, name, one, study) for name, one in simulated.items()}
    plan_presentation(plan, planned, study.seed)
    plan_price_experiments(plan, real, study)
    _plan_tables(plan, study)
    _plan_report(plan)

    config = study.model_dump(mode="json", exclude={"output"})
    record = plan.task("record", f"{STAGES}.record:run", {"config": config, "results": plan.published.copy()})
    for name in (RESOLVED_CONFIG, PROVENANCE):
        plan.publish(name, record.output(), name)

    # An experiment without methods still owes all of its runs.
    runs = sorted(
        {run for points in plan.simulations.values() for point in points for run in point["outputs"]}
    )
    used = sorted(plan.outputs_in_use().union(runs))
    if len(used) > MAX_JOBS:
        raise InputError(f"experiments: need {len(used):,} jobs, and the limit is {MAX_JOBS:,}")
    settings = {"files": plan.published, "used": used, "simulations": plan.simulations}
    needs = {"results": sorted({output for output, _ in plan.published.values()}), "runs": runs}
    return plan, plan.task("publish", f"{STAGES}.publish:run", settings, needs)


def _plan_tables(plan: Plan, study: Study) -> None:
    if not plan.tables:
        return
    fits = sum(
        e.replicates * len(e.methods) * len(e.points)
        for e in study.experiments.values()
        if isinstance(e, Experiment)
    )
    task = plan.task(
        "tables", f"{STAGES}.tables:run", {}, plan.tables, cost=Cost(1000 + fits / 100, 300 + fits / 1000)
    )
    for name in plan.tables:
        plan.publish(f"tables/{name}.csv", task.output(), f"{name}.csv")


def _plan_report(plan: Plan) -> None:
    sections = [{"stage": section.stage, "settings": section.settings} for section in plan.sections]
    needs = {
        f"{i}/{name}": outputs for i, one in enumerate(plan.sections) for name, outputs in one.needs.items()
    }
    stages = sorted({section.stage for section in plan.sections})
    task = plan.task("report", f"{STAGES}.report:run", {"sections": sections}, needs, code=stages)
    plan.publish("report.html", task.output(), "report.html")
