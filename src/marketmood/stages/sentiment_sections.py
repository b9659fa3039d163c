"""The sections of report.html for experiments on simulated markets."""

from marketmood.core.archive import Archive
from marketmood.regimes.page import difference_blocks, leaderboard_blocks, matrix_blocks, paper_blocks
from marketmood.report.page import Block, Heading, Text
from marketmood.stages.job import Job
from marketmood.stages.report import picture


def experiment(job: Job) -> list[Block]:
    grid = job.settings["grid"]
    figures = list(map(picture, job.inputs["figures"]))
    blocks: list[Block] = [
        Heading(job.settings["experiment"]),
        Text(job.settings["description"]),
        *figures[:1],
    ]
    for path in job.inputs["summary"]:
        with Archive(path) as tables:
            blocks.append(Text("Means are over replicates, with 95% bootstrap intervals in brackets."))
            blocks += leaderboard_blocks(tables["leaderboard.parquet"], tables["fits.parquet"], grid)
            if not grid:
                blocks += difference_blocks(tables["differences.parquet"])
            blocks += matrix_blocks(tables["matrix_errors.parquet"], grid)
    return [*blocks, *figures[1:]]


def paper(job: Job) -> list[Block]:
    return [
        Heading("The sentiment paper"),
        Text("Goykhman and Teimouri (arXiv:1708.01897), reproduced."),
        *paper_blocks(job.read("numbers", "paper.parquet")),
        *map(picture, job.inputs["figures"]),
    ]
