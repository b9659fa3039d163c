"""The agent market, on either mechanism, with any of its numeric config keys free."""

from typing import Any, ClassVar

import numpy as np

from marketmood.calibration.models.market_keys import scenario_at, whole_numbers, with_defaults
from marketmood.calibration.options import MIN_STEPS, Parameters
from marketmood.calibration.simulator import Simulator, Values
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.market.failures import MarketFailure
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace


class AgentMarket(Simulator):
    thread_safe: ClassVar = True

    def parameters(self, given: Parameters, series: Floats | None) -> Parameters:
        return with_defaults(given)

    def whole_numbers(self, parameters: Parameters) -> set[str]:
        return whole_numbers(parameters)

    def check(self, values: Values) -> None:
        scenario_at(values, MIN_STEPS)

    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Any:
        try:
            scenario = scenario_at(values, steps)
        except InputError:  # Keys that are each possible may be impossible together.
            return None
        try:
            run = simulate_replicate(StateSpace.of(scenario), int(rng.integers(2**63)), 0)
        except MarketFailure:
            return None
        weights = run.group_sizes / run.group_sizes.sum()
        names = ("sentiment", "volatility", "participation")
        return run.prices, {name: getattr(run, name) @ weights for name in names}

    def experiment(self, values: Values, series: Floats) -> dict[str, Any]:
        """In the unit of the series' prices. Scaling all money alike changes no return."""
        scenario = scenario_at(values, len(series))
        keys = scenario.model_dump(mode="json", include={"market", "sentiment", "observe"}, exclude_none=True)
        market, factor = keys["market"], float(series[0]) / scenario.market.start_price
        market["cash"] = {key: amount * factor for key, amount in market["cash"].items()}
        market |= {key: market[key] * factor for key in ("start_price", "tick") if key in market}
        return keys | {"methods": []}
