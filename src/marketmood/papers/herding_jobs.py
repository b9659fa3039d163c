"""The workflow's job for one series' forecast page, with the herding paper's table and figures."""

from pathlib import Path

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.papers.herding_page import likelihood_blocks
from marketmood.prices.stored import screened
from marketmood.report.blocks import load_blocks, store_blocks
from marketmood.report.page import Block, Heading
from marketmood.returns.report import buyers_file, forecast_report
from marketmood.returns.scoring.comparison import Comparison


def forecast_page(prices: Path, scores: Path, figures: list[Path], title: str) -> Contents:
    with Archive(scores) as archive:
        comparison = Comparison.from_contents(archive)
    screening, table, paper = screened(prices), comparison.tables["log_likelihood"], list[Block]()
    if figures or len(table) > len(comparison.record.scores):
        pictures = [block for path in figures for block in load_blocks(path)]
        paper = [Heading("The herding models"), *likelihood_blocks(table), *pictures]
    source = f"{title}: {read_member(prices, 'source.json')['account']}"
    report = forecast_report(comparison, screening, title, source, paper)
    buyers = {"buyers.csv": buyers_file(comparison, screening.index)}
    return report.files | buyers | store_blocks(report.blocks) | {"finding.json": report.headline}
