"""Fitting one method to the train part of each run in a shard."""

from functools import partial
from pathlib import Path

from marketmood.core.archive import Archive, Contents
from marketmood.core.failures import attempt
from marketmood.core.seeds import stream
from marketmood.market.shards import Shard
from marketmood.regimes.method import Method, Sample
from marketmood.regimes.model import Model, sample_for
from marketmood.regimes.model_file import with_shared_arrays


def fit(
    runs: Path,
    method: Method,
    name: str,
    train_steps: int,
    seed: int,
    replicates: range,
    weights: Path | None = None,
) -> Contents:
    """Gives each replicate's model, or why it has none. `weights` are those of a pretraining experiment."""
    # The model records the method as it was configured, and no path inside the output folder.
    fitter = method.model_copy(update={"weights": weights}) if weights else method

    def sample(replicate: int) -> Sample:
        run, train, rng = shard.run(replicate), slice(train_steps), stream(seed, replicate, "fit")
        assert run.pooled_volatility is not None
        truth = run.states[train], run.transition, run.pooled_volatility
        return sample_for(method, run.observations[train], len(run.levels), rng, *truth)

    def model(replicate: int) -> Model:
        given = sample(replicate)
        fitted = fitter.fit(given) if isinstance(together, str) else together[replicates.index(replicate)]
        return Model.from_fit(name, method, [given], fitted)

    contents: Contents = {}
    with Archive(runs) as archive:
        shard = Shard(archive)
        # If fitting side by side fails, fitting one by one finds the replicates at fault.
        side_by_side = method.overrides("fit_many")
        together = attempt(lambda: fitter.fit_many(list(map(sample, replicates)))) if side_by_side else ""
        for replicate in replicates:
            result = attempt(partial(lambda one: model(one).contents(f"{one}/"), replicate))
            contents |= {f"{replicate}/failure.json": result} if isinstance(result, str) else result
    return with_shared_arrays(contents)
