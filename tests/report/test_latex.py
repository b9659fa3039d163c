import pandas as pd

from marketmood.report.latex import latex_table
from marketmood.report.page import Table


def test_names_stay_text_and_numbers_are_typeset():
    rows = pd.DataFrame(
        {"Name": [r"[a]_\input{x}", "5% & -1--\n\n$"], "Gain": [-0.25, None], "Rate": "2e-05"}
    )
    assert latex_table([Table(rows, "no_1 #2")]).splitlines()[2:] == [
        r"\begin{tabular}{@{}lrr@{}}",
        r"\toprule",
        r"Name & Gain & Rate \\",
        r"\midrule",
        r"\multicolumn{3}{@{}l}{\itshape no\_1 \#2} \\",
        r"{[}a{]}\_\textbackslash{}input\{x\} & $-$0.250 & 2$\times 10^{-5}$ \\",
        r"5\% \& -1-{}-  \$ &  & 2$\times 10^{-5}$ \\",
        r"\bottomrule",
        r"\end{tabular}%",
        r"\endgroup",
    ]
