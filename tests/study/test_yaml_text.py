import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from marketmood.core.errors import InputError
from marketmood.core.settings import Settings
from marketmood.study.loading import load_study, read_yaml
from marketmood.study.shipped import shipped_configs
from marketmood.study.yaml_text import format_yaml, parse_yaml

BOMB = "a0: &a0 [lol]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(100))


class Options(Settings):
    symbol: str | None = None
    switch: bool = False
    count: int | None = None
    rate: float = 0


def load(folder, text):
    (folder / "c.yaml").write_text(text)
    return load_study(folder / "c.yaml")


@pytest.mark.parametrize(
    "word", ["ON", "NO", "TRUE", "NULL", "0700", "7203", "1:30", "0o17", "2020_01", "2020-01-02", "="]
)
def test_a_word_stays_as_typed_where_text_is_expected(word):
    assert Options.parse(parse_yaml(f"symbol: {word}")).symbol == word


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("switch: yes", True),
        ("switch: OFF", False),
        ("count: 010", 10),
        ("count: 10_000", 10_000),
        ("count: 1e3", 1000),
        ("rate: 1e-3", 0.001),
        ("rate: -.5", -0.5),
        ("count:", None),
    ],
)
def test_numbers_and_switches_mean_what_they_say(text, value):
    assert getattr(Options.parse(parse_yaml(text)), text.split(":")[0]) == value


@pytest.mark.parametrize("text", ["count: 1:30", "count: 0o17", "count: yes", "rate: .nan", "symbol: 1.10"])
def test_what_cannot_be_kept_is_refused(text):
    with pytest.raises(InputError, match=text.split(":")[0]):
        Options.parse(parse_yaml(text))


def test_a_config_keeps_its_names_and_finds_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    names = "no: {}, 1.10: {}, 1.1: {}, null: {prices: sp500, regimes: yes, stylised_facts: no}"
    study = load(tmp_path, f"seed: 010\noutput: ~/res\nexperiments: {{{names}}}")
    assert (study.seed, study.output) == (10, str(tmp_path / "res"))
    assert set(study.experiments) == {"no", "1.10", "1.1", "null"}
    assert study.experiments["null"].regimes
    assert not study.experiments["null"].stylised_facts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nexperiments: &a {mine: *a}", "line 2: this anchor holds an alias to itself"),
        ("experiments: &a {<<: *a}", "alias to itself"),
        (BOMB, "aliases written out"),
        (CHAIN, "nested more than"),
        ("seed: " + "[" * 5000, "nested more than"),
        ("? [a]\n: 1", "a key should be a name"),
        ("seed: !!python/name:os.getcwd", "no meaning"),
        ("seed: " + "9" * 5000, "as a number"),
        ("<<: 3", "takes keys and values"),
    ],
    ids=range(9),
)
def test_a_tangled_file_gets_a_clear_error(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_anchors_and_merges_agree_with_pyyaml():
    text = "a: &a {x: 1, y: 2}\nb: &b {x: 3, z: 4}\nc: {y: 5, <<: [*a, *b]}"
    assert parse_yaml(text) == yaml.safe_load(text)
    for path in shipped_configs().values():
        assert read_yaml(path).keys() == yaml.safe_load(path.read_text()).keys()


@given(st.lists(st.text("019e._-+:NO", max_size=4) | st.floats(-1e30, 1e30) | st.integers() | st.booleans()))
def test_what_is_written_reads_back(values):
    data = {"no": [*values, "1e3", "yes", None]}
    assert parse_yaml(format_yaml(data)) == data
