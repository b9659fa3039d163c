"""`mm.calibrate`, and the steps that it shares with the command and the workflow."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marketmood.calibration.assessing import assess
from marketmood.calibration.options import CalibrationOptions
from marketmood.calibration.posterior import CalibrationWarning, Posterior
from marketmood.calibration.problem import Problem, simulator_of
from marketmood.calibration.routes import by_estimator, by_likelihood
from marketmood.calibration.series import Observed
from marketmood.calibration.simulator import Simulator
from marketmood.calibration.training_set import simulate_training_set
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream
from marketmood.core.threads import command_threads
from marketmood.prices.data_errors.screening import screen

if TYPE_CHECKING:
    from marketmood.calibration.estimator import Estimator

Report = Callable[[str, float], None]  # takes a task's name and the share of it that is done


def calibrate(
    prices: Any,
    model: Any = "market",
    priors: Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    seed: int = 0,
    *,
    estimator: "Estimator | str | Path | None" = None,
    real_moves: Any = (),
    data_errors: Any = (),
    progress: Report | None = None,
    **options: Any,
) -> Any:
    """The `Posterior` of a model's parameters given prices. A dict of series gives a dict of posteriors.

    `model` is market, franke_westerhoff, herding, herding_sv, or a `Simulator` of your own. A prior given as
    two numbers is uniform. Further `options` are route, draws, simulations, steps and checks. `estimator` is
    an earlier posterior's, or its file, and spares the simulations and the training.
    """
    name, simulator = simulator_of(model)
    settings = CalibrationOptions.parse({"priors": priors, "fixed": fixed, **options})
    several = isinstance(prices, Mapping)
    observed = {}
    for key, given in (prices if several else {"": prices}).items():
        if simulator.prices:
            screening = screen(given, real_moves, data_errors, strict=not several)
            screening.warn()
            observed[key] = Observed.of_prices(screening)
        else:
            observed[key] = Observed.of_numbers(given)
    found = calibrate_all(observed, name, simulator, settings, seed, estimator, progress or (lambda *_: None))
    for key, posterior in found.items():
        for caution in posterior.cautions():
            warnings.warn(f"{key}: {caution}" if several else caution, CalibrationWarning, stacklevel=2)
    return found if several else found[""]


def calibrate_all(
    observed: Mapping[Any, Observed],
    name: str,
    model: Simulator,
    options: CalibrationOptions,
    seed: int,
    estimator: "Estimator | str | Path | None",
    progress: Report,
) -> dict[Any, Posterior]:
    """Without a likelihood, all the series share one estimator."""
    if not observed:
        raise InputError("there is no series to calibrate to")
    stream(seed)  # A bad seed is refused before any work.
    threads, trained = command_threads(), None
    if estimator is not None and options.route == "likelihood":
        raise InputError("estimator: belongs to the route by simulation, and the likelihood was asked for")
    if estimator is not None or not options.uses_likelihood(model.has_likelihood()):
        trained = load_estimator(estimator) if isinstance(estimator, str | PathLike) else estimator
        if trained is None:
            problem = Problem.of(name, model, options, None, threads)
            steps = options.steps_for([len(one.series) for one in observed.values()])
            trained = _new_estimator(problem, options.simulations, steps, seed, progress)
    return {
        key: posterior_of(one, name, model, options, seed, trained, progress, threads)
        for key, one in observed.items()
    }


def posterior_of(
    observed: Observed,
    name: str,
    model: Simulator,
    options: CalibrationOptions,
    seed: int,
    estimator: "Estimator | None",
    progress: Report = lambda *_: None,
    threads: int = 1,
) -> Posterior:
    """By the estimator if there is one, and else by the likelihood."""
    series = observed.series.to_numpy(copy=True)
    problem = Problem.of(name, model, options, None if estimator else series, threads)
    if estimator:
        sampled = by_estimator(problem, series, options.draws or Simulator.draws, seed, estimator)
    else:
        sampled = by_likelihood(
            problem, series, options.draws or model.draws, seed, partial(progress, "Sampling")
        )
    return replace(assess(problem, observed, sampled, options.checks, seed, progress), estimator=estimator)


def load_estimator(path: str | Path) -> "Estimator":
    from marketmood.calibration.estimator import Estimator  # PyTorch takes seconds to import.

    return Estimator.load(path)


def _new_estimator(
    problem: Problem, simulations: int, steps: tuple[int, int], seed: int, progress: Report
) -> "Estimator":
    runs = simulate_training_set(problem, steps, seed, range(simulations), partial(progress, "Simulating"))
    from marketmood.calibration.estimator import Estimator

    return Estimator.train(problem, runs, simulations, steps, seed, partial(progress, "Training"))
