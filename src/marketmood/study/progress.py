"""Which of a plan's files are done, and which published files the workflow may replace."""

from functools import cache
from pathlib import Path
from zipfile import is_zipfile

from marketmood.core.errors import InputError
from marketmood.core.folder import Receipt
from marketmood.study.manifest import PUBLISHED, Manifest
from marketmood.study.plan import Plan
from marketmood.study.task import RECEIPT_FILE, Task


class Progress:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._out = plan, plan.out
        self.is_whole = cache(self._is_whole)
        self.is_settled = cache(self._is_settled)
        self._receipts = {
            path.parent.relative_to(self._out).as_posix(): Receipt.read(path)
            for path in (self._out / PUBLISHED).rglob(RECEIPT_FILE)
        }
        # The manifest speaks for files whose receipts were deleted with `work/`, and for those of format 1.
        self.written = Receipt(None, Manifest.read(self._out, damaged_ok=True).digests(self._out))
        for receipt in self._receipts.values():
            for name, digests in receipt.files.items():
                self.written.files[name] = digests
        self._intact = cache(lambda name: self.written.is_intact(self._out, name))

    def assign_files(self, sweeper: Task) -> None:
        """Tell each task which earlier files are its own. `sweeper` gets those that no task makes now."""
        left = dict(self.written.files)
        for task in self._plan.tasks.values():
            task.owns = {name: left.pop(name) for name in task.publishes if name in left}
        sweeper.owns |= {name: digests for name, digests in left.items() if self._intact(name)}

    def is_ours(self, name: str) -> bool:
        return name in self.written.files and (self._out / name).is_file()

    def check_room(self, task: Task) -> None:
        if foreign := self.written.foreign(self._out, task.publishes):
            raise InputError(
                f"{foreign[0].resolve()} was not written by this workflow, and would be replaced; "
                "move it, or use another output folder"
            )

    def is_current(self, task: Task) -> bool:
        """Whether a task without a fingerprint in its paths was last run as it is now planned."""
        receipt = self._receipts.get(task.folder, Receipt())
        return (
            receipt.about == task.fingerprint
            and task.owns.keys() == set(task.publishes)
            and all(map(self._intact, task.publishes))
            and self.is_whole(task.output())
        )

    def _is_whole(self, archive: str) -> bool:
        """An archive that was emptied or cut short is deleted, so that Snakemake makes it again."""
        path = self._out / archive
        if not (whole := is_zipfile(path)) and path.is_file():
            path.open("rb").close()  # One that only cannot be read is not known to be damaged.
            path.unlink()
        return whole

    def _is_settled(self, archive: str) -> bool:
        """Whether this archive and all that it comes from are up to date, so that no job will rewrite it."""
        task = self._plan.tasks[archive.rpartition("/")[0]]
        done = self.is_current(task) if task.has_stable_paths else self.is_whole(archive)
        return done and all(map(self.is_settled, task.input_files(Path(archive).stem)))
