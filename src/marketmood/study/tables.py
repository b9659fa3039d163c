"""Joining all experiments' rows of one table, as CSV or LaTeX."""

from pathlib import Path

from marketmood.core.archive import Contents
from marketmood.core.tables import csv_bytes, joined
from marketmood.regimes.page import leaderboard_latex, paper_latex

_WRITERS = {"leaderboard.tex": leaderboard_latex, "paper.tex": paper_latex}


def table(parts: list[Path], origins: list[dict[str, str]], name: str) -> Contents:
    """`origins` has the columns that say where each part's rows come from."""
    return {name: _WRITERS.get(name, csv_bytes)(joined(parts, f"{Path(name).stem}.parquet", origins))}
