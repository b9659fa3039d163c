"""Put the sections of report.html together."""

from dataclasses import replace
from pathlib import Path

from marketmood.core.archive import Contents, read_member
from marketmood.core.targets import load_target
from marketmood.report.page import Block, Picture, render_page
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    blocks: list[Block] = []
    for number, section in enumerate(job.settings["sections"]):
        own = replace(job, settings=section["settings"], inputs=job.inputs_under(str(number)))
        blocks += load_target(section["stage"])(own)
    return {"report.html": render_page("marketmood results", blocks)}


def picture(figure: Path) -> Picture:
    """The block for a figure task's output."""
    return Picture(read_member(figure, "figure.png"), read_member(figure, "caption.json"))
