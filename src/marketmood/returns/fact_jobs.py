"""The stylised facts of a real series, of the herding process and of the sentiment market."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from marketmood.core.archive import Contents, read_member
from marketmood.core.arrays import Floats, percent_returns
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace
from marketmood.prices.stored import screened
from marketmood.returns.experiment import StylisedFacts
from marketmood.returns.herding.simulation import simulate_process
from marketmood.returns.particles.options import HerdingProcess
from marketmood.returns.stylised_facts import fact_table


def stylised_facts(
    options: StylisedFacts, fitted: bool, seed: int, prices: Path | None = None, fit: Path | None = None
) -> Contents:
    """Of a series, or without `prices` of the simulators. `fitted` gives each series a herding process."""
    replicates, runs = range(options.replicates), dict[str, Iterable[Floats]]()
    if prices:
        repaired = screened(prices).hindsight()
        runs["observed"] = [percent_returns(repaired.prices)[repaired.kept[1:]]]
    process = _fitted_process(fit) if fit else None
    if not (prices or fitted):
        process = options.herding or HerdingProcess()
    if process:
        steps = options.market.steps
        runs["herding process"] = (simulate_process(process, steps, seed, one).returns for one in replicates)
    if not prices:
        space = StateSpace.of(options)
        runs["sentiment market"] = (
            percent_returns(simulate_replicate(space, seed, one).prices) for one in replicates
        )
    tables = {source: fact_table(returns) for source, returns in runs.items()}
    return {"stylised_facts.parquet": pd.concat(tables, names=["source"]).reset_index("source")}


def _fitted_process(path: Path) -> HerdingProcess | None:
    fit = read_member(path, "0/outcome.json")
    if fit["status"] == "failed":  # The report says why.
        return None
    parameters = dict(fit["parameters"])
    # Only the product of lambda and D is fitted, and unlike a user's process the fit may clip p and q.
    return HerdingProcess.model_construct(
        agents=fit["options"]["agents"], degree=1.0, influence=parameters.pop("herding"), **parameters
    )
