"""The blocks of a forecast page, from the tables of `scoring`."""

from typing import Any

import pandas as pd

from marketmood.report.page import Block, Heading, Picture, Table, Text
from marketmood.report.style import render
from marketmood.returns.figures import record as figures
from marketmood.returns.figures.outlook import outlook_densities, outlook_fan, steps_ahead
from marketmood.returns.scoring.comparison import Comparison
from marketmood.returns.scoring.horizons import SHOWN_LEVELS, trust
from marketmood.returns.scoring.outlook import PERCENT, OutlookTables
from marketmood.returns.scoring.record import HeldOut, Record, label_of
from marketmood.returns.scoring.verdict import p_text

RISK_CAPTION = (
    "Losses are in percent of value. The value at risk (VaR) is the loss that is exceeded with the stated "
    "chance. The expected shortfall (ES) is the mean loss when that happens. A step is one row of the file."
)


def risk_blocks(comparison: Comparison) -> list[Block]:
    """The headline model's risk figures, and how far to trust them."""
    return [
        Table(risk_table(comparison), f"From the model {label_of(comparison.headline)}. {RISK_CAPTION}"),
        Text(trust_text(comparison), notice=True),
    ]


def risk_table(comparison: Comparison) -> pd.DataFrame:
    risk = comparison.outlook.risk
    risk = risk[risk["model"] == comparison.headline]
    return pd.DataFrame({"Steps ahead": risk["horizon"].unique(), **_risk_columns(risk)})


def trust_text(comparison: Comparison) -> str:
    record = comparison.tables["forecast_horizons"]
    return trust(
        record[record["model"] == comparison.headline], comparison.outlook.risk["horizon"].unique().tolist()
    )


def percent_texts(losses: pd.Series) -> list[str]:
    decimals = max(_decimals(losses) - 1, 1)
    return [f"{loss:.{decimals}f}%" for loss in losses]


def record_blocks(comparison: Comparison, held_out: HeldOut) -> list[Block]:
    """Scores, calibration, value at risk and direction."""
    record = comparison.record
    return [
        *_score_blocks(record),
        Heading("Calibration"),
        Picture(
            render(figures.calibration_plot(record.calibration)),
            "Where each return fell in its forecast. A calibrated model is flat, with about 95% of its bins "
            "between the dashed lines. A hump means forecasts that are too wide, and a U too narrow.",
        ),
        Heading("Value at risk, one step ahead"),
        *_coverage_blocks(record, held_out, comparison.headline),
        Heading("Direction"),
        _direction_table(record.directions),
    ]


def outlook_blocks(comparison: Comparison, prices: pd.Series) -> list[Block]:
    outlook, record = comparison.outlook, comparison.record
    fitted_on = (
        "all the prices"
        if comparison.refit_steps == len(prices) - 1
        else f"the first {comparison.refit_steps + 1:,} of {len(prices):,} prices, as of the last refit"
    )
    return [
        Picture(
            render(outlook_fan(prices, outlook.quantiles, comparison.headline)),
            f"The range of prices to come, from the last price, {prices.iloc[-1]:,.8g}. The parameters are "
            f"fitted on {fitted_on}. The range allows for error in the mean return.",
        ),
        Heading("The record of these figures"),
        _horizon_table(comparison),
        Heading("Every model's outlook"),
        Picture(
            render(outlook_densities(outlook.densities, _featured(record))),
            "The density of the total return, leaving out all baselines but the best.",
        ),
        Text("Losses are in percent of value, and models are in order of held-out score."),
        *(
            Table(_outlook_table(outlook, record, steps), steps_ahead(steps))
            for steps in outlook.risk["horizon"].unique()
        ),
    ]


def _outlook_table(outlook: OutlookTables, record: Record, horizon: int) -> pd.DataFrame:
    models = record.scores["model"]
    risk = outlook.risk[outlook.risk["horizon"] == horizon].set_index("model").loc[models]
    quantiles = outlook.quantiles[outlook.quantiles["horizon"] == horizon]
    prices = quantiles.pivot(index="model", columns="level", values="price").loc[models]
    decimals = _decimals(prices[0.95] - prices[0.05])
    columns: dict[str, Any] = {"Model": models.map(label_of)}
    for title, level in {"Price, 5%": 0.05, "Median": 0.5, "Price, 95%": 0.95}.items():
        columns[title] = [f"{price:,.{decimals}f}" for price in prices[level]]
    return pd.DataFrame(columns | _risk_columns(risk))


def _risk_columns(risk: pd.DataFrame) -> dict[str, list[str]]:
    columns = {
        f"{title} {level:.0%}": percent_texts(risk.loc[risk["level"] == level, name])
        for level in SHOWN_LEVELS
        for title, name in zip(("VaR", "ES"), PERCENT, strict=True)
    }
    return columns | {
        "Chance of a rise": [
            f"{chance:.0%}" for chance in risk.loc[risk["level"] == SHOWN_LEVELS[0], "prob_up"]
        ]
    }


