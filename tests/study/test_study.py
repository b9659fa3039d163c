from pathlib import Path

import pytest
import yaml

from marketmood.core.errors import InputError
from marketmood.core.sources import dependencies
from marketmood.regimes.catalog import METHODS, MethodListing
from marketmood.regimes.experiment import Experiment
from marketmood.study.loading import load_study, parse_study
from marketmood.study.shipped import shipped_configs


def study_of(text):
    return parse_study(yaml.safe_load(f"experiments: {{mine: {text}}}"), Path.cwd())


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("{replicate: 3}", "mine.replicate: unknown key; did you mean 'replicates'"),
        ("{market: {agents: 1}}", "mine.market.agents: should be greater than or equal to 2, not 1"),
        ("{market: {steps: yes}}", "mine.market.steps: should be a number"),
        ("{market: 5}", "mine.market: should be keys and values"),
        ("{market: {participation: 1.5}}", "mine.market.participation: should be from 0 to 1"),
        ("{market: {groups: [{share: 0.5}]}}", "mine.market.groups: the shares sum to 0.5"),
        ("{sentiment: {stay: [0.98, 0.95]}}", "mine.sentiment.stay: should be .low, high."),
        ("{sentiment: {levels: [1, -1], matrix: [[1, 0], [0.5, 0.4]]}}", "matrix: row 2 sums to 0.9"),
        ("{sentiment: {matrix: [[1]]}}", "mine.sentiment.matrix: should be 3 by 3"),
        ("{sentiment: {values: [0, 1], at: [500]}}", "mine.sentiment.at: should rise, strictly between"),
        ("{sentiment: {states: 4}}", "the number of the sentiment's levels sets"),
        (
            "{market: {groups: [{share: 1, sentiment: {}}]}, grid: {sentiment.strength: [1]}}",
            "mine.grid.sentiment.strength: changes nothing",
        ),
        ("{sentiment: 0.5}", "mine.methods: this sentiment has no states"),
        ("{methods: [swiching]}", "mine.methods.swiching: unknown method; did you mean 'switching'"),
        ("{methods: [{switching: 3}]}", "mine.methods.switching: should be keys and values, not 3"),
        ("{methods: [switching, switching]}", "mine.methods.switching: is named twice"),
        ("{methods: [{paper_rnn: {unrol: 5}}]}", "mine.methods.paper_rnn.unrol: unknown key"),
        ("{methods: [{'a/b': {use: lstm}}]}", "mine.methods.a/b: a name has"),
        ("{methods: [{own: {file: absent.py, class: Own}}]}", "mine.methods.own: there is no file"),
        (
            "{methods: [{switching: {signals: [volume, spread]}}]}",
            "mine.methods.switching.signals: this auction has no column 'spread'; choose from volume, flow$",
        ),
        (
            "{market: {mechanism: book}, methods: [{fear: {use: switching, covariates: [vix]}}]}",
            "mine.methods.fear.covariates: this book has no column 'vix'; choose from volume, flow, open",
        ),
        (
            "{methods: [{oracle: {signals: [high]}}], grid: {market.mechanism: [auction, book]}}",
            "at market.mechanism = auction: methods.oracle.signals: this auction has no column 'high'",
        ),
        ("{methods: [lstm], train: 1}", "mine.train: should leave a test part"),
        ("{market: {steps: 5}}", "mine.market.steps: leaves 5 prices"),
        ("{grid: {market.agent: [10]}}", "mine.grid.market.agent: there is no such key; did you mean"),
        ("{grid: {market.agents: 10}}", "mine.grid.market.agents: should be a list"),
        ("{grid: {market.agents: [10, 0]}}", "mine.grid: at market.agents = 0: market.agents: should be"),
        ("{replicates: 1000000000}", "mine.replicates: should be less than or equal to 1000000"),
        ("{replicates: 100000, market: {steps: 1000000}}", "the limit is 10,000,000,000"),
    ],
)
def test_a_bad_value_is_named_by_its_key(experiment, message):
    with pytest.raises(InputError, match=message):
        study_of(experiment)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nseed: 2\n", "line 2: 'seed' is given twice"),
        (b"experiments:\n\tmine: {}\n", "line 2: .*spaces, not tabs"),
        (b"", "should hold keys and values"),
        (b"# caf\xe9\nseed: 1\n", "not YAML in UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "c.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "c.yaml")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = 1 / 0\n", "own.py, line 2: ZeroDivisionError"),
        ("class Own: pass\n", "should be a subclass of marketmood.Method"),
        ("import marketmood as mm\nclass Own(mm.Method): pass\n", "should define filter and fit"),
        ("", "defines nothing called 'Own'"),
    ],
)
def test_a_faulty_method_file_is_refused_before_any_job(tmp_path, source, message):
    (tmp_path / "own.py").write_text(source)
    given = {"experiments": {"mine": {"methods": [{"own": {"file": "own.py", "class": "Own"}}]}}}
    with pytest.raises(InputError, match=message):
        parse_study(given, tmp_path)


