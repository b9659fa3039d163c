"""The forecasting models, described without importing them."""

from typing import NamedTuple

from marketmood.config.base import Settings
from marketmood.config.garch_options import EwmaOptions, GarchOptions, LeverageOptions
from marketmood.config.herding_options import HerdingOptions, HerdingSvOptions, MixtureOptions
from marketmood.config.particle_options import PaperArchOptions, PaperFixedBetaOptions, PaperHerdingOptions
from marketmood.config.switching_forecast_options import SwitchingForecastOptions


class ForecastListing(NamedTuple):
    target: str  # `module:Class`
    options: type[Settings]
    label: str  # for tables and legends
    baseline: bool = False


_HOME = "marketmood.returns"
FORECASTERS = {
    "herding": ForecastListing(f"{_HOME}.herding:Herding", HerdingOptions, "Herding"),
    "herding_sv": ForecastListing(f"{_HOME}.herding_sv:HerdingSv", HerdingSvOptions, "Herding SV"),
    "mixture": ForecastListing(f"{_HOME}.pool:Pool", MixtureOptions, "Mixture"),
    "switching": ForecastListing(
        f"{_HOME}.switching_forecaster:SwitchingForecaster", SwitchingForecastOptions, "Switching"
    ),
    "arch1": ForecastListing(f"{_HOME}.garch:Arch1", GarchOptions, "ARCH(1)", True),
    "garch": ForecastListing(f"{_HOME}.garch:Garch", GarchOptions, "GARCH(1,1)", True),
    "gjr": ForecastListing(f"{_HOME}.garch:Gjr", LeverageOptions, "GJR-GARCH", True),
    "egarch": ForecastListing(f"{_HOME}.garch:Egarch", LeverageOptions, "EGARCH", True),
    "ewma": ForecastListing(f"{_HOME}.garch:Ewma", EwmaOptions, "EWMA", True),
    "paper_arch": ForecastListing(f"{_HOME}.particle_filter:PaperArch", PaperArchOptions, "Paper's ARCH"),
    "paper_arch_sn": ForecastListing(
        f"{_HOME}.particle_filter:PaperArchSn", PaperHerdingOptions, "Paper's ARCH+SN"
    ),
    "paper_arch_sn_beta": ForecastListing(
        f"{_HOME}.particle_filter:PaperArchSnBeta", PaperFixedBetaOptions, "Paper's ARCH+SN β"
    ),
}
