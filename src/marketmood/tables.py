"""CSV for people: text stays text when a spreadsheet opens it."""

import pandas as pd

_FORMULA_START = r"^(?=[=+\-@\t\r])"


def csv_bytes(table: pd.DataFrame, float_format: str | None = "%.10g") -> bytes:
    """The table without its index. Text that a spreadsheet would run as a formula gets a leading quote."""
    safe = table.copy(deep=False)
    for name in safe.select_dtypes(include=["object", "str", "category"]):
        safe[name] = _as_text(safe[name])
    header = _as_text(pd.Series(safe.columns)).tolist()
    return safe.to_csv(index=False, header=header, float_format=float_format, lineterminator="\n").encode()


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype("str").str.replace(_FORMULA_START, "'", regex=True)