def _horizon_table(comparison: Comparison) -> Table:
    record = comparison.tables["forecast_horizons"]
    rows = record[(record["model"] == comparison.headline) & record["level"].isin(SHOWN_LEVELS)]
    rows = rows.sort_values(["horizon", "level"], ascending=[True, False])
    columns = {
        "Steps ahead": rows["horizon"],
        "Level": rows["level"].map("{:.0%}".format),
        "Windows": rows["windows"].map("{:,}".format),
        "Breaches": rows["breaches"],
        "Expected": rows["expected"].map("{:,.1f}".format),
        "Rate p": rows["coverage_p_value"].map(p_text),
        "Mean loss": rows["mean_loss"].map("{:#.3g}".format, na_action="ignore"),
        "Forecast ES": rows["expected_shortfall"].map("{:#.3g}".format, na_action="ignore"),
        "ES p": rows["shortfall_p_value"].map(p_text),
    }
    return Table(
        pd.DataFrame(columns),
        f"{label_of(comparison.headline)}, fitted on the train part, over held-out windows that do not "
        "overlap. The mean loss and the forecast ES are over the breaches, as 100 × log(price ratio). A "
        "small p says that breaches were too many or too few, or too deep or too shallow. It is not "
        "adjusted for the number of tests.",
    )


def score_table(record: Record) -> pd.DataFrame:
    scores = record.scores
    reference = scores["reference"].iloc[0]
    rivals = scores["model"] != reference
    intervals = [f"{row.low:+.4f} to {row.high:+.4f}" for row in scores.itertuples()]
    return pd.DataFrame(
        {
            "Model": scores["model"].map(label_of)
            + scores["is_baseline"].map({True: " (baseline)", False: ""}),
            "Log density": scores["log_density"].map("{:.4f}".format),
            f"Gain over {label_of(reference)}": scores["gain"].map("{:+.4f}".format).where(rivals, ""),
            "95% interval": pd.Series(intervals).where(rivals & scores["low"].notna(), ""),
        }
    )


def _featured(record: Record) -> list[str]:
    scores = record.scores
    return scores["model"][~scores["is_baseline"] | (scores["model"] == scores["reference"])].tolist()


def _score_blocks(record: Record) -> list[Block]:
    scores, pairs = record.scores, record.comparisons
    blocks: list[Block] = [
        Table(
            score_table(record).assign(**{"Calibration p": scores["uniformity_p_value"].map(p_text)}),
            f"Mean log density of {scores['steps'].iloc[0]:,} returns, each forecast one step ahead "
            "from earlier returns only. Higher is better. A small calibration p "
            "(Kolmogorov–Smirnov) says that the forecasts have the wrong shape.",
        )
    ]
    if len(scores) > 1:
        caption = "Gains with 95% intervals that allow for autocorrelation, but not for the number of models."
        blocks.append(Picture(render(figures.score_comparison(scores)), caption))
    if pairs.empty:
        return blocks
    cells = [f"{row.gain:+.4f} ({p_text(row.adjusted_p_value) or 'no test'})" for row in pairs.itertuples()]
    wide = pairs.assign(cell=cells).pivot(index="model", columns="baseline", values="cell")
    wide = wide.loc[pairs["model"].unique(), pairs["baseline"].unique()]
    return [
        *blocks,
        Table(
            wide.rename(index=label_of, columns=label_of).rename_axis("Model").reset_index(),
            "Gain over each baseline, with the p-value of a paired test (Diebold–Mariano, Newey–West "
            f"errors), Holm-adjusted for all {len(pairs)} comparisons. Below 0.05 counts as significant.",
        ),
        Picture(
            render(figures.running_gain(record.running, pairs["model"].unique().tolist())),
            "The gain over the best baseline as it built up. A jump is a single surprising return.",
        ),
    ]


def _coverage_blocks(record: Record, held_out: HeldOut, headline: str) -> list[Block]:
    columns: dict[str, Any] = {"Model": record.scores["model"].map(label_of).tolist()}
    for level, rows in record.coverage.groupby("level"):
        columns[f"Breaches at {level:.0%} ({rows['expected'].iloc[0]:,.1f} expected)"] = rows[
            "breaches"
        ].tolist()
        columns[f"Rate p, {level:.0%}"] = rows["coverage_p_value"].map(p_text).tolist()
        columns[f"Clustering p, {level:.0%}"] = rows["independence_p_value"].map(p_text).tolist()
    return [
        Picture(
            render(figures.value_at_risk_plot(held_out[headline], headline)),
            "Held-out returns, and the value at risk that the headline model gave one step before each.",
        ),
        Table(
            pd.DataFrame(columns),
            "A small p says that breaches came too often or too seldom (binomial), or that their chance "
            "depended on the step before (Christoffersen). These p-values are exact, and not adjusted.",
        ),
    ]


def _direction_table(directions: pd.DataFrame) -> Table:
    shares = {
        "Called correctly": "correct",
        "Always-up": "always_up",
        "Share of calls that were up": "called_up",
    }
    columns = {
        "Model": directions["model"].map(label_of),
        **{
            title: directions[name].map("{:.1%}".format, na_action="ignore") for title, name in shares.items()
        },
        "Adjusted p": directions["adjusted_p_value"].map(p_text),
    }
    return Table(
        pd.DataFrame(columns),
        f"Over the {directions['moves'].iloc[0]:,} held-out steps in which the price moved. A model calls "
        "the direction that it finds more likely; even odds earn half a point. Tests are against always-up.",
    )


def _decimals(sizes: pd.Series) -> int:
    """Enough for three digits of a typical size, be it a coin's price or a minute's move."""
    exponent = f"{sizes.abs().median():e}".partition("e")[2] or "0"
    return max(2 - int(exponent), 0)
