"""A model with its priors and fixed values: what both routes sample from."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from marketmood.calibration.catalog import SIMULATORS
from marketmood.calibration.options import Parameters
from marketmood.calibration.priors import values_at
from marketmood.calibration.simulator import Simulator, Values, rows_of
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError, users_error
from marketmood.core.sources import PACKAGE, code_digest

Result = TypeVar("Result")
Progress = Callable[[float], None]

_PRIOR_END = 3.7  # the score that leaves one draw in 10,000 beyond it
_LIKELIHOODS_AT_ONCE = 512


class Simulated(NamedTuple):
    series: Floats
    hidden: dict[str, Floats]


@dataclass(frozen=True)
class Problem:
    name: str
    model: Simulator
    parameters: Parameters
    threads: int = 1

    @classmethod
    def of(
        cls, name: str, model: Simulator, given: Parameters, series: Floats | None = None, threads: int = 1
    ) -> "Problem":
        """Completes the parameters, and checks that the model takes both ends of each prior."""
        problem = cls(name, model, model.parameters(given, series), threads if model.thread_safe else 1)
        if not problem.free:
            raise InputError("priors: no parameter is free; give at least one a prior")
        ends = _PRIOR_END * np.eye(len(problem.free))
        for values in problem.rows(np.vstack([0 * ends[:1], ends, -ends])):
            model.check(values)
        return problem

    @property
    def free(self) -> list[str]:
        return list(self.parameters.priors)

    def values(self, scores: Floats) -> Values:
        """The free parameters at (N, free) prior scores."""
        priors = self.parameters.priors.items()
        drawn = {
            name: values_at(prior, column) for (name, prior), column in zip(priors, scores.T, strict=True)
        }
        return drawn | {name: drawn[name].round().astype(int) for name in self._whole_numbers}

    def rows(self, scores: Floats) -> list[Values]:
        return [self.parameters.fixed | row for row in rows_of(self.values(scores))]

    def log_likelihoods(self, scores: Floats, series: Floats) -> Floats:
        def of(some: Floats) -> Floats:
            fixed = {name: _repeated(value, len(some)) for name, value in self.parameters.fixed.items()}
            with np.errstate(all="ignore"), self.users_code():
                found = np.asarray(self.model.log_likelihoods(fixed | self.values(some), series), float)
            if found.shape != (len(some),):
                raise InputError(f"{self.name}: gave likelihoods of shape {found.shape} for {len(some)} sets")
            return np.where(np.isfinite(found), found, -np.inf)

        parts = min(max(self.threads, len(scores) // _LIKELIHOODS_AT_ONCE), len(scores))
        return np.concatenate(list(self.each(of, np.array_split(scores, parts))))

    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Simulated | None:
        """None for a run that froze or exploded."""
        with np.errstate(all="ignore"), self.users_code():
            try:
                made = self.model.simulate(values, steps, rng)
            except ArithmeticError:
                return None
            if made is None:
                return None
            series, hidden = made if isinstance(made, tuple) and len(made) == 2 else (made, {})
            run = Simulated(np.asarray(series, float), {k: np.asarray(v, float) for k, v in hidden.items()})
        for what, path in {"the series": run.series, **run.hidden}.items():
            if path.shape != (steps,):
                raise InputError(
                    f"{self.name}: {what} has the shape {path.shape}, and {steps} steps were asked for"
                )
        sound = np.abs(run.series).max() < 1e100 and (run.series.min() > 1e-100 or not self.model.prices)
        return run if sound else None

    def each(self, work: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        """Results in order, from several threads if the model allows it."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            if self.threads == 1:
                yield from map(work, items)
            else:
                with ThreadPool(self.threads) as pool:
                    yield from pool.imap(work, items)

    @contextmanager
    def users_code(self) -> Iterator[None]:
        """Turns an error in a user's model into a message with its line."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            if not (file := self.users_file):
                raise
            raise users_error(error, file, self.name) from error

    @property
    def users_digest(self) -> str | None:
        """Of the code in a user's file, so that an estimator is not applied to an edited model."""
        file = self.users_file
        return code_digest(Path(file)) if file and Path(file).is_file() else None

    @property
    def users_file(self) -> str | None:
        kind = type(self.model)
        if kind.__module__.startswith(f"{PACKAGE.name}."):
            return None
        return (
            getattr(sys.modules.get(kind.__module__), "__file__", None) or kind.simulate.__code__.co_filename
        )

    @cached_property
    def _whole_numbers(self) -> set[str]:
        return self.model.whole_numbers(self.parameters)


def simulator_of(model: Any) -> tuple[str, Simulator]:
    """From a built-in name, a class, or an instance that has options of its own."""
    if isinstance(model, Simulator):
        return type(model).__name__, model
    name, kind = SIMULATORS.load(model)
    return name, kind.parse({})


def _repeated(value: Any, count: int) -> np.ndarray:
    column = np.empty(count, type(value) if isinstance(value, int | float) else object)
    column.fill(value)
    return column
