"""Running the real workflow on a tiny study."""

import copy
import re
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]

# A user's method. It can be held at a gate, so that a test can act in the middle of a run.
OWN_METHOD = """
import os, pathlib, re, tempfile, time
import numpy as np
import marketmood as mm
from own_helper import SURE

class Sign(mm.Method):
    lag: int = 1
    fail_below: float = 0

    def fit(self, sample):
        if gate := os.environ.get("GATE"):
            pathlib.Path(gate + ".pid").write_text(f"{os.getpid()} {tempfile.mkdtemp()}")
            pathlib.Path(gate + ".reached").touch()
            if os.environ.get("BUSY"):
                re.match("(a+)+$", "a" * 99 + "b")  # never ends, and never lets another thread run
            while not os.path.exists(gate):
                time.sleep(0.02)
        if sample.rng.random() < self.fail_below:
            raise ArithmeticError("<b>no luck</b>")
        return mm.Fit({})

    def filter(self, parameters, prices):
        rose = prices >= np.concatenate([prices[: self.lag], prices[: -self.lag]])
        return (1 - SURE) / 3 + SURE * np.eye(3)[np.where(rose, 0, 2)]
"""

STUDY = {
    "shard_size": 2,
    "experiments": {
        "mine": {
            "replicates": 3,
            "market": {"steps": 120},
            "methods": {"majority": {}, "sign": {"file": "own.py", "class": "Sign"}},
            "grid": {"market.agents": [100]},
        }
    },
}


class Project:
    """A folder with a config, a method file and results."""

    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results"
        self.study = copy.deepcopy(STUDY)
        self.mine = self.study["experiments"]["mine"]
        self.env = None

    def create(self):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "own.py").write_text(OWN_METHOD)
        (self.folder / "own_helper.py").write_text("SURE = 0.5\n")
        return self

    def save(self):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.study, sort_keys=False))

    def start(self, *arguments, prefix=(), **options):
        self.save()
        command = [*prefix, sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
        command += ["--configfile", "study.yaml", "--cores", "2", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes, **options)

    def run(self, *arguments, **options):
        """Returns the number of jobs by rule."""
        return finish(self.start(*arguments, **options))

    def pending(self):
        return self.run("--dry-run")

    def planned(self):
        """The folder of each task that a run would work on."""
        process = self.start("--dry-run")
        output = process.communicate(timeout=600)[0]
        assert process.returncode == 0, output
        return set(re.findall(r"output: .*?results/work/(\S+)/[^/ ]+\.zip", output))

    def tables(self):
        return tables_in(self.results)


def finish(process):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    return jobs_in(output)


def jobs_in(output):
    counts = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
    assert counts or "Nothing to be done" in output, output
    return {rule: count for rule, count in counts.items() if rule not in ("total", "all")}


def heavy(jobs):
    """The jobs that simulate, fit or decode."""
    light = ("aggregate", "tables", "figure", "report", "record", "publish")
    return {rule: count for rule, count in jobs.items() if rule not in light}


def tables_in(results):
    tables = {path.name: path.read_bytes() for path in (results / "tables").glob("*.csv")}
    assert tables
    return tables


def marketmood(*arguments, **options):
    command = [sys.executable, "-m", "marketmood", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
