"""The tasks of an experiment on a real price series."""

from marketmood.config.price_experiment import PriceExperiment
from marketmood.config.study import Study
from marketmood.pipeline.plan import Plan


def plan_price_experiments(plan: Plan, experiments: dict[str, PriceExperiment], study: Study) -> None:
    if experiments:
        raise NotImplementedError
