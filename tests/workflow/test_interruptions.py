"""Kills, full disks, rival runs and edits in the middle of a run."""

import os
import resource
import signal
import subprocess
import sys
from base64 import urlsafe_b64encode

import pandas as pd
import pytest

from tests.workflow.harness import finish, marketmood, wait_for


def held_at_the_gate(project):
    gate = project.folder / "gate"
    project.env = os.environ | {"GATE": str(gate)}
    process = project.start("--cores", "1", start_new_session=True)
    project.env = None
    wait_for(gate.with_suffix(".reached"), process)
    return process, gate


def test_a_rival_is_refused_and_a_config_edit_does_not_reach_queued_jobs(fresh, reference):
    process, gate = held_at_the_gate(fresh)
    fresh.mine["methods"]["sign"]["lag"] = 9
    fresh.save()
    rival = marketmood("run", "study.yaml", cwd=fresh.folder)
    gate.touch()
    finish(process)
    assert rival.returncode == 1
    assert "another run is using" in rival.stderr
    assert fresh.tables() == reference.tables()
    assert fresh.pending()["fit"] == 2


def test_the_same_command_finishes_after_a_full_disk_and_a_kill(fresh, reference):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    full = fresh.start(preexec_fn=no_room)
    full.communicate()
    assert full.returncode != 0

    process, _ = held_at_the_gate(fresh)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    fresh.run()
    assert fresh.tables() == reference.tables()


@pytest.mark.parametrize("arguments", [(), ("--rerun-incomplete",), ("--forcerun", "simulate")], ids=str)
def test_a_run_finishes_past_a_whole_file_that_snakemake_never_saw_finished(copied, reference, arguments):
    """A kill can land between a job's last write and Snakemake's note of it."""
    shard = next(copied.results.glob("work/simulate/*/0-1.zip")).relative_to(copied.folder)
    markers = copied.folder / ".snakemake" / "incomplete"
    markers.mkdir(parents=True)
    (markers / urlsafe_b64encode(bytes(shard)).decode()).write_text('{"external_jobid": null}')
    copied.mine["methods"]["sign"]["lag"] = 5
    copied.run(*arguments)
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]


def test_a_filter_that_looks_ahead_is_not_scored(copied):
    method = copied.folder / "own.py"
    method.write_text(method.read_text().replace("rose = prices >=", "rose = prices[::-1] >="))
    copied.run()
    fits = pd.read_csv(copied.results / "tables" / "fits.csv").query("method == 'sign'")
    assert fits["failure"].str.contains("filter looks ahead").tolist() == [True] * 3


def test_killing_the_command_alone_frees_the_folder(copied):
    copied.mine["methods"]["sign"]["lag"] = 2
    copied.save()
    gate = copied.folder / "gate"
    command = [sys.executable, "-m", "marketmood", "run", "study.yaml"]
    process = subprocess.Popen(command, cwd=copied.folder, env=os.environ | {"GATE": str(gate)})
    wait_for(gate.with_suffix(".reached"), process)
    process.kill()
    process.wait()
    again = marketmood("run", "study.yaml", cwd=copied.folder)
    gate.touch()
    assert again.returncode == 0, again.stderr


def test_a_method_edited_during_its_fit_is_not_stored_under_the_old_code(fresh):
    process, gate = held_at_the_gate(fresh)
    (fresh.folder / "own_helper.py").write_text("SURE = 0.9\n")
    gate.touch()
    assert "own_helper.py changed after this run began" in process.communicate()[0]
    assert not list(fresh.results.glob("work/fit/sign-*/*.zip"))


def test_failed_fits_are_counted_and_shown(copied):
    copied.mine["grid"] = {"market.agents": [100], "methods.sign.fail_below": [0, 1]}
    copied.save()
    run = marketmood("run", "study.yaml", cwd=copied.folder)
    assert run.returncode == 0, run.stderr
    assert "sign failed on 3 fits" in run.stderr

    scores, board = (pd.read_csv(copied.results / "tables" / f"{n}.csv") for n in ("scores", "leaderboard"))
    missing = scores[scores["method"] == "sign"].groupby("methods.sign.fail_below")["accuracy"]
    assert (missing.size().tolist(), missing.count().tolist()) == ([3, 3], [3, 0])
    assert board.loc[board["method"] == "sign", "failed"].tolist() == [0, 3]
    assert "ArithmeticError: &lt;b&gt;no luck" in (copied.results / "report.html").read_text()
