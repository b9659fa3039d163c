"""Simulate sentiment-driven stock markets and recover the hidden sentiment from prices."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marketmood.calibration.calibrating import calibrate
    from marketmood.calibration.posterior import CalibrationWarning
    from marketmood.calibration.simulating import simulate_model
    from marketmood.calibration.simulator import Simulator
    from marketmood.core.errors import InputError
    from marketmood.core.observations import Observations
    from marketmood.core.predictive import Predictive
    from marketmood.market.agents.agent import Agent
    from marketmood.market.equilibrium import equilibrium_price
    from marketmood.market.presets import preset
    from marketmood.market.replay import replay
    from marketmood.market.simulation import simulate
    from marketmood.prices.data_errors.screening import DataErrorWarning
    from marketmood.prices.reading import read_bars, read_prices
    from marketmood.regimes.history.finding import find_regimes
    from marketmood.regimes.method import Fit, Method, Sample, SignalMethod
    from marketmood.regimes.model import Model, fit, load
    from marketmood.returns.fitted import load_forecaster
    from marketmood.returns.fitting import fit_forecaster
    from marketmood.returns.forecaster import Forecaster
    from marketmood.returns.forecasting import forecast
    from marketmood.returns.herding.simulation import simulate_herding
    from marketmood.study.results import open_results

# Public names are imported on first use, which keeps `import marketmood` instant.
_HOMES = {
    "Agent": "market.agents.agent",
    "CalibrationWarning": "calibration.posterior",
    "DataErrorWarning": "prices.data_errors.screening",
    "Fit": "regimes.method",
    "Forecaster": "returns.forecaster",
    "InputError": "core.errors",
    "Method": "regimes.method",
    "Model": "regimes.model",
    "Observations": "core.observations",
    "Predictive": "core.predictive",
    "Sample": "regimes.method",
    "SignalMethod": "regimes.method",
    "Simulator": "calibration.simulator",
    "calibrate": "calibration.calibrating",
    "equilibrium_price": "market.equilibrium",
    "find_regimes": "regimes.history.finding",
    "fit": "regimes.model",
    "fit_forecaster": "returns.fitting",
    "forecast": "returns.forecasting",
    "load": "regimes.model",
    "load_forecaster": "returns.fitted",
    "preset": "market.presets",
    "read_bars": "prices.reading",
    "open_results": "study.results",
    "read_prices": "prices.reading",
    "replay": "market.replay",
    "simulate": "market.simulation",
    "simulate_herding": "returns.herding.simulation",
    "simulate_model": "calibration.simulating",
}

__all__ = [
    "Agent",
    "CalibrationWarning",
    "DataErrorWarning",
    "Fit",
    "Forecaster",
    "InputError",
    "Method",
    "Model",
    "Observations",
    "Predictive",
    "Sample",
    "SignalMethod",
    "Simulator",
    "calibrate",
    "equilibrium_price",
    "find_regimes",
    "fit",
    "fit_forecaster",
    "forecast",
    "load",
    "load_forecaster",
    "open_results",
    "preset",
    "read_bars",
    "read_prices",
    "replay",
    "simulate",
    "simulate_herding",
    "simulate_model",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'marketmood' has no attribute {name!r}")
    from marketmood.core.targets import load_target

    return load_target(f"marketmood.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
