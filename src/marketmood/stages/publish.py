"""Give the results their stable names, and take away those of earlier plans."""

from dataclasses import replace

from marketmood.core.archive import Archive, Contents
from marketmood.core.files import write_whole
from marketmood.core.sources import file_digest
from marketmood.pipeline.folder import WORK, Manifest, remove
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    folder = job.output.parents[3]
    wanted = job.settings["files"]
    earlier = Manifest.read(folder)
    # Claimed before they are written, so that files left by a killed job are known to be ours.
    replace(earlier, plan=None, files=earlier.files | dict.fromkeys(wanted)).write(folder)

    for name, written in earlier.files.items():
        path = folder / name
        # A file that the user has edited since is the user's.
        if name not in wanted and path.is_file() and written in (None, file_digest(path)):
            remove(path, folder)
    for name, (output, member) in wanted.items():
        with Archive(folder / WORK / output) as archive:
            write_whole(folder / name, archive.raw(member))

    own = job.output.relative_to(folder / WORK)
    digests: dict[str, str | None] = {name: file_digest(folder / name) for name in wanted}
    used = [*job.settings["used"], own.as_posix()]
    Manifest(own.parent.as_posix(), digests, used, job.settings["simulations"]).write(folder)
    return {}
