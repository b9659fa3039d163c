"""Tables that are joined across experiments and series, and so must say where their rows come from."""

from collections.abc import Mapping

import pandas as pd

from marketmood.core.archive import Contents


def keyed(tables: Mapping[str, pd.DataFrame], keys: Mapping[str, str]) -> Contents:
    """Archive members, with the keys as their first columns."""
    return {
        f"{name}.parquet": table.assign(**keys)[list(dict.fromkeys([*keys, *table]))]
        for name, table in tables.items()
    }
