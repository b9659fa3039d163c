"""The stylised facts of a real series, of the herding process and of the sentiment market."""

from collections.abc import Iterable

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.arrays import Floats, percent_returns
from marketmood.market.options import Scenario
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace
from marketmood.returns.herding.simulation import simulate_process
from marketmood.returns.particles.options import HerdingProcess
from marketmood.returns.stylised_facts import fact_table
from marketmood.stages.job import Job
from marketmood.stages.keyed import keyed


def observed(job: Job) -> Contents:
    prices = job.read("prices", "prices.parquet")["price"].to_numpy()
    return _table(job, "observed", [percent_returns(prices)])


def herding(job: Job) -> Contents:
    return _herding(job, HerdingProcess.parse(job.settings["process"]))


def fitted_herding(job: Job) -> Contents:
    with Archive(job.inputs["fit"][0]) as archive:
        fit = archive.get("fit.json")
    if fit is None:  # The report says why the fit failed.
        return keyed({"stylised_facts": pd.DataFrame(columns=["source", "fact"])}, job.settings["keys"])
    parameters = dict(fit["parameters"])
    # Only the product of lambda and D is fitted, and unlike a user's process the fit may clip p and q.
    process = HerdingProcess.model_construct(
        agents=fit["options"]["agents"], degree=1.0, influence=parameters.pop("herding"), **parameters
    )
    return _herding(job, process)


def sentiment(job: Job) -> Contents:
    space, seed = StateSpace.of(Scenario.parse(job.settings["scenario"])), job.settings["seed"]
    runs = (simulate_replicate(space, seed, replicate) for replicate in range(job.settings["replicates"]))
    return _table(job, "sentiment market", (percent_returns(run.prices) for run in runs))


def _herding(job: Job, process: HerdingProcess) -> Contents:
    steps, seed, replicates = (job.settings[key] for key in ("steps", "seed", "replicates"))
    runs = (simulate_process(process, steps, seed, replicate) for replicate in range(replicates))
    return _table(job, "herding process", (run.returns for run in runs))


def _table(job: Job, source: str, runs: Iterable[Floats]) -> Contents:
    return keyed({"stylised_facts": fact_table(runs)}, job.settings["keys"] | {"source": source})
