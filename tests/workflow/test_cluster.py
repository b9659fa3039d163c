import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.workflow.harness import ROOT, finish, wait_for

QUICK_POLLING = [
    *("--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1"),
    *("--seconds-between-status-checks", "1"),
]


def why_no_slurm():
    if "MARKETMOOD_REQUIRE_SLURM" in os.environ:
        return ""
    if missing := [tool for tool in ("slurmctld", "slurmd", "munged", "ip") if not shutil.which(tool)]:
        return f"needs SLURM's daemons, and {missing[0]} is not installed; .ci/run installs them"
    return "" if os.geteuid() == 0 else "needs root to start a private SLURM node"


@pytest.mark.skipif(bool(why_no_slurm()), reason=why_no_slurm())
def test_slurm_gives_the_same_scores_despite_a_retry_and_an_edited_config(fresh, reference):
    fresh.study["shard_size"] = 3
    gate = fresh.folder / "gate"
    fresh.env = os.environ | {"GATE": str(gate)}
    method = fresh.folder / "own.py"
    # The first attempt runs out of memory.
    once = 'if not os.path.exists("tried"): open("tried", "w").close(); raise MemoryError\n'
    method.write_text(method.read_text().replace("if gate :=", f"{once}        if gate :="))

    with tempfile.TemporaryDirectory() as home:  # short, for the sake of munge's socket
        prefix = ["unshare", "--net", Path(__file__).with_name("one-node-slurm"), home]
        profile = ["--profile", ROOT / "profiles" / "slurm", *QUICK_POLLING]
        process = fresh.start(*profile, "results/tables/scores.csv", prefix=prefix)  # Each job takes seconds.
        wait_for(gate.with_suffix(".reached"), process)
        (fresh.folder / "study.yaml").write_text("output: elsewhere\nexperiments: {mine: {replicates: -1}}")
        gate.touch()
        finish(process)
        jobs = Path(home, "jobs.txt").read_text()

    assert fresh.tables()["scores.csv"] == reference.tables()["scores.csv"]
    fits = re.findall(r"JobState=(\w+).*NumCPUs=1 .*MinMemoryNode=(\d+)M.*Comment=\S*rule_fit_\S*sign", jobs)
    assert [state for state, _ in fits] == ["FAILED", "COMPLETED"]
    assert int(fits[1][1]) == 2 * int(fits[0][1])


def test_a_larger_shard_asks_for_more(fresh):
    fresh.mine["market"]["steps"] = 100_000
    listing = fresh.start("--dry-run", "--until", "simulate").communicate()[0]
    asked = re.findall(r"shard=(\S+)\n\s+resources:(?=.* mem_mb=(\d+))(?=.* runtime=(\d+))", listing)
    (_, *two), (_, *one) = sorted((part, int(memory), int(minutes)) for part, memory, minutes in asked)
    assert two[0] > one[0]
    assert two[1] >= one[1]
