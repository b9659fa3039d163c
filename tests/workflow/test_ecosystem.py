"""The workflow outside its checkout: installed, imported as a module, reported and exported."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from tests.workflow.harness import ROOT, jobs_in, marketmood


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True, **options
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
    assert str(tmp_path / "site") in next(fresh.results.glob("work/mine/simulate/*/task.json")).read_text()
    assert marketmood("config", cwd=tmp_path, env=env).stdout == (ROOT / "config" / "config.yaml").read_text()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_install_from_git_has_the_weights_and_records_its_commit(tmp_path):
    env = install(f"git+{ROOT.as_uri()}", tmp_path / "site")
    (tmp_path / "c.yaml").write_text(
        "experiments: {a: {replicates: 1, market: {steps: 30}, methods: [pretrained]}}"
    )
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

use rule fit from marketmood as mm_fit with:
    resources: mem_mb=1234
""")
    output = python("snakemake", "--cores", "2", "rows.txt", cwd=copied.folder)
    assert "mm_fit" in jobs_in(output)
    assert "mem_mb=1234" in output
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]
    assert int((copied.folder / "rows.txt").read_text()) == reference.tables()["scores.csv"].count(b"\n")
    assert jobs_in(python("snakemake", "--cores", "2", "rows.txt", cwd=copied.folder)) == {}


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_module_from_git_finds_its_conda_environment(tmp_path):
    repository = tmp_path / "repository"
    for name in ("workflow", "envs"):
        shutil.copytree(ROOT / name, repository / name)
    git = "git init -q . && git add . && git -c user.name=a -c user.email=a@a commit -qm a && git tag v1"
    subprocess.run(git, shell=True, cwd=repository, check=True)
    (tmp_path / "Snakefile").write_text(f"""
module marketmood:
    snakefile: gitfile({str(repository)!r}, path="workflow/Snakefile", tag="v1")
    config: {{"experiments": {{"mine": {{"replicates": 1}}}}}}

use rule * from marketmood as mm_*
""")
    (conda := tmp_path / "bin" / "conda").parent.mkdir()
    info = json.dumps({"platform": "linux-64", "conda_prefix": "", "get": {"channel_priority": "strict"}})
    conda.write_text(f"#!/bin/sh\n[ $1 = --version ] && echo conda 25.1.0 || echo '{info}'\n")
    conda.chmod(0o755)
    env = os.environ | {"PATH": f"{conda.parent}{os.pathsep}{os.environ['PATH']}"}
    output = python("snakemake", "--dry-run", "--sdm", "conda", cwd=tmp_path, env=env)
    assert re.search(r"Conda environment \S+marketmood.yaml\S* will be created", output)
    assert jobs_in(output)["mm_simulate"] == 1
    before_the_jobs = output.partition("Building DAG of jobs")[0].partition("Config MD5")[2]
    assert len(before_the_jobs.split()) == 2, before_the_jobs
    assert not re.search("warning|ignored|not present", output, re.IGNORECASE)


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
    assert np.array_equal(last[list(run.to_frame())], run.to_frame())
    assert "exists" in marketmood("export", "mine", file, "--results", reference.results).stderr
