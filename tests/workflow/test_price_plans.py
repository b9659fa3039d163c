"""Price experiments: their config, and which tasks an edit changes. Nothing is run here."""

import copy
import shutil

import pytest
from marketmood.pipeline.plan_study import plan_study

from marketmood import InputError
from marketmood.study.loading import load_study, parse_study
from tests.workflow.harness import ROOT

FITTING = ("read_prices", "network", "forecast", "particle_filter", "regimes")
EXPERIMENT = {
    "prices": "data/*.csv",
    "models": {"ewma": {}, "herding": {"agents": 8}, "paper_arch": {}, "paper_arch_sn": {}},
    "replicates": 2,
    "regimes": True,
    "stylised_facts": True,
    "network": {"holders": "network/made-up-holders.csv", "documents": "network/documents"},
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.csv").write_text("a")
    (tmp_path / "data" / "^b c.csv").write_text("b")
    shutil.copytree(ROOT / "config" / "example-network", tmp_path / "network")
    return tmp_path


def study_of(folder, name="mine", **changes):
    return parse_study({"experiments": {name: EXPERIMENT | changes}}, folder)


def fits(study, folder):
    plan = plan_study(study, folder / "results")[0]
    return {output for output in plan.outputs_in_use() if output.startswith(tuple(f"{r}/" for r in FITTING))}


def kinds(outputs):
    return sorted(output.rpartition("/")[0][:-16].rstrip("-/") for output in outputs)


def test_one_models_option_refits_that_model_only(folder):
    models = copy.deepcopy(EXPERIMENT["models"])
    models["paper_arch"]["particles"] = 50
    changed = fits(study_of(folder, models=models), folder) - fits(study_of(folder), folder)
    assert kinds(changed) == ["particle_filter/paper_arch"] * 2


def test_a_price_files_content_counts_and_its_place_does_not(folder):
    before = fits(study_of(folder, regimes=False), folder)
    (folder / "data").rename(folder / "moved")
    (folder / "moved" / "a.csv").rename(folder / "moved" / "z.csv")
    moved = study_of(folder, prices="moved/*.csv", regimes=False)
    assert fits(moved, folder) == before
    (folder / "moved" / "z.csv").write_text("A")
    assert len(fits(moved, folder) - before) == 1 + len(EXPERIMENT["models"])


@pytest.mark.parametrize("file", ["made-up-holders.csv", "documents/placing.txt", "documents/new.md"])
def test_the_networks_files_reach_only_the_models_that_take_its_values(folder, file):
    before = fits(study_of(folder), folder)
    (folder / "network" / file).write_text("changed")
    changed = fits(study_of(folder), folder) - before
    assert kinds(changed) == ["network"] * 2 + ["particle_filter/paper_arch_sn"] * 2


def test_fitting_depends_on_no_figure_or_page(folder):
    plan = plan_study(study_of(folder), folder / "results")[0]
    sources = {
        file for name, task in plan.tasks.items() if name.split("/")[0] in FITTING for file in task.digests
    }
    assert any(file.endswith("particle_steps.py") for file in sources)
    assert not [file for file in sources if "/marketmood/figures/" in file or "/marketmood/report/" in file]


def test_the_resolved_config_plans_the_same_tasks(folder):
    study = study_of(folder)
    assert fits(parse_study(study.model_dump(mode="json"), ROOT), folder) == fits(study, folder)


def test_files_and_symbols_fan_out(folder):
    prices = ["sp500", "data/*.csv", {"file": "data/a.csv", "symbol": ["^N225", 7203], "column": 2}]
    sources = study_of(folder, prices=prices).experiments["mine"].prices
    assert [source.name for source in sources] == ["7203", "a", "b_c", "N225", "sp500"]
    assert (sources[0].symbol, sources[0].column, sources[3].symbol) == ("7203", "2", "^N225")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prices": "sp50"}, "mine.prices: no file matches .*sp50.*sp500, nasdaq"),
        ({"prices": ["data/a.csv", "data/*.csv"]}, "two series are called 'a'"),
        ({"prices": {"file": "data/a.csv", "colum": "x"}}, "mine.prices.colum: unknown key; did you mean"),
        ({"prices": {"file": "data/a.csv", "name": "../up"}}, "a name has up to"),
        ({"prices": {"file": "data/a.csv", "symbol": True}}, "in quotes"),
        ({"models": ["herdng"]}, "mine.models.herdng: unknown model; did you mean 'herding'"),
        ({"models": {"garch": {"use": "gjr"}}}, "name of its own"),
        ({"models": {"paper_arch": {"particles": 0}}}, "mine.models.paper_arch.particles"),
        ({"compare": ["gjr"]}, "mine.compare: 'gjr' is not among the models"),
        ({"network": {"holders": "network/made-up-holders.csv"}}, "mine.network.counts: give either"),
        ({"network": {"holders": "network/made-up-holders.csv", "documents": "data"}}, "holds no .txt"),
    ],
)
def test_mistakes_name_their_key(folder, changes, message):
    with pytest.raises(InputError, match=message):
        study_of(folder, **changes)


def test_the_shipped_config_plans_the_papers_figures(tmp_path):
    plan = plan_study(load_study(ROOT / "config" / "herding.yaml"), tmp_path)[0]
    assert {f"figures/herding_sp500_figure{number}.pdf" for number in range(1, 5)} <= plan.published.keys()
