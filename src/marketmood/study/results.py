"""Opening an output folder: its tables, and any replicate's run, models, probabilities and paths."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from marketmood.core.archive import Archive
from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError, suggest
from marketmood.core.grid import cell, plain
from marketmood.core.paths import users_path
from marketmood.core.sources import code_digest
from marketmood.core.targets import is_users, load_target, target_file
from marketmood.market.run import Record
from marketmood.market.shards import Shard
from marketmood.regimes.method import Method
from marketmood.regimes.model import Model
from marketmood.regimes.scoring.estimates import Estimate, stored_paths, stored_probabilities
from marketmood.study.manifest import Manifest
from marketmood.study.task import WORK, shard_range

Value = TypeVar("Value")
_ByMode = Mapping[str, dict[str, Value]]
_NAME_COLUMNS = ("experiment", "method", "other", "series", "model")


def open_results(
    folder: str | Path = "results", methods: Mapping[str, type[Method]] | None = None
) -> "Results":
    """Open the output folder of a run.

    The model of a method of your own is built with the class that the config named, when you first ask for
    it. `methods` gives such classes by the methods' names, for a file that has moved or changed since.
    """
    return Results(users_path(folder).absolute(), methods or {})


class Results:
    """An output folder, as `open_results` returns it."""

    def __init__(self, folder: Path, classes: Mapping[str, type[Method]]) -> None:
        self.folder, self._classes = folder, classes
        self._manifest = Manifest.latest(folder)

    @property
    def experiments(self) -> list[str]:
        """The names of the experiments on simulated markets."""
        return list(self._manifest.simulations)

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Each CSV file in `tables/` as a frame, by its name without `.csv`."""
        files = {path.stem: path for path in sorted(self.folder.glob("tables/*.csv")) if "." not in path.stem}
        text = dict.fromkeys(_NAME_COLUMNS, "str")
        return _Lazy(
            "table",
            files,
            lambda name: pd.read_csv(files[name], dtype=text, keep_default_na=False, na_values=[""]),
        )

    def replicate(self, experiment: str, number: int, grid: Mapping[str, Any] | None = None) -> "Replicate":
        """One `Replicate` of an experiment, counted from 0.

        If the experiment has a grid, `grid` picks a point of it, as in `{"market.agents": 100}`.
        """
        points = self._manifest.points(experiment, self.folder)
        for key, value in (grid or {}).items():
            if key not in points[0]["grid"]:
                hint = suggest(key, points[0]["grid"]) if points[0]["grid"] else "it has no grid"
                raise InputError(f"{experiment} does not sweep '{key}'; {hint}")
            values = list(dict.fromkeys(point["grid"][key] for point in points))
            if not (points := [point for point in points if point["grid"][key] == cell(plain(value))]):
                raise InputError(f"{experiment} has no {key} of {value!r}; choose from {values}")
        if len(points) > 1:
            raise InputError(f"{experiment} has a grid; pass one point of it, such as {points[0]['grid']}")
        if number not in range(points[0]["replicates"]):
            raise InputError(
                f"{experiment} has replicates 0 to {points[0]['replicates'] - 1}, not {number!r}"
            )
        return Replicate(self.folder / WORK, points[0], int(number), self._classes)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r}, experiments={self.experiments}, tables={list(self.tables)})"


class Replicate:
    """One run, and what each method made of it. The mappings are by method name, and load on demand."""

    def __init__(
        self, work: Path, point: dict[str, Any], number: int, classes: Mapping[str, type[Method]]
    ) -> None:
        self.number: int = number  # the replicate's number, counted from 0
        self.grid: dict[str, Any] = point["grid"]  # the value of each grid key at this run's point
        self._work, self._point, self._classes = work, point, classes
        self._methods = point.get("methods", {})
        self._estimate = cache(lambda name: Estimate.of(self.models[name], self.run.observations))

        def by_method(load: Callable[[str], Value]) -> Mapping[str, Value]:
            return _Lazy("method", self._methods, load)

        self.models: Mapping[str, Model] = by_method(self._model)  # each method's fitted `Model`
        self.paths: _ByMode[Ints] = by_method(self._paths)  # each method's "causal" and "hindsight" states
        self.probabilities: _ByMode[Floats] = by_method(self._rows)  # the (T, K) probabilities behind them

    @cached_property
    def run(self) -> Record:
        """The simulated run. It has the members of `Run` from `prices` to `continuous_truth`."""
        with self._open(self._point["outputs"]) as archive:
            return Shard(archive).run(self.number)

    def __repr__(self) -> str:
        return f"Replicate({self.number}, grid={self.grid}, methods={list(self._methods)})"

    def _model(self, name: str) -> Model:
        with self._open(self._methods[name]["models"]) as archive:
            if failure := archive.get(f"{self.number}/failure.json"):
                raise InputError(f"{name} failed on replicate {self.number}: {failure}")
            return Model.from_contents(archive, self._class(name), f"{self.number}/")

    def _class(self, name: str) -> Any:
        if name in self._classes:
            return self._classes[name]
        entry = self._methods[name]
        if is_users(entry["code"]):
            file = target_file(entry["code"])
            if not file.is_file() or entry.get("digest", code_digest(file)) != code_digest(file):
                raise InputError(
                    f"{file} has moved or changed since {name} was fitted; run the workflow again, or pass "
                    f"the class as open_results(folder, methods={{'{name}': ...}})"
                )
            return load_target(entry["code"])
        return entry["code"]

    def _paths(self, name: str) -> dict[str, Ints]:
        with self._open(self._methods[name]["estimates"]) as archive:
            return stored_paths(archive, self.number) or self._estimate(name).paths

    def _rows(self, name: str) -> dict[str, Floats]:
        with self._open(self._methods[name]["estimates"]) as archive:
            return stored_probabilities(archive, self.number) or self._estimate(name).probabilities

    def _open(self, shards: list[str]) -> Archive:
        path = self._work / next(one for one in shards if self.number in shard_range(Path(one).stem))
        if not path.is_file():
            raise InputError(f"{path} has not been made, or was deleted; run the whole workflow to make it")
        return Archive(path)


class _Lazy(Mapping[str, Value]):
    def __init__(self, noun: str, names: Iterable[str], load: Callable[[str], Value]) -> None:
        self._noun, self._names, self._load = noun, list(names), cache(load)

    def __getitem__(self, name: str) -> Value:
        if name not in self:
            raise KeyError(f"there is no {self._noun} '{name}'; {suggest(str(name), self._names)}")
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<{self._noun}s: {', '.join(self._names)}>"
