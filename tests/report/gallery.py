"""Every figure of the project, on made-up data of the usual shape. Add each new figure to GALLERY."""

from itertools import combinations, product

import numpy as np
import pandas as pd

from marketmood.calibration import figures as calibrated
from marketmood.calibration.facts import FACTS
from marketmood.calibration.models.market_keys import DEFAULT_PRIORS
from marketmood.calibration.options import Prior
from marketmood.calibration.priors import values_at
from marketmood.market.figures import run_figure
from marketmood.market.holders.figures import network_figure
from marketmood.regimes.figures.accuracy import Histogram, comparison_figure, histogram_figure
from marketmood.regimes.figures.confidence import markets_figure, reliability_figure
from marketmood.regimes.figures.grids import heatmap_figure, line_figure
from marketmood.regimes.figures.matrices import matrix_figure
from marketmood.regimes.history.figures import regime_plot
from marketmood.returns.figures import facts, herding, outlook, record
from marketmood.returns.stylised_facts import fact_curves, over_runs

METHODS = ["switching", "gaussian_hmm", "paper_hmm", "my_$1_method_with_a_long_name"]
MODELS = ["mixture", "gjr", "herding", "garch", "ewma"]
DAYS = pd.bdate_range("2016-01-04", periods=1000, name="date")
_rng = np.random.default_rng(1000)
RETURNS = pd.Series(_rng.standard_t(4, len(DAYS)), DAYS)
PRICES = 100 * np.exp(RETURNS.cumsum() / 100)
STATES = _rng.integers(3, size=25).repeat(40)
_NOISE = _rng.random(2000)


def table(**columns):
    """A row for each combination of the columns' values, and a number from 0 to 1 in `u`."""
    rows = pd.DataFrame(product(*columns.values()), columns=list(columns))
    return rows.assign(u=np.resize(_NOISE, len(rows)))


def board(methods=METHODS, **grid):
    rows = table(**grid, method=methods, split=["test"], mode=["causal", "hindsight"], sees=["prices"])
    accuracy = 0.4 + 0.55 * rows["u"]
    rows = rows.assign(accuracy=accuracy, accuracy_low=accuracy - 0.03, accuracy_high=accuracy + 0.03)
    return rows.assign(confidence=accuracy + 0.04, failed=3 * (rows["method"] == "paper_hmm"))


def stylised():
    rows = over_runs([fact_curves(RETURNS.to_numpy()[i::2]) for i in range(2)], ["curve", "at"])
    return facts.facts_figure(pd.concat(rows.assign(label=label) for label in ("S&P 500", "Simulated")))


def comparison():
    scores = table(method=METHODS, split=["test"], mode=["causal", "hindsight"], replicate=range(20))
    return comparison_figure(scores.assign(accuracy=scores["u"]), board(), 1 / 3)


def matrix(states):
    entries = table(from_state=range(states), to_state=range(states), replicate=range(20))
    true = np.where(entries["from_state"] == entries["to_state"], 0.95, 0.01) + 0.03 * entries["u"]
    return matrix_figure(entries.assign(true=true, fitted=true + 0.01 * np.sin(entries.index)), "paper_hmm")


def reliability():
    rows = table(
        method=METHODS, split=["all"], mode=["causal", "hindsight"], confidence=[0.45, 0.7, 0.85, 0.99]
    )
    accuracy = rows["confidence"] - 0.1 * rows["method"].map(METHODS.index) * rows["u"]
    return reliability_figure(
        rows.assign(
            accuracy=accuracy, low=accuracy - 0.03, high=accuracy + 0.01, share=rows["confidence"] ** 8
        )
    )


def regimes():
    names = ["calm", "normal", "turbulent"]
    rows = pd.DataFrame({"date": DAYS, "price": PRICES.to_numpy()})
    rows["regime"] = pd.Categorical.from_codes(STATES, names)
    return regime_plot(rows, "Regimes as they were known on each day, from earlier prices only")


def densities(**by):
    rows = table(**by, model=MODELS, **{"return": np.linspace(-6, 6, 41)})
    sd = 1 + 0.1 * rows["model"].map(MODELS.index)
    return rows.assign(density=np.exp(-0.5 * (rows["return"] / sd) ** 2) / sd / 2.5, seen=0.7)


