"""Putting report.html together."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.core.tables import joined
from marketmood.papers.herding_page import facts_table, network_text
from marketmood.regimes import findings, page
from marketmood.regimes.scoring.summaries import joined_leaderboard
from marketmood.report.blocks import load_blocks
from marketmood.report.page import Block, Heading, Picture, Table, Text, render_page
from marketmood.returns.figures.facts import market_table

_MOST_SERIES_IN_FULL = 4  # with more, the report lists them, and leaves the detail to their own pages
_MOST_FACT_ROWS = 20
_MOST_FINDINGS = 4
_BySeries = dict[str, dict[str, Path]]


@dataclass
class Section:
    blocks: list[Block]
    findings: list[str] = field(default_factory=list)  # for the top of the page
    size: float = 0  # the fits behind it, by which the findings are ranked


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
    made = [getattr(sections, section.pop("kind"))(**section) for section in outline]
    opening = _opening(made)
    blocks = [block for section in made for block in section.blocks if all(block is not x for x in opening)]
    return {"report.html": render_page("marketmood results", blocks, opening)}


def _opening(sections: list[Section]) -> list[Block]:
    """The findings of the largest sections, and the first figure among them."""
    ranked = sorted(sections, key=lambda section: -section.size)
    found = [finding for section in ranked for finding in section.findings]
    rest = [Text("The sections below have the other results.")] if len(found) > _MOST_FINDINGS else []
    pictures = [block for section in ranked for block in section.blocks if isinstance(block, Picture)]
    return [*(Text(finding, notice=True) for finding in found[:_MOST_FINDINGS]), *rest, *pictures[:1]]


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

    def side_by_side(self, names: list[str]) -> Section:
        board = joined_leaderboard({name: self.summaries[name] for name in names})
        blocks = [Heading("Side by side"), *self._pictures(["side_by_side"]), *page.markets_blocks(board)]
        return Section(blocks, findings.across_settings("Across the markets compared", board), math.inf)

    def experiment(
        self, name: str, description: str, grid: list[str], quantity: str, compared: bool, figures: list[str]
    ) -> Section:
        section = Section([Heading(name), Text(description), *self._pictures(figures[:1])])
        if name in self.summaries:
            with Archive(self.summaries[name]) as tables:
                board, fits = tables["leaderboard.parquet"], tables["fits.parquet"]
                section.blocks += page.leaderboard_blocks(board, fits, grid)
                section.blocks += [] if grid else page.difference_blocks(tables["differences.parquet"])
                section.blocks += page.matrix_blocks(tables["matrix_errors.parquet"], grid)
            section.findings = [] if compared else findings.of_experiment(name, quantity, board, grid)
            section.size = len(fits)
        else:
            section.findings = [f"{name} fits no method. It simulated {description}"]
        section.blocks += self._pictures(figures[1:])
        section.blocks += [market_table(self.market_facts[name])] if name in self.market_facts else []
        return section

    def pretraining(self, name: str, markets: int, updates: int) -> Section:
        trained = f"A network was trained for {updates:,} updates on {markets:,} draws from the prior."
        text = f"{trained} Its weights are in weights/{name}.zip."
        return Section([Heading(name), Text(text)], [text])

    def paper(self, figures: list[str]) -> Section:
        assert self.numbers
        numbers = read_member(self.numbers, "paper.parquet")
        blocks = [
            Heading("The sentiment paper"),
            Text("Goykhman and Teimouri (arXiv:1708.01897), reproduced."),
            *page.paper_blocks(numbers),
            *self._pictures(figures),
        ]
        return Section(blocks, findings.of_paper(numbers), 1)

    def prices(self, name: str, titles: dict[str, str], network_applied: bool) -> Section:
        blocks = [block for kind in self.pages for block in self._series(name, kind, titles)]
        if sources := list(self.facts.get(name, {}).items()):
            # The simulators come last, and the full table is in tables/stylised_facts.csv.
            shown = dict(sources[-_MOST_FACT_ROWS:])
            rows = joined(shown.values(), "stylised_facts.parquet", [{"series": series} for series in shown])
            blocks += [Heading(f"{name}: stylised facts"), facts_table(rows, len(shown) == len(sources))]
        if name in self.networks:
            text = network_text(read_member(self.networks[name], "network.parquet"), network_applied)
            blocks += [Heading(f"{name}: holder network"), text, *self._pictures([f"{name}_network"])]
        found = [
            f"{kind.capitalize()} of {titles[series]}: {read_member(path, 'finding.json')}"
            for kind, pages in self.pages.items()
            for series, path in pages.get(name, {}).items()
        ]
        return Section(blocks, found, 1)

    def stored(self, name: str) -> Section:
        """A section that another job wrote. Its findings are the text that it sets apart."""
        blocks = load_blocks(self.written[name])
        return Section(blocks, [one.text for one in blocks if isinstance(one, Text) and one.notice], 1)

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
