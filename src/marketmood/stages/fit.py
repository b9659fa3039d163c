"""Fit one method to the train part of each replicate in a shard."""

from functools import partial

from marketmood.core.archive import Archive, Contents
from marketmood.core.failures import attempt
from marketmood.core.seeds import stream
from marketmood.regimes.method import Sample
from marketmood.regimes.model import Model, sample_for
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    method = job.load("target").parse(job.settings["options"])
    train = slice(job.settings["train_steps"])
    with Archive(job.inputs["runs"][0]) as runs:
        prices, states, count = runs["prices.npy"], runs["states.npy"], len(runs["levels.npy"])
        matrices = runs.get("transition.npy", [None] * len(prices))

    def sample(row: int) -> Sample:
        rng = stream(job.settings["seed"], job.replicates[row], "fit")
        return sample_for(method, prices[row, train], count, rng, states[row, train], matrices[row])

    rows = range(len(prices))
    # If fitting side by side fails, fitting one by one finds the replicates at fault.
    together = (
        attempt(lambda: method.fit_many(list(map(sample, rows)))) if method.overrides("fit_many") else ""
    )

    def model(row: int) -> Model:
        given = sample(row)
        fitted = method.fit(given) if isinstance(together, str) else together[row]
        return Model.from_fit(job.settings["method"], method, [given], fitted)

    contents: Contents = {}
    for row, replicate in enumerate(job.replicates):
        result = attempt(partial(model, row))
        if isinstance(result, str):
            contents[f"{replicate}/failure.json"] = result
        else:
            contents |= result.contents(f"{replicate}/")
    return contents
