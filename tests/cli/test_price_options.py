import click
import pytest
from click.testing import CliRunner

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.core.errors import InputError
from marketmood.prices.options import ReadingOptions


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(name="a/prices.csv", symbol=None, out=None):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("the prices")
        return PriceSource(path, None, symbol, out and tmp_path / out, {}, {})

    return make


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_every_reading_option_has_a_flag(source):
    seen = []
    command = click.command()(price_options(lambda source: seen.append(source)))
    CliRunner().invoke(command, [str(source().path), "--date-order", "dmy", "--skip-nonpositive"])
    assert seen[0].reading.keys() == ReadingOptions.model_fields.keys()
    assert ReadingOptions.parse(seen[0].reading) == ReadingOptions(date_order="dmy", skip_nonpositive=True)


@pytest.mark.parametrize("option", ["--symbol", "--column", "--sheet", "--out"])
def test_an_option_given_twice_is_refused(option, source):
    command = click.command()(price_options(lambda source: None))
    result = CliRunner().invoke(command, [str(source().path), option, "A", option, "B"])
    assert result.exit_code == 2
    assert f"'{option}': it was given more than once, as A and B" in result.output


def test_each_series_keeps_its_own_default_folder(source):
    runs = [source(), source("b/prices.csv"), source(symbol="../BTC/USD"), source(), source("b/prices.csv")]
    assert [str(run.write("forecast", {"x.csv": "x"})) for run in runs] == [
        "prices-forecast",
        "prices-forecast-2",
        "prices-BTC_USD-forecast",
        "prices-forecast",
        "prices-forecast-2",
    ]


def test_a_rerun_leaves_no_old_result_and_spares_other_files(source):
    folder = source(out="out").write("regimes", {"old.csv": "1", "both.csv": "1", "model.zip": "1"})
    (folder / "mine.txt").write_text("mine")
    source(out="out").write("regimes", {"both.csv": "2"}, keep=[folder / "model.zip"])
    assert contents(folder) == {"both.csv": "2", "mine.txt": "mine", "model.zip": "1"}


def test_neither_the_input_nor_a_users_file_is_replaced(source):
    run = source(out="a")
    (run.out / "mine.csv").write_text("mine")
    for name, problem in {"prices.csv": "an input", "mine.csv": "no result"}.items():
        with pytest.raises(InputError, match=f"{problem}.*--out"):
            run.write("forecast", {"first.csv": "x", name: "x"})
    assert contents(run.out) == {"prices.csv": "the prices", "mine.csv": "mine"}
