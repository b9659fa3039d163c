"""What a fitted model says about one run, in each mode, and how that is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from marketmood.core.archive import Contents
from marketmood.core.arrays import Floats, Ints
from marketmood.core.observations import Observations
from marketmood.regimes.method import Method
from marketmood.regimes.model import Model

MODES = ("causal", "hindsight")


def modes_of(method: Method) -> tuple[str, ...]:
    return MODES if method.overrides("smooth") or method.overrides("decode") else MODES[:1]


@dataclass(frozen=True)
class Estimate:
    model: Model
    paths: dict[str, Ints]  # by mode
    probabilities: dict[str, Floats]

    @classmethod
    def of(cls, model: Model, seen: Observations) -> "Estimate":
        probabilities = {"causal": model.filter(seen)}
        paths = {"causal": probabilities["causal"].argmax(axis=1)}
        if model.method.overrides("smooth"):
            probabilities["hindsight"] = model.smooth(seen)
        if model.method.overrides("decode"):
            paths["hindsight"] = model.decode(seen)
        elif "hindsight" in probabilities:
            paths["hindsight"] = probabilities["hindsight"].argmax(axis=1)
        return cls(model, paths, probabilities)

    def contents(self, replicate: int, with_probabilities: bool) -> Contents:
        """Probabilities take 24 times the room of paths, and a built-in model gives them again exactly."""
        paths = {f"{replicate}/{mode}_path.npy": path.astype(np.int8) for mode, path in self.paths.items()}
        kept = self.probabilities if with_probabilities else {}
        return paths | {f"{replicate}/{mode}_probabilities.npy": rows for mode, rows in kept.items()}


def stored_paths(archive: Mapping[str, Any], replicate: int) -> dict[str, Ints]:
    return {mode: path.astype(np.int64) for mode, path in _by_mode(archive, replicate, "path").items()}


def stored_probabilities(archive: Mapping[str, Any], replicate: int) -> dict[str, Floats]:
    return _by_mode(archive, replicate, "probabilities")


def _by_mode(archive: Mapping[str, Any], replicate: int, kind: str) -> dict[str, Any]:
    return {mode: archive[name] for mode in MODES if (name := f"{replicate}/{mode}_{kind}.npy") in archive}
