"""Apply a shard's fitted models to the whole of each run, and score them."""

from functools import partial

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.arrays import Floats
from marketmood.core.failures import attempt
from marketmood.regimes.method import Method
from marketmood.regimes.model import Model
from marketmood.regimes.scoring.replicate import Estimate, Truth, modes_of, score_replicate
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    kind = job.load("target")
    modes = modes_of(kind.parse(job.settings["options"]))
    with Archive(job.inputs["runs"][0]) as runs:
        prices, states, guess = runs["prices.npy"], runs["states.npy"], runs.get("guess.npy")
        matrices = runs.get("transition.npy", [None] * len(prices))

    contents: Contents = {}
    tables: dict[str, list[dict[str, object]]] = {}
    with Archive(job.inputs["models"][0]) as models:
        for row, replicate in enumerate(job.replicates):
            failure = models.get(f"{replicate}/failure.json")
            estimate = failure or attempt(
                partial(_estimate, models, kind, replicate, prices[row], bool(job.files))
            )
            truth = Truth(states[row], matrices[row], guess, job.settings["train_steps"])
            for name, rows in score_replicate(estimate, truth, modes).items():
                tables.setdefault(name, []).extend({"replicate": replicate, **one} for one in rows)
            if replicate == 0 and isinstance(estimate, Estimate):
                contents["first_path.npy"] = estimate.paths[modes[-1]]
                contents["first_mode.json"] = modes[-1]
    return contents | {f"{name}.parquet": pd.DataFrame(rows) for name, rows in tables.items() if rows}


def _estimate(models: Archive, kind: type[Method], replicate: int, prices: Floats, users: bool) -> Estimate:
    estimate = Estimate.of(Model.from_contents(models, kind, f"{replicate}/"), prices)
    if users:  # The tests hold the built-in methods to this.
        estimate.check_causal(prices)
    return estimate
