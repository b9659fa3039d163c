"""Price experiments: their config, and which tasks an edit changes. Nothing is run here."""

import shutil
from datetime import date

import pytest

from marketmood import InputError
from marketmood.core.sources import dependencies
from marketmood.core.targets import target_file
from marketmood.study.loading import load_study, parse_study
from marketmood.study.subject import Subject
from tests.workflow.harness import ROOT, Project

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


def fits(folder, **changes):
    """The tasks that read or fit, each as its rule, its model and its fingerprint."""
    project = Project(folder)
    project.study = {"experiments": {"mine": EXPERIMENT | changes}}
    tasks = [["", *task.split("/")] for task in project.planned()]
    return {
        (rule, model * (rule in FITTING[2:4]), code) for *_, model, rule, code in tasks if rule in FITTING
    }


def kinds(tasks):
    return sorted(f"{rule} {model}".strip() for rule, model, _ in tasks)


def test_an_edit_refits_only_what_it_touches(folder):
    before = fits(folder)
    models = EXPERIMENT["models"] | {"paper_arch": {"particles": 50}}
    (folder / "network" / "documents" / "new.md").write_text("changed")
    changed = fits(folder, models=models, regimes={"covariates": ["vix"]}) - before
    particles = ["particle_filter paper_arch"] * 2 + ["particle_filter paper_arch_sn"] * 2
    assert kinds(changed) == ["network", *particles, "regimes", "regimes"]


def test_a_price_files_content_counts_and_its_place_does_not(folder):
    before = fits(folder, regimes=False)
    (folder / "data").rename(folder / "moved")
    (folder / "moved" / "a.csv").rename(folder / "moved" / "z.csv")
    (folder / "moved" / "^b c.csv").write_text("B")
    assert len(fits(folder, prices="moved/*.csv", regimes=False) - before) == 1 + len(EXPERIMENT["models"])


def test_fitting_depends_on_no_figure_or_page():
    sources = [file.as_posix() for file in dependencies(target_file("marketmood.returns.jobs:forecast"))]
    assert any(file.endswith("returns/forecasting.py") for file in sources)
    assert not [file for file in sources if "/figures/" in file or "/marketmood/report/" in file]


def test_the_resolved_config_is_read_back_as_it_was(folder):
    dumped = study_of(folder).model_dump(mode="json")
    assert parse_study(dumped, ROOT).model_dump(mode="json") == dumped
    assert "agents" not in dumped["experiments"]["mine"]["models"]["paper_arch_sn"]


def test_one_file_of_a_pattern_can_be_ruled_on(folder):
    prices = ["data/*.csv", {"file": "data/a.csv", "real_moves": date(2020, 3, 16)}]
    for order in (prices, prices[::-1]):
        sources = study_of(folder, prices=order).experiments["mine"].prices
        assert [source.real_moves for source in sources] == [("2020-03-16",), ()]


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


def test_the_shipped_config_draws_the_papers_figures():
    figures = Subject(load_study(ROOT / "config" / "herding.yaml")).all_figures
    assert {f"herding_sp500_figure{number}" for number in range(1, 5)} <= figures.keys()
