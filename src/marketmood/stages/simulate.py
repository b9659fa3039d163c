"""Simulate a shard of replicates."""

import numpy as np

from marketmood.core.archive import Contents
from marketmood.market.options import Scenario
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    space = StateSpace.of(Scenario.parse(job.settings["scenario"]))
    rows: dict[str, list[np.ndarray]] = {}
    contents: Contents = {"replicates.npy": np.array(job.replicates), "levels.npy": space.levels}
    for replicate in job.replicates:
        market = simulate_replicate(space, job.settings["seed"], replicate)
        arrays: dict[str, np.ndarray | None] = {
            "prices": market.prices,
            "volume": market.volume,
            "states": market.states.astype(np.int8),
            "transition": market.transition,
        }
        for name, values in arrays.items():
            if values is not None:
                rows.setdefault(name, []).append(values)
        if replicate == 0:
            contents["first_equilibrium.npy"] = market.equilibrium
    if (guess := space.guess()) is not None:
        contents["guess.npy"] = guess
    return contents | {f"{name}.npy": np.stack(values) for name, values in rows.items()}
