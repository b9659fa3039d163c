import subprocess
import sys
from html import escape

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import marketmood as mm
from marketmood.cli.forecast import FILES
from marketmood.cli.main import main
from marketmood.returns.forecasting import Backtest

SCRIPT = "<script>alert($1$)</script>"


def run(folder, prices, *options):
    prices.to_csv(folder / "prices.csv")
    arguments = ["forecast", str(folder / "prices.csv"), "--out", str(folder / "out"), *options]
    return CliRunner().invoke(main, arguments)


@pytest.fixture(scope="module")
def prices():
    returns = np.random.default_rng(1000).standard_t(5, 400) * np.repeat([0.5, 2, 0.5, 2], 100)
    return pd.Series(
        100 * np.exp(returns.cumsum() / 100), pd.bdate_range("2020-01-01", periods=400), name="Close"
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory, prices):
    folder = tmp_path_factory.mktemp("forecast")
    table = prices.rename("=1+1").to_frame().assign(symbol=SCRIPT)
    result = run(folder, table, "--horizon", "10", "--horizon", "1")
    assert result.exit_code == 0, result.output
    return result, folder / "out"


def test_tables_hold_what_the_library_gives(finished, prices):
    result, out = finished
    fits, scores, risk = (pd.read_csv(out / f"{name}.csv") for name in ("fits", "scores", "risk"))
    assert {"herding", "switching", "gjr", "ewma"} <= set(scores["model"]) == set(fits["model"])
    expected = mm.forecast(prices, "gjr")
    held_out = pd.read_csv(out / "held_out.csv", parse_dates=["date"]).query("model == 'gjr'")
    assert held_out["date"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(held_out[expected.columns], expected, rtol=1e-8)
    assert f"{expected['log_density'].mean():.4f}" in result.stdout
    assert "400 rows used" in result.stdout
    assert "Fitting the models: 0%" in result.stderr
    assert (risk["expected_shortfall"] > risk["value_at_risk"]).all()
    by_horizon = risk.pivot(index=["model", "level"], columns="horizon", values="value_at_risk")
    assert (by_horizon[10] > by_horizon[1]).all()


def test_a_clash_of_names_is_refused_before_any_fit(finished, tmp_path, prices):
    assert {path.name for path in finished[1].glob("[!.]*")} == set(FILES)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/risk.csv").write_text("mine")
    result = run(tmp_path, prices)
    assert "risk.csv is no result" in result.stderr
    assert "Fitting" not in result.stderr


def test_names_stay_text(finished):
    page = (finished[1] / "forecast.html").read_text()
    assert "<script" not in page
    assert escape(SCRIPT) in page
    assert page.count("<img") == page.count('src="data:image/png') == 6
    fits = pd.read_csv(finished[1] / "fits.csv")
    assert (set(fits["column"]), set(fits["symbol"])) == ({"'=1+1"}, {SCRIPT})


def test_a_model_that_fails_and_a_data_error_are_shown(tmp_path, prices, monkeypatch):
    def only_ewma(backtest, model):
        if type(model).__name__ != "Ewma":
            raise FloatingPointError("no optimum")
        return working(backtest, model)

    working = Backtest.run
    monkeypatch.setattr(Backtest, "run", only_ewma)
    prices = prices * np.where(np.arange(400) < 390, 100, 1)
    undated = prices.reset_index(drop=True).rename(SCRIPT).rename_axis("step")
    result = run(tmp_path, undated, "--model", "herding", "--horizon", "1")
    page = (tmp_path / "out/forecast.html").read_text()
    assert "<script" not in page
    for text in (result.stdout, page):
        assert "Herding failed, so it has no forecast: FloatingPointError: no optimum" in text
        assert "Left out as a data error, at step 390" in text
    assert pd.read_csv(tmp_path / "out/fits.csv").set_index("model").loc["herding", "status"] == "failed"
    assert pd.read_csv(tmp_path / "out/held_out.csv")["step"].iloc[-1] == 399


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (40, [], "give at least 64 prices"),
        (400, ["--model", "hurding"], "did you mean 'herding'"),
        (400, ["--model", "absent.py:Mine"], "there is no file"),
        (400, ["--real-move", "1999-01-01"], "no row is called"),
        (400, ["--column", "Open"], "no column 'Open'"),
        (400, ["--horizon", "0"], "--horizon"),
    ],
)
def test_bad_input_writes_nothing(rows, options, message, tmp_path, prices):
    result = run(tmp_path, prices.iloc[:rows], *options)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_loading_the_command_imports_nothing_heavy():
    code = "import sys, marketmood.cli.forecast; print({'numpy', 'pydantic', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