def fan():
    rows = table(model=["gjr"], horizon=range(1, 21), level=[0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
    rows["price"] = PRICES.iloc[-1] + 5 * (rows["level"] - 0.5) * rows["horizon"] ** 0.5
    return outlook.outlook_fan(PRICES, rows, "gjr")


def gains():
    rows = table(model=MODELS, reference=["garch"]).eval("gain = (u - 0.5) / 20")
    rows = rows.assign(low=rows["gain"] - 0.01, high=rows["gain"] + 0.01, is_baseline=rows.index > 2)
    return record.score_comparison(rows)


def running_gain():
    rows = table(model=MODELS, time=DAYS[:250], reference=["garch"])
    rows["total_gain"] = (rows["u"] - 0.5).groupby(rows["model"]).cumsum()
    return record.running_gain(rows, MODELS)


def calibration():
    rows = table(model=MODELS, pit_from=np.arange(10) / 10, band_low=[0.7], band_high=[1.3])
    return record.calibration_plot(rows.assign(density=0.7 + 0.6 * rows["u"]))


def network():
    names = [f"{a} {b}" for a in ("North", "Harbour", "Old Mill") for b in ("Capital", "Pension Fund", "LLP")]
    edges = pd.DataFrame(list(combinations(names, 2))[::2], columns=["holder", "other"])
    nodes = pd.DataFrame({"holder": names, "degree": range(1, 10)})
    summary = pd.DataFrame({"agents": [9], "degree": 4.0, "edges": len(edges), "threshold": 0.1})
    return network_figure(nodes, edges.assign(kept=True, weight=0.4), summary, "counts.csv")


def posteriors():
    priors = {name: Prior.parse(prior) for name, prior in DEFAULT_PRIORS.items()}
    draws = pd.DataFrame({name: values_at(prior, RETURNS / 4) for name, prior in priors.items()})
    return calibrated.posterior_figure(draws.astype({"market.groups.0.memory": int}), priors)


def predictive_checks():
    rows = pd.DataFrame(FACTS.values(), columns=["label", "fitted"]).assign(median=0, low=-1, high=1)
    verdicts = np.resize(["inside", "strained", "outside"], len(rows))
    return calibrated.checks_figure(rows.assign(observed=RETURNS.to_numpy()[: len(rows)], verdict=verdicts))


def around_prices(**offsets):
    return pd.DataFrame({name: PRICES + offset for name, offset in offsets.items()})


GALLERY = {
    "posteriors": posteriors,
    "predictive checks": predictive_checks,
    "predictive paths": lambda: calibrated.paths_figure(
        around_prices(observed=0, run1=5, q25=-10, q75=10, **{"q2.5": -30, "q97.5": 30}), True
    ),
    "hidden path": lambda: calibrated.hidden_figure(around_prices(buyers=0, buyers_low=-9, buyers_high=9)),
    "run": lambda: run_figure(
        PRICES.to_numpy(),
        STATES,
        np.array([1.0, 0, -1]),
        100.0 + 10 * STATES,
        800,
        {f"{method} (hindsight)": np.roll(STATES, 5) for method in METHODS},
    ),
    "histograms": lambda: histogram_figure(
        [Histogram(title, pd.Series(_NOISE[:100]), 0.5, 0.33) for title in ("As fitted", "By price")], 1 / 3
    ),
    "stylised facts": stylised,
    "comparison": comparison,
    "matrix of three states": lambda: matrix(3),
    "matrix of six states": lambda: matrix(6),
    "lines": lambda: line_figure(board(steps=[100, 250, 500, 1000, 2000, 10_000]), "steps", 1 / 3),
    "heatmaps": lambda: heatmap_figure(
        board(METHODS[-1:], strength=[0.1, 0.3, 1], agents=[10, 100, 1000, 10_000]), ["strength", "agents"]
    ),
    "reliability": reliability,
    "markets": lambda: markets_figure(board(experiment=["lifelike", "stormy", "sparse"]).drop(columns="u")),
    "regimes": regimes,
    "split": lambda: herding.split_figure(RETURNS, 150, "example-prices.csv"),
    "densities": lambda: herding.density_figure(
        densities(step=[1, 75, 150]),
        {model: f"Walk variance 0.0{i}, reflect" for i, model in enumerate(MODELS[:4])},
        "Herding on example-prices.csv",
    ),
    "buyers": lambda: herding.buyers_figure(RETURNS, {"Herding": _NOISE[:1000]}, 150, "example-prices.csv"),
    "outlook densities": lambda: outlook.outlook_densities(densities(horizon=[1, 5, 20]), MODELS),
    "fan": fan,
    "gains": gains,
    "running gain": running_gain,
    "calibration": calibration,
    "value at risk": lambda: record.value_at_risk_plot(
        RETURNS.to_frame("return").assign(q01=-3.7, q05=-2.1), "gjr"
    ),
    "network": network,
}
