"""A shard of runs in an archive: each member stacks one array of all its runs."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from marketmood.core.archive import Contents
from marketmood.core.arrays import Floats
from marketmood.market.failures import MarketFailure
from marketmood.market.options import Scenario
from marketmood.market.run import Record
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace

_TRUTHS = ("true_prices", "transition", "continuous_truth", "pooled_volatility")


def simulate_shard(scenario: Scenario, seed: int, replicates: Iterable[int]) -> Contents:
    """A replicate whose market fails has its message stored, and no rows."""
    space = StateSpace.of(scenario)
    contents: Contents = {"levels.npy": space.levels}
    rows: dict[str, list[np.ndarray]] = {}
    finished, failures = [], {}
    for replicate in replicates:
        try:
            run = simulate_replicate(space, seed, replicate)
        except MarketFailure as failure:
            failures[str(replicate)] = str(failure)
            continue
        finished.append(replicate)
        for name, values in _arrays(run).items():
            rows.setdefault(name, []).append(values)
        contents["columns.json"] = list(run.columns)
        if replicate == 0:
            contents["first_equilibrium.npy"] = run.equilibrium
    if (guess := space.guess()) is not None:
        contents["guess.npy"] = guess
    contents |= {"replicates.npy": np.array(finished, np.int64), "failures.json": failures}
    return contents | {f"{name}.npy": _narrowed(np.stack(values)) for name, values in rows.items()}


def _arrays(run: Record) -> dict[str, np.ndarray]:
    truths = {name: values for name in _TRUTHS if (values := getattr(run, name)) is not None}
    if run.true_prices is run.prices:
        del truths["true_prices"]
    truths["pooled_volatility"] = truths["pooled_volatility"].astype(np.float32)
    return {"prices": run.prices, **run.columns, "states": run.states, **truths}


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers in the smallest signed type that holds them."""
    if values.dtype.kind != "i":
        return values
    return values.astype(np.min_scalar_type(-int(np.abs(values).max()) - 1))


class Shard:
    """Reads runs back from an open archive, each member once."""

    def __init__(self, archive: Mapping[str, Any]) -> None:
        self._member: Any = cache(archive.get)
        self._rows = {int(replicate): row for row, replicate in enumerate(archive["replicates.npy"])}
        self.failures: dict[int, str] = {int(r): why for r, why in archive.get("failures.json", {}).items()}
        self.replicates = sorted([*self._rows, *self.failures])

    @property
    def guess(self) -> Floats | None:
        """The matrix that one would guess without data."""
        return self._member("guess.npy")

    @property
    def first_equilibrium(self) -> Floats | None:
        """(T,) of replicate 0, if this shard holds it."""
        return self._member("first_equilibrium.npy")

    def run(self, replicate: int) -> Record:
        """Raises `MarketFailure` for a replicate in `failures`."""
        if replicate in self.failures:
            raise MarketFailure(self.failures[replicate])

        def row(name: str) -> Any:
            if (stacked := self._member(f"{name}.npy")) is None:
                return None
            return stacked[self._rows[replicate]].astype(np.int64 if stacked.dtype.kind == "i" else float)

        prices, truths = row("prices"), {name: row(name) for name in _TRUTHS}
        if truths["true_prices"] is None:
            truths["true_prices"] = prices
        columns = {name: row(name) for name in self._member("columns.json") or ["volume"]}
        return Record(prices, columns, states=row("states"), levels=self._member("levels.npy"), **truths)
