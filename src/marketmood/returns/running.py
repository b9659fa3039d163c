"""The work of `marketmood forecast`: several models on one series or on many, anew or carried on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from marketmood.core.errors import InputError
from marketmood.core.registry import Choice
from marketmood.core.threads import command_threads
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.checkpoint import START_ANEW, Trail, inputs_of
from marketmood.returns.forecasting import Backtest
from marketmood.returns.outcome import Outcome, Progression, run_model
from marketmood.returns.panel import Panel
from marketmood.returns.portfolio import NAME as PORTFOLIO
from marketmood.returns.portfolio import portfolio
from marketmood.returns.scoring.comparison import Comparison, compare_models
from marketmood.returns.series import ReturnSeries, naming

_WORTH_PROCESSES = 12  # series
_Job = tuple[str, int, Mapping[str, Progression]]  # a series, its split, and how far its models came
_Done = tuple[Comparison, dict[str, Progression]]


class Result(NamedTuple):
    series: ReturnSeries
    comparison: Comparison
    trail: Trail


def run_forecasts(
    series: Mapping[str, ReturnSeries],
    models: Mapping[str, Choice[Any]],
    horizons: Sequence[int],
    train: float,
    seed: int,
    weights: Sequence[float],
    trails: Mapping[str, Trail],
    show: Callable[[float, str], None],
) -> dict[str, Result]:
    """With `weights`, the portfolio comes first. `trails` are those of the run to carry on, if any."""
    panel, alone = Panel(series), len(series) == 1
    if weights:
        series = {PORTFOLIO: portfolio(series, weights), **series}
    if trails and (changed := sorted(trails.keys() ^ series.keys())):
        raise InputError(f"the symbols are not those of the history, as with {changed[0]}; {START_ANEW}")
    splits = {}
    for name, one in series.items():
        with naming(None if alone else name):
            if trails:
                trails[name].check(one)
            splits[name] = Backtest(one, trails[name].split if trails else train).split
    runner = _Runner(
        series, panel, {model: choice.dump() for model, choice in models.items()}, horizons, seed
    )
    jobs = [(name, splits[name], trails[name].models if trails else {}) for name in series]
    results = {}
    with ExitStack() as stack:
        cores = command_threads()
        done: Iterable[_Done]
        if len(jobs) >= _WORTH_PROCESSES and cores > 1:
            # Much of the work is in Python, which threads would take turns at.
            processes = ProcessPoolExecutor(cores, get_context("spawn"), _adopt, (runner,))
            stack.callback(processes.shutdown, cancel_futures=True)
            done = processes.map(_run_adopted, jobs)
        else:
            threads = stack.enter_context(ThreadPool(cores))
            runner.build()
            done = [runner.run(jobs[0], threads.imap, show)] if alone else threads.imap(runner.run, jobs)
        for (name, split, _), (comparison, progressions) in zip(jobs, done, strict=True):
            results[name] = Result(
                series[name], comparison, Trail(split, inputs_of(series[name]), progressions)
            )
            show(len(results) / len(jobs), name)
    return results


@dataclass
class _Runner:
    series: Mapping[str, ReturnSeries]
    panel: Panel
    entries: dict[str, dict[str, Any]]  # the models, as a config has them
    horizons: Sequence[int]
    seed: int

    def build(self) -> None:
        """Before any thread starts, since imports of compiled code must not interleave."""
        self.models = {name: FORECASTERS.choose(name, entry).build() for name, entry in self.entries.items()}

    def run(
        self,
        job: _Job,
        each: Callable[..., Iterable[Outcome]] = map,
        show: Callable[[float, str], None] | None = None,
    ) -> _Done:
        name, split, earlier = job
        backtest = Backtest(
            self.series[name], split, seed=self.seed, among=None if name == PORTFOLIO else (self.panel, name)
        )

        def run(model: str) -> Outcome:
            return run_model(
                backtest,
                self.models[model],
                self.horizons,
                earlier=earlier.get(model),
                in_detail=len(self.series) == 1,
            )

        outcomes = {}
        for model, outcome in zip(self.models, each(run, self.models), strict=True):
            outcomes[model] = [outcome]
            if show:
                show(len(outcomes) / len(self.models), model)
        progressions = {model: one.progression for model, (one,) in outcomes.items() if one.progression}
        return compare_models(outcomes, self.entries), progressions


_adopted: list[_Runner] = []  # in a worker process


def _adopt(runner: _Runner) -> None:
    runner.build()
    _adopted.append(runner)


def _run_adopted(job: _Job) -> _Done:
    return _adopted[0].run(job)
