"""The forecasting models, described without importing them."""

from dataclasses import dataclass
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.registry import Listing, Registry
from marketmood.returns.garch.options import EwmaOptions, GarchOptions, LeverageOptions
from marketmood.returns.herding.options import HerdingOptions, HerdingSvOptions, MixtureOptions
from marketmood.returns.options import WindowOptions
from marketmood.returns.particles.options import PaperArchOptions, PaperFixedBetaOptions, PaperHerdingOptions
from marketmood.returns.switching.options import SwitchingForecastOptions


@dataclass(frozen=True, kw_only=True)
class ForecastListing(Listing):
    label: str  # for tables and legends
    baseline: bool = False


def _describe(target: str, kind: Any) -> ForecastListing:
    if all(getattr(kind, name).__qualname__ == f"Forecaster.{name}" for name in ("predict", "start")):
        raise InputError(f"{kind.__name__} should define predict")
    return ForecastListing(target, kind, label=kind.__name__)


_HOME = "marketmood.returns"
_BUILT_IN = {
    "ensemble": ForecastListing(f"{_HOME}.pool:Ensemble", MixtureOptions, label="Ensemble"),
    "path": ForecastListing(f"{_HOME}.path.model:PathDependent", WindowOptions, label="Path-dependent"),
    "herding": ForecastListing(f"{_HOME}.herding.model:Herding", HerdingOptions, label="Herding"),
    "herding_sv": ForecastListing(f"{_HOME}.herding.sv:HerdingSv", HerdingSvOptions, label="Herding SV"),
    "mixture": ForecastListing(f"{_HOME}.pool:Pool", MixtureOptions, label="Mixture"),
    "switching": ForecastListing(
        f"{_HOME}.switching.model:SwitchingForecaster", SwitchingForecastOptions, label="Switching"
    ),
    "arch1": ForecastListing(f"{_HOME}.garch.models:Arch1", GarchOptions, label="ARCH(1)", baseline=True),
    "garch": ForecastListing(f"{_HOME}.garch.models:Garch", GarchOptions, label="GARCH(1,1)", baseline=True),
    "gjr": ForecastListing(f"{_HOME}.garch.models:Gjr", LeverageOptions, label="GJR-GARCH", baseline=True),
    "egarch": ForecastListing(f"{_HOME}.garch.models:Egarch", LeverageOptions, label="EGARCH", baseline=True),
    "ewma": ForecastListing(f"{_HOME}.garch.models:Ewma", EwmaOptions, label="EWMA", baseline=True),
    "sv": ForecastListing(
        f"{_HOME}.stochastic_volatility:StochasticVolatility",
        WindowOptions,
        label="SV with leverage",
        baseline=True,
    ),
    "paper_arch": ForecastListing(
        f"{_HOME}.particles.filter:PaperArch", PaperArchOptions, label="Paper's ARCH"
    ),
    "paper_arch_sn": ForecastListing(
        f"{_HOME}.particles.filter:PaperArchSn", PaperHerdingOptions, label="Paper's ARCH+SN"
    ),
    "paper_arch_sn_beta": ForecastListing(
        f"{_HOME}.particles.filter:PaperArchSnBeta", PaperFixedBetaOptions, label="Paper's ARCH+SN β"
    ),
}
FORECASTERS = Registry("model", f"{_HOME}.forecaster:Forecaster", _describe, _BUILT_IN)
