"""How a figure is stored by the stage that draws it, and read by the report."""

from typing import TYPE_CHECKING

from marketmood.core.archive import Contents
from marketmood.report.style import render
from marketmood.stages.job import Job

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def pictures(figure: "Figure", job: Job) -> Contents:
    files = {f"figure.{kind}": render(figure, kind) for kind in ("png", "pdf")}
    return files | {"caption.json": job.settings["caption"]}
