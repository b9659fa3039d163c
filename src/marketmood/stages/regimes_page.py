"""Write the page and the tables of one series' regimes."""

from marketmood.core.archive import Archive, Contents
from marketmood.regimes.history.page import PAGE, regime_blocks, regime_files
from marketmood.regimes.history.text import headline
from marketmood.report.blocks import store_blocks
from marketmood.stages.job import Job
from marketmood.stages.regimes import stored_regimes


def run(job: Job) -> Contents:
    with Archive(job.inputs["regimes"][0]) as archive:
        found = stored_regimes(archive)
    title, source = job.settings["title"], job.read("prices", "source.json")
    files = regime_files(found, title, f"{title}: {source['account']}", source["column"])
    overview = {"Series": title, "Finding": headline(found), "Page": f"{job.settings['folder']}/{PAGE}"}
    return files | store_blocks(regime_blocks(found)) | {"overview.json": overview}
