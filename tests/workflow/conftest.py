import os
import shutil

import pytest
from filelock import FileLock

from tests.workflow.harness import Project


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The tiny study, run once for all test processes. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "reference"
    with FileLock(f"{folder}.lock"):
        if not (folder / "results" / "report.html").exists():
            Project(folder).create().run()
    return Project(folder)


@pytest.fixture
def copied(reference, tmp_path):
    """A finished project, copied as a user would: no `.snakemake`, and new modification times."""
    skip = shutil.ignore_patterns(".snakemake", "__pycache__")
    shutil.copytree(reference.folder, tmp_path / "my project", ignore=skip, copy_function=shutil.copy)
    return Project(tmp_path / "my project")


@pytest.fixture
def fresh(tmp_path):
    return Project(tmp_path / "project").create()
