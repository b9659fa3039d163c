import numpy as np
import pandas as pd
from click.testing import CliRunner

import marketmood as mm
from marketmood.cli.main import main
from marketmood.cli.regimes import FILES, FIT_FILES


def regimes(*arguments):
    return CliRunner().invoke(main, ["regimes", *map(str, arguments)], catch_exceptions=False)


def write(path, prices, column="Close", **dates):
    index = pd.date_range("2020-01-01", periods=len(prices), name="Date", **dates)
    pd.Series(prices, index, name=column).to_csv(path)
    return path


def test_a_simulated_file_gives_back_its_sentiment_and_a_model_to_reuse(tmp_path):
    run, out = mm.simulate(seed=1000), tmp_path / "out"
    result = regimes(write(tmp_path / "old.csv", run.prices[:800], "=1+1<script>"), "--out", out)
    assert "3 regimes" in result.output
    assert {path.name for path in out.glob("[!.]*")} == {*FILES, *FIT_FILES}
    assert (pd.read_csv(out / "hindsight.csv")["state"] == run.states[:800]).mean() > 0.96
    assert pd.read_csv(out / "current.csv")["column"][0] == "'=1+1<script>"
    page = (out / "regimes.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page

    saved = (out / "model.zip").read_bytes()
    result = regimes(write(tmp_path / "new.csv", run.prices), "--model", out / "model.zip", "--out", out)
    history = pd.read_csv(out / "history.csv")
    assert "no refit" in result.output
    assert history["look_ahead"].sum() == 800
    assert (history["state"][800:] == run.states[800:]).mean() > 0.9
    assert (out / "model.zip").read_bytes() == saved


def test_a_random_walk_of_intraday_bars_has_no_regimes(tmp_path):
    prices = 50 * np.exp(np.random.default_rng(1000).standard_t(4, 300).cumsum() / 1000)
    result = regimes(write(tmp_path / "walk.csv", prices, freq="5min", tz="Asia/Tokyo"), "--out", tmp_path)
    assert "No regimes" in result.output
    assert pd.read_csv(tmp_path / "regimes.csv")["regime"].tolist() == ["no regimes"]

    forced = regimes(tmp_path / "walk.csv", "--states", 3, "--out", tmp_path).output
    assert "differ in volatility" in forced
    assert "no clear sign" in forced


def test_bad_input_gets_a_message_and_writes_nothing(tmp_path):
    short = write(tmp_path / "short.csv", np.linspace(10, 20, 40))
    for options, message in ([], "too few rows"), (["--model", short], "not a saved marketmood model"):
        result = regimes(short, "--out", tmp_path / "out", *options)
        assert result.exit_code == 1
        assert message in result.output
    assert not (tmp_path / "out").exists()
    assert "short.csv is no folder" in regimes(short, "--out", short / "out").output
