"""Estimating the holder network of a price experiment."""

from pathlib import Path

from marketmood.core.archive import Contents
from marketmood.market.holders.network import load_network


def network(holders: Path, mentions: Path | list[Path], threshold: float) -> Contents:
    found = load_network(holders, mentions, threshold)
    return {
        "network.parquet": found.summary(),
        "network_nodes.parquet": found.nodes,
        "network_edges.parquet": found.edges,
        "network.json": {"agents": found.agents, "degree": found.degree},
    }