def test_only_a_method_that_reads_columns_must_name_known_ones(tmp_path):
    (tmp_path / "own.py").write_text(
        "import marketmood as mm\n"
        "class Plain(mm.Method):\n    signals: tuple[str, ...] = ('fast', 'slow')\n"
        "    def fit(self, sample): ...\n    def filter(self, parameters, prices): ...\n"
        "class Reader(Plain, mm.SignalMethod): pass\n"
    )

    def parse(entry):
        methods = {"own": {"file": "own.py", **entry}}
        return parse_study({"experiments": {"mine": {"methods": methods}}}, tmp_path)

    parse({"class": "Plain"})
    parse({"class": "Reader", "signals": ["Volume"]})
    with pytest.raises(InputError, match=r"methods\.own\.signals: this auction has no column 'fast'"):
        parse({"class": "Reader"})


def test_methods_in_two_folders_each_get_their_own_helper_package(tmp_path):
    source = (
        "import marketmood as mm\nfrom helpers.sizes import WINDOW\n"
        "class Own(mm.Method):\n    window: int = WINDOW\n"
        "    def fit(self, sample): ...\n    def filter(self, parameters, prices): ...\n"
    )
    for folder, window in (("a", 5), ("b", 50)):
        (tmp_path / folder / "helpers").mkdir(parents=True)
        (tmp_path / folder / "own.py").write_text(source)
        (tmp_path / folder / "helpers" / "sizes.py").write_text("from . import WINDOW")
        (tmp_path / folder / "helpers" / "__init__.py").write_text(f"WINDOW = {window}")
    methods = {name: {"file": f"{name}/own.py", "class": "Own"} for name in "ab"}
    parsed = (
        parse_study({"experiments": {"mine": {"methods": methods}}}, tmp_path).experiments["mine"].methods
    )
    assert [choice.options.window for choice in parsed.values()] == [5, 50]
    assert tmp_path / "a" / "helpers" / "__init__.py" in dependencies(tmp_path / "a" / "own.py")


def test_a_built_in_method_may_keep_its_options_in_its_own_file(monkeypatch):
    monkeypatch.setitem(METHODS, "new", MethodListing(METHODS["gaussian_hmm"].target))
    choice = study_of("{methods: [{new: {starts: 3}}]}").experiments["mine"].methods["new"]
    assert choice.dump()["use"] == "new" and choice.build().starts == 3
    with pytest.raises(InputError, match=r"methods\.new\.start: unknown key; did you mean 'starts'"):
        study_of("{methods: [{new: {start: 3}}]}")


def test_too_many_jobs_are_refused():
    with pytest.raises(InputError, match="shard_size: gives 250,000 jobs, and the limit is 100,000"):
        parse_study({"shard_size": 1, "experiments": {"mine": {"replicates": 50_000}}}, Path.cwd())


def test_spelling_and_order_do_not_change_the_resolved_config():
    one = study_of(
        "{methods: [switching, majority], market: {volatility: 1e-2, agents: 50}, "
        "grid: {market.steps: [200, 100]}}"
    )
    other = study_of(
        "{grid: {market.steps: [100.0, 2e2]}, market: {agents: 5e1, volatility: 0.01}, "
        "methods: {majority: , switching: {}}}"
    )
    assert one.model_dump_json() == other.model_dump_json()


def test_a_grid_reaches_method_options_and_ranges():
    grid = "{methods.paper_rnn.unroll: [10, 20], sentiment.stay: [[0.6, 0.8], [0.9, 0.95]]}"
    points = study_of(f"{{methods: [paper_rnn], grid: {grid}}}").experiments["mine"].points
    found = [(p.experiment.methods["paper_rnn"].options.unroll, p.experiment.sentiment.stay) for p in points]
    assert found == [(10, (0.6, 0.8)), (10, (0.9, 0.95)), (20, (0.6, 0.8)), (20, (0.9, 0.95))]


@pytest.mark.parametrize("path", sorted(set(shipped_configs().values())), ids=lambda path: path.stem)
def test_shipped_configs_are_valid_and_their_resolved_form_reads_back(path):
    resolved = load_study(path).model_dump(mode="json")
    assert parse_study(resolved, Path.cwd()).model_dump(mode="json") == resolved


def test_omitted_keys_take_the_papers_values_and_experiments_do_not_merge():
    paper = parse_study({"seed": 3}, Path.cwd())
    assert paper.seed == 3
    assert paper.experiments["hmm_sweep"].scenario == Experiment.parse({}).scenario
    assert list(study_of("{}").experiments) == ["mine"]
