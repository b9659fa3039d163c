"""A table as a booktabs `tabular`, ready for `\\input`. All text is escaped."""

import re
from collections.abc import Sequence

from marketmood.report.page import Table

_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # Braces stop a bracket or a star from being read as an argument of the line break before it.
    | {mark: "{" + mark + "}" for mark in "[]*`'"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{NO-BREAK SPACE}": "~",
    }
)


def latex_table(parts: Sequence[Table]) -> str:
    """One table from parts with the same columns, each under its caption.

    The first column is set flush left. The rest hold numbers, and are set flush right.
    """
    names = list(map(str, parts[0].rows.columns))
    alignment = "l" + "r" * (len(names) - 1)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begingroup\small\setlength{\tabcolsep}{4pt}%",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
    ]
    lines.append(_row(list(map(_text, names))))
    for part in parts:
        lines.append(r"\midrule")
        if part.caption:
            lines.append(_row([rf"\multicolumn{{{len(names)}}}{{@{{}}l}}{{\itshape {_text(part.caption)}}}"]))
        for label, *numbers in part.cells():
            lines.append(_row([_text(label), *map(_number, numbers)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}%", r"\endgroup", ""])


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    escaped = re.sub(r"[\x00-\x1f\x7f]", " ", text).translate(_ESCAPES)
    return re.sub(r"-(?=-)", "-{}", escaped)


def _number(cell: str) -> str:
    powers = re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r"$\\times 10^{\1\2}$", _text(cell))
    return re.sub(r"(?<![{\w])-(?=\d)", "$-$", powers)
