"""Estimate a holder network."""

from marketmood.core.archive import Contents
from marketmood.market.holders.network import load_network
from marketmood.stages.job import Job
from marketmood.stages.keyed import keyed

_TABLES = ("network", "network_nodes", "network_edges")


def run(job: Job) -> Contents:
    documents = [path for name, path in job.files.items() if name.startswith("document ")]
    found = load_network(
        job.files["holders"], job.files.get("counts") or documents, job.settings["threshold"]
    )
    tables = dict(zip(_TABLES, (found.summary(), found.nodes, found.edges), strict=True))
    return keyed(tables, {}) | {"network.json": {"agents": found.agents, "degree": found.degree}}


def tables(job: Job) -> Contents:
    """Apart from the estimate, so that the models which use it do not depend on the experiment's name."""
    return keyed({name: job.read("network", f"{name}.parquet") for name in _TABLES}, job.settings)
