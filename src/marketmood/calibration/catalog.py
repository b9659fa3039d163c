"""The models that can be calibrated, described without importing them."""

from dataclasses import dataclass
from typing import Any

from marketmood.core.registry import Listing, Registry
from marketmood.core.settings import Settings


@dataclass(frozen=True, kw_only=True)
class SimulatorListing(Listing):
    has_likelihood: bool
    prices: bool = True


def _describe(target: str, kind: Any) -> SimulatorListing:
    return SimulatorListing(target, kind, has_likelihood=kind.has_likelihood(), prices=kind.prices)


def _built_in(target: str, has_likelihood: bool) -> SimulatorListing:
    return SimulatorListing(
        f"marketmood.calibration.models.{target}", Settings, has_likelihood=has_likelihood
    )


SIMULATORS = Registry(
    "model",
    "marketmood.calibration.simulator:Simulator",
    _describe,
    {
        "market": _built_in("market:AgentMarket", has_likelihood=False),
        "franke_westerhoff": _built_in("franke_westerhoff:FrankeWesterhoff", has_likelihood=True),
        "herding": _built_in("herding:Herding", has_likelihood=True),
        "herding_sv": _built_in("herding_sv:HerdingSv", has_likelihood=True),
    },
)
