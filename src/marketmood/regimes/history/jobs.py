"""The workflow's job that finds the regimes of one series."""

from pathlib import Path

from marketmood.core.archive import Archive, Contents
from marketmood.regimes.history.finding import find_regimes
from marketmood.regimes.history.options import RegimeOptions


def find(prices: Path, options: RegimeOptions) -> Contents:
    with Archive(prices) as archive:
        frame, rulings = archive["prices.parquet"], archive["source.json"]["rulings"]
    found = find_regimes(frame, options.form, options.states, covariates=options.covariates, **rulings)
    # As text, since series with dates, with time zones and with steps share these columns.
    current = found.current.astype(dict.fromkeys([found.current.columns[0], "since", "history_since"], "str"))
    return found.contents() | {"regimes.parquet": found.regimes, "regimes_current.parquet": current}
