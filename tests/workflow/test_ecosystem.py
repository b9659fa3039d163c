"""The workflow outside its checkout: installed, imported as a module, reported and exported."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from tests.workflow.harness import ROOT, jobs_in, marketmood


def python(*arguments, cwd=None):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(source, target):
    python("pip", "install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", target, source)
    return os.environ | {"PYTHONPATH": str(target)}


def test_a_wheel_runs_a_study_from_any_folder(fresh, reference, tmp_path):
    python("hatchling", "build", "--target", "wheel", "--directory", tmp_path / "dist", cwd=ROOT)
    env = install(next((tmp_path / "dist").glob("*.whl")), tmp_path / "site")
    fresh.save()
    fresh.results = fresh.folder / "it's {out} $HOME"
    run = marketmood("run", "study.yaml", "--out", fresh.results.name, cwd=fresh.folder, env=env)
    assert run.returncode == 0, run.stderr
    assert f"Results are in {fresh.results}" in run.stdout
    assert fresh.tables() == reference.tables()
    assert str(tmp_path / "site") in next(fresh.results.glob("work/simulate/*/task.json")).read_text()
    assert marketmood("config", cwd=tmp_path, env=env).stdout == (ROOT / "config" / "config.yaml").read_text()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_install_from_git_records_its_commit(tmp_path):
    env = install(f"git+{ROOT.as_uri()}", tmp_path / "site")
    (tmp_path / "c.yaml").write_text("experiments: {a: {replicates: 1, market: {steps: 30}, methods: []}}")
    run = marketmood("run", "c.yaml", cwd=tmp_path, env=env)
    assert run.returncode == 0, run.stderr
    provenance = json.loads((tmp_path / "results" / "run" / "provenance.json").read_text())
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    assert provenance["git"]["commit"] == head
    assert provenance["packages"]["numpy"] == np.__version__


def test_another_workflow_imports_this_one(copied, reference):
    copied.study["output"] = "results"
    copied.mine["methods"]["sign"]["lag"] = 2
    (copied.folder / "Snakefile").write_text(f"""
rule count:
    input: "results/tables/scores.csv"
    output: "rows.txt"
    shell: "wc -l < {{input}} > {{output}}"

module marketmood:
    snakefile: {str(ROOT / "workflow" / "Snakefile")!r}
    config: {copied.study!r}

use rule * from marketmood as mm_*
""")
    assert "mm_fit" in jobs_in(python("snakemake", "--cores", "2", "rows.txt", cwd=copied.folder))
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]
    assert int((copied.folder / "rows.txt").read_text()) == reference.tables()["scores.csv"].count(b"\n")
    assert jobs_in(python("snakemake", "--cores", "2", "rows.txt", cwd=copied.folder)) == {}


def test_snakemakes_report_has_captions(copied):
    process = copied.start("--report", "all.html")
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert (
        "Mean accuracy over the grid of mine, with 95% intervals." in (copied.folder / "all.html").read_text()
    )


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_exported_runs_equal_the_librarys(reference, tmp_path, kind):
    file = tmp_path / f"runs.{kind}"
    assert marketmood("export", "mine", file, "--results", reference.results).returncode == 0
    table = pd.read_csv(file, engine="pyarrow") if kind == "csv" else pd.read_parquet(file)
    run = mm.simulate({"agents": 100, "steps": 120}, seed=7, replicate=2)
    assert len(table) == 3 * 120
    last = table[(table["replicate"] == 2) & (table["market.agents"] == 100)]
    assert np.array_equal(last[["price", "volume", "state"]], run.to_frame())
    assert "exists" in marketmood("export", "mine", file, "--results", reference.results).stderr
