"""The tasks of experiments on real price series.

A series' name and place reach only the tasks that score and present it, so a moved file refits nothing.
"""

from dataclasses import dataclass

from marketmood.pipeline.plan import Plan
from marketmood.pipeline.plan_herding import plan_facts, plan_network, plan_paper_figures
from marketmood.pipeline.plan_sentiment import STAGES
from marketmood.pipeline.task import Cost
from marketmood.prices.sources import Dataset, File
from marketmood.returns.experiment import ModelChoice, PriceExperiment
from marketmood.study.config import STEPS_PER_SHARD, Study

SECTIONS = f"{STAGES}.price_sections"
RECORD_TABLES = ("scores", "comparisons", "calibration", "coverage", "directions", "fits")
REGIME_TABLES = ("regimes", "transitions", "current", "history", "hindsight", "refits", "candidates")
MOST_SERIES_IN_FULL = 4  # with more, report.html lists them, and leaves the detail to their own pages
_DATASET_ROWS = 5_000
_BYTES_PER_ROW = 30


@dataclass(frozen=True)
class _Series:
    experiment: str
    source: Dataset | File
    prices: str  # the output that holds them
    rows: int  # a guess, for the scheduler

    @property
    def keys(self) -> dict[str, str]:
        return {"experiment": self.experiment, "series": self.source.name}

    @property
    def folder(self) -> str:
        return f"prices/{self.experiment}/{self.source.name}"

    @property
    def headings(self) -> dict[str, str]:
        return {"title": self.source.title, "folder": self.folder}

    def cost(self, weight: float = 1) -> Cost:
        return Cost(1200 + weight * self.rows / 1000, 600 + weight * self.rows / 1000)


def plan_price_experiments(plan: Plan, experiments: dict[str, PriceExperiment], study: Study) -> None:
    for name, experiment in experiments.items():
        network, network_figure = plan_network(plan, name, experiment.network)
        forecasts, regimes, facts_from = [], [], {}
        for source in experiment.prices:
            series = _read(plan, name, source)
            runs = {
                model: _forecast(plan, series, experiment, model, choice, network, study)
                for model, choice in experiment.models.items()
            }
            facts_from[source.name] = {"prices": [series.prices], "fit": runs.get("herding", [])}
            if runs:
                forecasts.append(_present_forecasts(plan, series, experiment, runs))
            if experiment.regimes:
                regimes.append(_regimes(plan, series, experiment.regimes.model_dump()))
        needs = {
            "forecasts": forecasts,
            "regimes": regimes,
            "facts": plan_facts(plan, name, experiment.stylised_facts, facts_from, study.seed),
            "network": network,
            "network_figure": network_figure,
        }
        settings = {
            "experiment": name,
            "in_full": len(experiment.prices) <= MOST_SERIES_IN_FULL,
            "network_applied": any(map(experiment.network_keys, experiment.models.values())),
        }
        plan.section(f"{SECTIONS}:experiment", settings, needs)


def _read(plan: Plan, experiment: str, source: Dataset | File) -> _Series:
    if isinstance(source, Dataset):
        task = plan.task("read_prices", f"{STAGES}.price_dataset:run", {"dataset": source.dataset})
        return _Series(experiment, source, task.output(), _DATASET_ROWS)
    size = source.file.stat().st_size
    settings, cost = source.model_dump(exclude={"file", "name"}), Cost(1000 + size / 1e5, 300 + size / 1e6)
    task = plan.task(
        "read_prices", f"{STAGES}.price_file:run", settings, files={"prices": source.file}, cost=cost
    )
    return _Series(experiment, source, task.output(), size // _BYTES_PER_ROW + 1)


def _forecast(
    plan: Plan,
    series: _Series,
    experiment: PriceExperiment,
    name: str,
    choice: ModelChoice,
    network: list[str],
    study: Study,
) -> list[str]:
    from_network = experiment.network_keys(choice)
    settings = {
        "model": choice.use,
        "options": experiment.options_of(choice),
        "from_network": from_network,
        "train": experiment.train,
        "seed": study.seed,
        "horizons": experiment.horizons,
        "density_steps": experiment.density_steps if choice.is_particle_filter else (),
    }
    needs = {"prices": [series.prices], "network": network if from_network else []}
    stage, code = f"{STAGES}.forecast:run", [choice.listing.target]
    if not choice.is_particle_filter:
        return [
            plan.task("forecast", stage, settings, needs, label=name, code=code, cost=series.cost()).output()
        ]
    particles = choice.options.model_dump()["particles"]
    cost = series.cost()._replace(
        megabytes_each=series.rows / 1e5, seconds_each=series.rows * particles / 2e6
    )
    task = plan.task("particle_filter", stage, settings, needs, label=name, code=code, cost=cost)
    size = max(1, min(study.shard_size, STEPS_PER_SHARD // series.rows))
    return [task.output(shard) for shard in plan.shards(task, experiment.replicates, size)]


def _present_forecasts(
    plan: Plan, series: _Series, experiment: PriceExperiment, runs: dict[str, list[str]]
) -> str:
    models = {name: {"use": one.use, **experiment.options_of(one)} for name, one in experiment.models.items()}
    compared = sorted(set(experiment.compare or models))
    settings = {
        "keys": series.keys,
        "models": models,
        "compare": compared,
        "replicates": experiment.replicates,
    }
    needs = {"prices": [series.prices]} | {f"models/{name}": outputs for name, outputs in runs.items()}
    label, cost = series.source.name, series.cost(1 + len(runs) / 4)
    scores = plan.task(
        "score_forecasts", f"{STAGES}.forecast_scores:run", settings, needs, label=label, cost=cost
    )
    for table in (*(f"forecast_{name}" for name in RECORD_TABLES), "log_likelihood", "log_likelihood_seeds"):
        plan.table(table, scores.output())
    if experiment.horizons:
        plan.table("forecast_risk", scores.output())
        plan.table("forecast_quantiles", scores.output())

    name = f"{series.experiment}_{series.source.name}"
    figures = plan_paper_figures(plan, name, series.source.title, experiment, series.prices, scores.output())
    needs = {"prices": [series.prices], "scores": [scores.output()], "figures": figures}
    stage = f"{STAGES}.forecast_page:run"
    page = plan.task("price_page", stage, series.headings, needs, label=label, cost=cost).output()
    for file in ("forecast.html", "held_out.csv", "buyers.csv"):
        plan.publish(f"{series.folder}/{file}", page, file)
    return page


def _regimes(plan: Plan, series: _Series, options: dict[str, object]) -> str:
    label, cost, needs = series.source.name, series.cost(2), {"prices": series.prices}
    settings = {"keys": series.keys, **options}
    found = plan.task("regimes", f"{STAGES}.regimes:run", settings, needs, label=label, cost=cost).output()
    plan.table("regimes", found)
    plan.table("regimes_current", found)
    stage, needs = f"{STAGES}.regimes_page:run", needs | {"regimes": found}
    page = plan.task("price_page", stage, series.headings, needs, label=label, cost=cost).output()
    for file in ("regimes.html", "model.zip", *(f"{table}.csv" for table in REGIME_TABLES)):
        plan.publish(f"{series.folder}/{file}", page, file)
    return page
