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
from marketmood.returns.path.model import PathDependent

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
    curves = pd.read_csv(out / "densities.csv").query("horizon == 1")
    on_one_grid = curves.pivot(index="return", columns="model", values="density")
    assert np.trapezoid(on_one_grid, on_one_grid.index, axis=0) == pytest.approx(1, abs=0.03)


def test_a_clash_of_names_is_refused_before_any_fit(finished, tmp_path, prices):
    assert {path.name for path in finished[1].glob("[!.]*")} == set(FILES)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/risk.csv").write_text("mine")
    result = run(tmp_path, prices)
    assert "risk.csv is no result" in result.stderr
    assert "Fitting" not in result.stderr


def test_the_page_opens_with_the_ensembles_risk_in_percent(finished, prices):
    page, risk = (finished[1] / "forecast.html").read_text(), pd.read_csv(finished[1] / "risk.csv")
    np.testing.assert_allclose(risk["value_at_risk_percent"], -100 * np.expm1(-risk["value_at_risk"] / 100))
    bound = -100 * np.expm1(-risk["expected_shortfall"] / 100)
    assert (risk["expected_shortfall_percent"] / bound).between(0.95, 1.001).all()
    row = risk.query("model == 'ensemble' and horizon == 1 and level == 0.01").iloc[0]
    assert (
        page.index(f"{row['value_at_risk_percent']:.1f}"[:2])
        < page.index("held-out prices")
        < page.index("<img")
    )
    saved = mm.load_forecaster(finished[1] / "forecaster.zip")
    assert saved.outlook(prices, [1])[1].value_at_risk(0.01) == pytest.approx(row["value_at_risk"])
    record = pd.read_csv(finished[1] / "horizons.csv")
    assert record.groupby("horizon")["windows"].agg(set).to_dict() == {1: {80}, 10: {8}}
    assert set(record["model"]) == set(risk["model"])


def tables(folder):
    return {path.name: path.read_text() for path in (folder / "out").glob("*.csv") if path.name != "fits.csv"}


@pytest.mark.filterwarnings("ignore::marketmood.DataErrorWarning")
def test_an_update_appends_rows_and_equals_a_run_from_scratch(tmp_path, prices, monkeypatch):
    bars = pd.DataFrame({"High": prices * 1.01, "Low": prices.rolling(2, 1).min() * 0.99, "Close": prices})
    bars = pd.concat([bars, (bars[:20] / bars.iloc[0, 2] * prices.iloc[-1]).shift(420, "B")])
    bars.iloc[400] *= 100  # a misprint, which the first run ends on
    (scratch := tmp_path / "scratch").mkdir()
    options = ["--model", "path", "--horizon", "1", "--horizon", "5"]
    run(tmp_path, bars[:401], *options)
    before = tables(tmp_path)["held_out.csv"].splitlines()
    split = pd.read_csv(tmp_path / "out/fits.csv")["train_steps"][0]
    assert run(tmp_path, bars[:419], "--update").exit_code == 0
    with monkeypatch.context() as patch:
        patch.setattr(PathDependent, "fit", None)  # No refit is due.
        assert "by 1 prices" in run(tmp_path, bars, "--update").stdout
    run(scratch, bars, *options, "--train", str(split))
    assert tables(tmp_path) == tables(scratch)
    assert set(before) < set(tables(tmp_path)["held_out.csv"].splitlines())

    assert "--seed is 1" in run(tmp_path, bars, "--update", "--seed", "1").stderr
    assert "new ruling" in run(tmp_path, bars, "--update", "--data-error", "2020-03-02").stderr
    bars.iloc[30, 0] *= 1.01
    assert "revised, first at 2020-02-12: the range" in run(tmp_path, bars, "--update").stderr
    assert tables(tmp_path) == tables(scratch)


def test_several_symbols_give_a_summary_and_a_portfolio(tmp_path, prices):
    hedge = prices[::-1].set_axis(prices.index)
    wide = {"A": prices, SCRIPT: hedge, "NEW": prices[-30:]}
    stacked = pd.concat(wide, names=["symbol", "date"])
    options = ["--model", "path", "--horizon", "1", "--horizon", "5"]
    whole = run(tmp_path, stacked, *options)
    assert "NEW has no forecast: too few prices" in whole.stdout
    assert "<script" not in (tmp_path / "out/forecast.html").read_text()
    del wide["NEW"]
    gains = mm.forecast(wide, "path")["log_density"] - mm.forecast(wide, "egarch")["log_density"]
    assert pd.read_csv(tmp_path / "out/pooled.csv")["gain"].item() == pytest.approx(gains.mean())
    by_symbol = pd.read_csv(tmp_path / "out/summary.csv").groupby("symbol")["gain"].first()
    assert by_symbol.to_dict() == pytest.approx(gains.groupby("symbol").mean().to_dict())

    (held := tmp_path / "held").mkdir()
    options += ["--symbol", "A", "--symbol", SCRIPT, "--weights", "0.6,0.4"]
    assert run(held, stacked.drop(prices.index[-3:], level=1), *options).exit_code == 0
    assert "60% A" in run(held, stacked, "--update").stdout
    value = (1 + 0.6 * prices.pct_change() + 0.4 * hedge.pct_change()).fillna(1).cumprod()
    risk = pd.read_csv(held / "out/risk.csv").query("model == 'path' and horizon == 1 and level == 0.01")
    expected = mm.fit_forecaster(value, "path").outlook(value, [1])[1].value_at_risk(0.01)
    assert risk.set_index("symbol")["value_at_risk"]["(portfolio)"] == pytest.approx(expected, rel=1e-4)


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

    working = Backtest.fit
    monkeypatch.setattr(Backtest, "fit", only_ewma)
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
        (400, ["--weights", "60,40"], "sum to 100"),
        (400, ["--weights", "0.6,0.4"], "a weight for each"),
        (400, ["--train", "399"], "leaves none"),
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
