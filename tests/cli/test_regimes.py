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

    new = write(tmp_path / "new.csv", run.prices)
    result = regimes(new, "--model", out / "model.zip", "--out", tmp_path / "applied")
    history = pd.read_csv(tmp_path / "applied" / "history.csv")
    assert "no refit" in result.output
    assert history["look_ahead"].sum() == 800
    assert (history["state"][800:] == run.states[800:]).mean() > 0.9

    # Into its own folder, the model labels the new rows alone.
    saved, walked = (out / "model.zip").read_bytes(), pd.read_csv(out / "history.csv")
    assert regimes(new, "--model", out / "model.zip", "--out", out).exit_code == 0
    carried = pd.read_csv(out / "history.csv")
    pd.testing.assert_frame_equal(carried[:800].drop(columns="look_ahead"), walked)
    assert carried["regime"][800:].equals(history["regime"][800:])
    assert not carried["look_ahead"].any()
    assert (out / "model.zip").read_bytes() == saved


def test_an_update_equals_a_run_from_scratch_and_notices_revised_prices(tmp_path):
    prices, out = mm.simulate(seed=1000).prices[:300].copy(), tmp_path / "out"
    regimes(write(tmp_path / "prices.csv", prices[:230]), "--states", 3, "--out", out, "--update")
    before = (out / "history.csv").read_bytes()
    assert "Added 70 rows" in regimes(write(tmp_path / "prices.csv", prices), "--out", out, "--update").output
    regimes(tmp_path / "prices.csv", "--states", 3, "--out", tmp_path / "scratch")
    for name in FILES + FIT_FILES:
        assert (out / name).read_bytes() == (tmp_path / "scratch" / name).read_bytes(), name
    after = (out / "history.csv").read_bytes()
    assert after.startswith(before)

    def refusal(values, *options):
        result = regimes(write(tmp_path / "prices.csv", values), "--out", out, *options)
        assert (result.exit_code, (out / "history.csv").read_bytes()) == (1, after)
        return result.output

    assert "made with 3" in refusal(prices, "--update", "--states", 2)
    assert "give all the prices" in refusal(prices[:200], "--update")
    assert "new ruling" in refusal(prices, "--update", "--data-error", "2020-05-01")
    mm.fit(prices).save(tmp_path / "other.zip")
    assert "fitted on the new prices" in refusal([*prices, prices[-1]], "--model", tmp_path / "other.zip")
    prices[100] *= 1.001
    assert "revised, first at 2020-04-10" in refusal(prices, "--update")
    (out / "walk.zip").unlink()
    assert "walk.zip is missing" in refusal(prices, "--model", out / "model.zip")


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


def test_a_column_of_the_file_drives_the_transitions(tmp_path):
    frame = pd.DataFrame({"Close": mm.simulate(seed=1000).prices[:130], "Price": np.sin(np.arange(130))})
    frame.set_index(pd.date_range("2020-01-01", periods=130)).to_csv(file := tmp_path / "prices.csv")
    options = file, "--column", "Close", "--out", tmp_path / "out"
    assert "Multiplies the odds" in regimes(*options, "--covariate", "Price", "--states", 2).output
    assert regimes(*options, "--update").exit_code == 0
    assert pd.read_csv(tmp_path / "out" / "effects.csv")["covariate"].tolist() == ["Price", "Price"]
    assert "What drives the moves" in (tmp_path / "out" / "regimes.html").read_text(encoding="utf-8")
    assert "vix" in regimes(*options, "--covariate", "vix").output
