"""Putting report.html together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.core.tables import joined
from marketmood.papers.herding_page import facts_table, network_text
from marketmood.regimes import page
from marketmood.regimes.scoring.summaries import joined_leaderboard
from marketmood.report.blocks import load_blocks
from marketmood.report.page import Block, Heading, Table, Text, render_page
from marketmood.returns.figures.facts import market_table

_MOST_SERIES_IN_FULL = 4  # with more, the report lists them, and leaves the detail to their own pages
_MOST_FACT_ROWS = 20
_BySeries = dict[str, dict[str, Path]]


def report(
    outline: list[dict[str, Any]],
    summaries: dict[str, Path],
    figures: dict[str, Path],
    forecasts: _BySeries,
    regimes: _BySeries,
    facts: _BySeries,
    market_facts: dict[str, Path],
    networks: dict[str, Path],
    calibrations: dict[str, Path],
    model_runs: dict[str, Path],
    paper: Path | None = None,
) -> Contents:
    sections = _Sections(
        summaries,
        figures,
        {"forecasts": forecasts, "regimes": regimes},
        facts,
        market_facts,
        networks,
        calibrations | model_runs,
        paper,
    )
    blocks = [block for section in outline for block in getattr(sections, section.pop("kind"))(**section)]
    return {"report.html": render_page("marketmood results", blocks)}


@dataclass
class _Sections:
    summaries: dict[str, Path]
    figures: dict[str, Path]
    pages: dict[str, _BySeries]
    facts: _BySeries
    market_facts: dict[str, Path]
    networks: dict[str, Path]
    written: dict[str, Path]  # the sections that other jobs wrote whole
    numbers: Path | None

    def side_by_side(self, names: list[str]) -> list[Block]:
        board = joined_leaderboard({name: self.summaries[name] for name in names})
        return [Heading("Side by side"), *self._pictures(["side_by_side"]), *page.markets_blocks(board)]

    def experiment(self, name: str, description: str, grid: list[str], figures: list[str]) -> list[Block]:
        blocks = [Heading(name), Text(description), *self._pictures(figures[:1])]
        if name in self.summaries:
            with Archive(self.summaries[name]) as tables:
                blocks += page.leaderboard_blocks(tables["leaderboard.parquet"], tables["fits.parquet"], grid)
                blocks += [] if grid else page.difference_blocks(tables["differences.parquet"])
                blocks += page.matrix_blocks(tables["matrix_errors.parquet"], grid)
        facts = [market_table(self.market_facts[name])] if name in self.market_facts else []
        return [*blocks, *self._pictures(figures[1:]), *facts]

    def pretraining(self, name: str, markets: int, updates: int) -> list[Block]:
        trained = f"A network was trained for {updates:,} updates on {markets:,} draws from the prior."
        return [Heading(name), Text(f"{trained} Its weights are in weights/{name}.zip.")]

    def paper(self, figures: list[str]) -> list[Block]:
        assert self.numbers
        return [
            Heading("The sentiment paper"),
            Text("Goykhman and Teimouri (arXiv:1708.01897), reproduced."),
            *page.paper_blocks(read_member(self.numbers, "paper.parquet")),
            *self._pictures(figures),
        ]

    def prices(self, name: str, titles: dict[str, str], network_applied: bool) -> list[Block]:
        blocks = [block for kind in self.pages for block in self._series(name, kind, titles)]
        if sources := list(self.facts.get(name, {}).items()):
            # The simulators come last, and the full table is in tables/stylised_facts.csv.
            shown = dict(sources[-_MOST_FACT_ROWS:])
            rows = joined(shown.values(), "stylised_facts.parquet", [{"series": series} for series in shown])
            blocks += [Heading(f"{name}: stylised facts"), facts_table(rows, len(shown) == len(sources))]
        if name in self.networks:
            text = network_text(read_member(self.networks[name], "network.parquet"), network_applied)
            blocks += [Heading(f"{name}: holder network"), text, *self._pictures([f"{name}_network"])]
        return blocks

    def stored(self, name: str) -> list[Block]:
        return load_blocks(self.written[name])

    def _series(self, name: str, kind: str, titles: dict[str, str]) -> list[Block]:
        pages = self.pages[kind].get(name, {})
        if len(pages) <= _MOST_SERIES_IN_FULL:
            return [
                block
                for series, path in pages.items()
                for block in (
                    Heading(f"{name}: {kind} of {titles[series]}"),
                    *load_blocks(path, f"{titles[series]}: "),
                )
            ]
        file = "forecast.html" if kind == "forecasts" else "regimes.html"
        rows = [
            (titles[series], read_member(path, "finding.json"), f"prices/{name}/{series}/{file}")
            for series, path in pages.items()
        ]
        caption = "Tests are adjusted within each series, and not for the number of series."
        table = pd.DataFrame(rows, columns=["Series", "Finding", "Page"])
        return [Heading(f"{name}: {kind}"), Table(table, caption if kind == "forecasts" else "")]

    def _pictures(self, names: list[str]) -> list[Block]:
        return [block for name in names for block in load_blocks(self.figures[name])]
