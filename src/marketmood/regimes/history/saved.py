"""What a model stores so that it can be applied to later prices, and the checks on those prices."""

from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.regimes.history.screened import Screened
from marketmood.regimes.history.statistics import bars_per_year
from marketmood.regimes.method import Parameters
from marketmood.regimes.model import Model

_SAME_BARS = 3.0  # the most that the bars per year of a model and of its new prices may differ by


def with_description(model: Model, series: Screened, statistics: Floats, fitted_here: bool) -> Model:
    """The model with its regimes' statistics, its bar length and, if it is known, its last fitted row."""
    more = {"statistics": statistics, "bars_per_year": bars_per_year(series.given.index)}
    if fitted_here:
        more["fitted_until"] = series.positions[-1]
    added = {name: np.asarray(value) for name, value in more.items()}
    return replace(model, parameters=model.parameters | added)


def seen_by(model: Model, series: Screened) -> np.ndarray:
    """Which rows are not known to be later than the model's fit."""
    return series.positions <= model.parameters.get("fitted_until", np.inf)


def parameters_for(model: Model, prices: Floats) -> Parameters:
    """The model's parameters, with its price levels in the unit of these prices."""
    if not model.fitted_prices:
        return model.parameters
    shift = np.log(np.nanmax(prices) / np.nanmax(model.fitted_prices.converted(prices)))
    return model.parameters | {"reference": np.asarray(model.parameters["reference"] + shift)}


def check_bars(model: Model, series: Screened) -> None:
    given = bars_per_year(series.given.index)
    fitted = float(model.parameters.get("bars_per_year", given))
    if bool(fitted) != bool(given):
        had, have = ("with", "none") if fitted else ("without", "them")
        raise InputError(f"the model was fitted on prices {had} dates, and these have {have}; fit a new one")
    # A short file of intraday bars may hold no night or weekend, so only longer spans can be compared.
    if fitted and len(series.given) / given > 7 / 365 and not 1 / _SAME_BARS < given / fitted < _SAME_BARS:
        raise InputError(
            f"the model was fitted on {fitted:,.0f} bars a year, and these prices have {given:,.0f}; "
            "resample them, or fit a new model"
        )
