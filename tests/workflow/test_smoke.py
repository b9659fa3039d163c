import re

import pandas as pd

from tests.workflow.harness import ROOT, Project, marketmood, tables_in


def test_the_smoke_config_runs_every_rule_and_repeats_byte_for_byte(tmp_path):
    first = tmp_path / "first"
    run = marketmood("run", "smoke", "--out", first, "--cores", "2")
    assert run.returncode == 0, run.stderr
    assert "Warning" not in run.stderr

    rules = re.findall(r"^rule (\w+):", "".join(p.read_text() for p in ROOT.glob("workflow/rules/*")), re.M)
    logs = [path.read_text() for path in first.glob("work/**/*.log")]
    assert {log.split()[1].rstrip(":") for log in logs} == set(rules) - {"export"}
    assert all(re.search(r"Code: marketmood.*Finished in [\d.]+ s", log, re.DOTALL) for log in logs)
    for number in range(1, 7):
        assert (first / "figures" / f"figure{number}.pdf").read_bytes().startswith(b"%PDF")
        assert (first / "figures" / f"figure{number}.png").read_bytes().startswith(b"\x89PNG")
    scores = pd.read_csv(first / "tables" / "scores.csv")
    assert list(scores)[:7] == [
        "experiment",
        "replicate",
        "method",
        "split",
        "mode",
        "accuracy",
        "balanced_accuracy",
    ]
    assert scores["accuracy"].between(0, 1).all()
    assert set(scores.loc[scores["method"] == "paper_rnn", "mode"]) == {"causal"}
    assert pd.read_csv(first / "tables" / "paper.csv")["ours"].notna().all()
    opening = (first / "report.html").read_text().partition("<nav>")[0]
    assert "In hmm_sweep, " in opening and opening.count("<figure>") == 1

    # The resolved config alone repeats the run, through plain Snakemake, with other shards and cores.
    second = Project(tmp_path)
    second.run("--cores", "1", "--configfile", first / "run" / "config.yaml", "--config", "shard_size=1")
    assert tables_in(second.results) == tables_in(first)
    for figure in (first / "figures").glob("*.p??"):
        assert figure.read_bytes() == (second.results / "figures" / figure.name).read_bytes(), figure.name
