"""The holders' network of Holloway's section 3, which gives the herding model its N and D.

Insiders are dropped, each pair's count is divided by the largest that is left, and edges lighter than the
threshold are discarded. N is the number of holders, connected or not, and D = 2 * edges / N.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.text import read_text
from marketmood.market.holders.co_mentions import count_co_mentions
from marketmood.market.holders.files import read_counts, read_holders
from marketmood.market.holders.names import Holder


@dataclass(frozen=True)
class HolderNetwork:
    nodes: pd.DataFrame  # holder, degree, co_mentions
    edges: pd.DataFrame  # holder, other, count, weight, kept: every pair that was ever mentioned together
    insiders: int
    threshold: float

    @property
    def agents(self) -> int:
        return len(self.nodes)

    @property
    def degree(self) -> float:
        return float(self.nodes["degree"].mean())

    def summary(self) -> pd.DataFrame:
        row = {
            "agents": self.agents,
            "degree": self.degree,
            "edges": int(self.edges["kept"].sum()),
            "threshold": self.threshold,
            "insiders_dropped": self.insiders,
            "never_co_mentioned": int((self.nodes["co_mentions"] == 0).sum()),
        }
        return pd.DataFrame([row])


def load_network(holder_list: Path, mentions: Path | Sequence[Path], threshold: float) -> HolderNetwork:
    """`mentions` is a table of counts, or the documents to count co-mentions in."""
    holders = read_holders(holder_list)
    if isinstance(mentions, Path):
        return estimate_network(holders, read_counts(mentions, holders), threshold)
    return estimate_network(holders, count_co_mentions(holders, map(read_text, mentions)), threshold)


def estimate_network(holders: Sequence[Holder], counts: Floats, threshold: float) -> HolderNetwork:
    """`counts` is symmetric, in the order of `holders`. Its diagonal is ignored."""
    outsiders = [position for position, holder in enumerate(holders) if not holder.insider]
    if len(outsiders) < 2:
        raise InputError(f"a network needs two holders who are not insiders; the list has {len(outsiders)}")
    names = np.array([holders[position].name for position in outsiders], dtype=object)
    pairs = counts[np.ix_(outsiders, outsiders)].astype(np.float64)
    np.fill_diagonal(pairs, 0)
    if not pairs.any():
        raise InputError(
            "no two holders, insiders apart, are mentioned together; "
            "check the names, and add an aliases column for other spellings"
        )
    weights = pairs / pairs.max()
    kept = (weights >= threshold) & (pairs > 0)
    rows, columns = np.nonzero(np.triu(pairs))
    nodes = {"holder": names, "degree": kept.sum(axis=1), "co_mentions": pairs.sum(axis=1)}
    edges = {
        "holder": names[rows],
        "other": names[columns],
        "count": pairs[rows, columns],
        "weight": weights[rows, columns],
        "kept": kept[rows, columns],
    }
    return HolderNetwork(pd.DataFrame(nodes), pd.DataFrame(edges), len(holders) - len(outsiders), threshold)
