"""Kills, full disks, rival runs and edits in the middle of a run."""

import os
import resource
import signal
import subprocess
import sys
from base64 import urlsafe_b64encode
from pathlib import Path

import pandas as pd
import psutil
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
    shard = next(copied.results.glob("work/mine/simulate/*/0-1.zip")).relative_to(copied.folder)
    markers = copied.folder / ".snakemake" / "incomplete"
    markers.mkdir(parents=True)
    (markers / urlsafe_b64encode(bytes(shard)).decode()).write_text('{"external_jobid": null}')
    copied.mine["methods"]["sign"]["lag"] = 5
    copied.run(*arguments)
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]


PEEKS_ONE_STEP_AT_ONE_POINT = """
        if len(prices) > 1 and self.lag == 2:
            rose = np.append(prices[1:] >= prices[:-1], True)
        return (1 - SURE)"""


def test_one_peek_voids_all_causal_scores_and_fails_the_run(copied):
    method = copied.folder / "own.py"
    method.write_text(method.read_text().replace("\n        return (1 - SURE)", PEEKS_ONE_STEP_AT_ONE_POINT))
    copied.mine["grid"]["methods.sign.lag"] = [1, 2]
    copied.save()
    for _ in range(2):
        run = marketmood("run", "study.yaml", cwd=copied.folder)
        assert run.returncode == 1
        assert "mine: sign failed on every fit: filter looks ahead" in run.stderr
    scores = pd.read_csv(copied.results / "tables" / "scores.csv").groupby("method")["accuracy"]
    assert (scores.size()["sign"], scores.count()["sign"], scores.count()["majority"]) == (6, 0, 12)
    assert "causal scores are void" in (copied.results / "report.html").read_text()


def test_killing_the_command_ends_its_jobs_and_leaves_no_temporary_folder(copied, tmp_path_factory):
    copied.mine["methods"]["sign"]["lag"] = 2
    copied.save()
    gate, temporary = copied.folder / "gate", tmp_path_factory.mktemp("t")
    command = [sys.executable, "-m", "marketmood", "run", "study.yaml", "--cores", "1"]
    env = os.environ | {"GATE": str(gate), "BUSY": "1", "TMPDIR": str(temporary)}
    process = subprocess.Popen(command, cwd=copied.folder, env=env)
    wait_for(gate.with_suffix(".reached"), process)
    job, its_folder = gate.with_suffix(".pid").read_text().split()
    family = psutil.Process(process.pid).children(recursive=True)
    assert int(job) in [member.pid for member in family]
    assert Path(its_folder).is_relative_to(temporary)

    process.kill()
    process.wait()
    again = marketmood("run", "study.yaml", cwd=copied.folder)
    assert again.returncode == 0, again.stderr
    assert not [member for member in family if member.is_running() and member.status() != "zombie"]
    assert not list(temporary.iterdir())


def test_emptied_and_damaged_work_files_are_made_again(copied, reference):
    for path in (copied.results / "work").rglob("*"):
        if path.is_file() and path.name != "2-2.zip":
            path.write_bytes(b"")
    shard = next(copied.results.glob("work/mine/simulate/*/2-2.zip"))
    shard.write_bytes(shard.read_bytes().replace(b"NUMPY", b"NUMBY"))
    copied.mine["methods"]["sign"]["fail_below"] = -1
    copied.save()
    run = marketmood("run", "study.yaml", cwd=copied.folder)
    assert run.returncode == 0, run.stderr
    assert copied.tables() == reference.tables()
    assert not list(copied.results.rglob("*.edited-*"))


def test_a_fault_of_the_machine_is_not_stored_and_removes_no_result(copied, reference):
    method = copied.folder / "own.py"
    fault = 'if os.environ.get("BROKEN"): raise RuntimeError("CUDA error: launch failure")\n'
    method.write_text(method.read_text().replace("if gate :=", f"{fault}        if gate :="))
    copied.save()
    run = marketmood("run", "study.yaml", cwd=copied.folder, env=os.environ | {"BROKEN": "1"})
    assert run.returncode == 1
    assert "CUDA error" in run.stderr
    assert copied.tables() == reference.tables()
    assert copied.pending()["fit"] == 2


def test_an_edit_made_during_a_run_is_kept(copied):
    copied.mine["methods"]["sign"]["lag"] = 2
    process, gate = held_at_the_gate(copied)
    (copied.results / "tables" / "scores.csv").write_text("mine")
    gate.touch()
    finish(process)
    assert [path.read_text() for path in copied.results.glob("tables/scores.edited-*.csv")] == ["mine"]


def test_a_method_edited_during_its_fit_is_not_stored_under_the_old_code(fresh):
    process, gate = held_at_the_gate(fresh)
    (fresh.folder / "own_helper.py").write_text("SURE = 0.9\n")
    gate.touch()
    assert "own_helper.py changed after this run began" in process.communicate()[0]
    assert not list(fresh.results.glob("work/mine/sign/fit/*/*.zip"))


def test_a_data_file_edited_during_a_fit_is_not_stored_under_either_content(fresh):
    (fresh.folder / "sure.txt").write_text("0.5")
    reads = "import pathlib\nSURE = float(pathlib.Path(__file__).with_name('sure.txt').read_text())\n"
    (fresh.folder / "own_helper.py").write_text(reads)
    process, gate = held_at_the_gate(fresh)
    (fresh.folder / "sure.txt").write_text("0.75")
    gate.touch()
    assert "sure.txt changed after this run began" in process.communicate()[0]
    assert not list(fresh.results.glob("work/mine/sign/fit/*/*.zip"))


def test_failed_fits_are_counted_and_shown(copied):
    copied.mine["grid"] = {"market.agents": [100], "methods.sign.fail_below": [0, 1]}
    copied.save()
    run = marketmood("run", "study.yaml", cwd=copied.folder)
    assert run.returncode == 0, run.stderr
    assert "mine: sign failed on 3 fits" in run.stderr

    scores, board = (pd.read_csv(copied.results / "tables" / f"{n}.csv") for n in ("scores", "leaderboard"))
    missing = scores[scores["method"] == "sign"].groupby("methods.sign.fail_below")["accuracy"]
    assert (missing.size().tolist(), missing.count().tolist()) == ([3, 3], [3, 0])
    assert board.loc[board["method"] == "sign", "failed"].tolist() == [0, 3]
    assert "ArithmeticError: &lt;b&gt;no luck" in (copied.results / "report.html").read_text()
