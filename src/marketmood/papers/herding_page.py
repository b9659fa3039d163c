"""Page blocks for the herding paper's table 1, the stylised facts and the holder network."""

import pandas as pd

from marketmood.report.page import Block, Table, Text
from marketmood.returns.scoring.record import variant_label
from marketmood.returns.scoring.verdict import p_text

_FACTS = {
    "sd": "Standard deviation (%)",
    "skew": "Skew",
    "excess_kurtosis": "Excess kurtosis",
    "tail_index": "Tail index",
    "acf_1": "ACF of r, lag 1",
    "abs_acf_1": "ACF of |r|, lag 1",
    "abs_acf_20": "ACF of |r|, lag 20",
}


def likelihood_blocks(table: pd.DataFrame) -> list[Block]:
    if table.empty:
        return []

    def shown(column: str, form: str) -> pd.Series:
        return table[column].map(form.format, na_action="ignore")

    filters = table["walk_variance"].notna()
    columns = {
        "Model": table["model"].combine(table["use"], variant_label),
        "Walk variance": shown("walk_variance", "{:g}"),
        "Constraint": table["constraint"].replace("", None),
        "Log-likelihood": shown("log_likelihood", "{:,.1f}"),
        "SD over seeds": shown("sd", "{:,.1f}"),
        "Per step": shown("log_density", "{:.4f}"),
        "Gain over the paper's ARCH": shown("gain", "{:+.4f}"),
        "Adjusted p": table["adjusted_p_value"].map(p_text).replace("", None),
    }
    caption = f"Table 1. Log-likelihood of the {table['steps'].iloc[0]:,} test returns; higher is better."
    if filters.any():
        caption += (
            f" A particle filter's is the mean over {table['seeds'].max():,} seeds, and its gain is over the "
            "paper's ARCH with the same walk, with a Holm-adjusted paired test. All else here uses the "
            "first seed."
        )
    warning = "A good forecast is no evidence that investors herd: the model also works as one of volatility."
    return [Table(pd.DataFrame(columns).dropna(axis=1, how="all"), caption), Text(warning)]


def facts_table(facts: pd.DataFrame, complete: bool) -> Table:
    rows = []
    for (series, source), own in facts.groupby(["series", "source"], sort=False):
        name = (
            series
            if source == "observed"
            else source.capitalize() + (f" fitted to {series}" if series else "")
        )
        cells = {
            _FACTS[row.fact]: f"{row.value:z.2f}"
            + ("" if pd.isna(row.low) else f" ({row.low:z.2f} to {row.high:z.2f})")
            for row in own.dropna(subset="value").itertuples()
            if row.fact in _FACTS
        }
        rows.append({"Returns of": name, **cells})
    return Table(
        pd.DataFrame(rows, columns=["Returns of", *_FACTS.values()]),
        f"A simulator's figure is the median of {facts['runs'].max():,} runs, with their middle 90%. A "
        "smaller tail index (Hill's, from the largest 5% of moves) means heavier tails. Autocorrelation "
        "(ACF) of |r| is volatility clustering."
        + ("" if complete else " tables/stylised_facts.csv has the other series."),
    )


def network_text(summary: pd.DataFrame, applied: bool) -> Text:
    found = summary.to_dict("records")[0]
    use = "Models that set no N or D of their own take these." if applied else "No model uses these values."
    return Text(
        f"N = {found['agents']:,} and D = {found['degree']:.4g}. "
        f"Insiders dropped: {found['insiders_dropped']:,}. "
        f"Holders never mentioned with another: {found['never_co_mentioned']:,}. {use}"
    )
