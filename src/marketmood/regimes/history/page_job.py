"""The workflow's job for one series' page and tables. It stands apart, so that restyling refits nothing."""

from pathlib import Path

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.regimes.history.page import regime_report
from marketmood.regimes.history.result import Regimes
from marketmood.report.blocks import store_blocks


def page(regimes: Path, prices: Path, title: str) -> Contents:
    with Archive(regimes) as archive:
        found = Regimes.from_contents(archive)
    source = read_member(prices, "source.json")
    report = regime_report(found, title, f"{title}: {source['account']}", source["column"])
    return report.files | store_blocks(report.blocks) | {"finding.json": report.headline}
