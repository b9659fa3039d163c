"""A price experiment's part of report.html."""

import pandas as pd

from marketmood.core.archive import read_member
from marketmood.papers.herding_page import facts_table, network_text
from marketmood.report.blocks import load_blocks
from marketmood.report.page import Block, Heading, Table
from marketmood.stages.job import Job
from marketmood.stages.report import picture

MOST_FACT_ROWS = 40


def experiment(job: Job) -> list[Block]:
    name = job.settings["experiment"]
    blocks: list[Block] = []
    for kind in ("forecasts", "regimes"):
        overviews = [read_member(page, "overview.json") for page in job.inputs[kind]]
        if job.settings["in_full"]:
            for page, overview in zip(job.inputs[kind], overviews, strict=True):
                blocks += [
                    Heading(f"{name}: {kind} of {overview['Series']}"),
                    *load_blocks(page, f"{overview['Series']}: "),
                ]
        elif overviews:
            caption = "Tests are adjusted within each series, and not for the number of series." * (
                kind == "forecasts"
            )
            blocks += [Heading(f"{name}: {kind}"), Table(pd.DataFrame(overviews), caption)]
    if paths := job.inputs["facts"]:
        # The simulators come last, and the full table is in tables/stylised_facts.csv.
        tables = [read_member(path, "stylised_facts.parquet") for path in paths[-MOST_FACT_ROWS:]]
        table = facts_table(pd.concat(filter(len, tables)), complete=len(paths) <= MOST_FACT_ROWS)
        blocks += [Heading(f"{name}: stylised facts"), table]
    if job.inputs["network"]:
        text = network_text(job.read("network", "network.parquet"), job.settings["network_applied"])
        blocks += [Heading(f"{name}: holder network"), text, *map(picture, job.inputs["network_figure"])]
    return blocks
