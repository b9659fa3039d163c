"""The command, and the experiments that the workflow reads."""

from html import unescape

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import marketmood as mm
from marketmood.calibration.options import FILES
from marketmood.cli.main import main
from marketmood.study.loading import load_study, parse_study

OWN = """
import marketmood as mm

class Noise(mm.Simulator):
    prices = False
    priors = {"mean": [-1, 1]}

    def simulate(self, values, steps, rng):
        return rng.normal(values["mean"], 1, steps)

    def log_likelihood(self, values, series):
        return -0.5 * ((series - values["mean"]) ** 2).sum()
"""
FIXED = {"phi": 0.12, "chi": 1.5, "an": 1.79, "fundamental": 1}


def run(file, *options):
    return CliRunner().invoke(main, ["calibrate", str(file), "--out", str(file.parent / "out"), *options])


@pytest.fixture
def file(tmp_path):
    prices = mm.simulate_model("franke_westerhoff", steps=600)["price"]
    prices.set_axis(pd.bdate_range("2020-01-01", periods=600, name="date")).to_csv(
        path := tmp_path / "<b>.csv"
    )
    return path


def test_the_command_writes_what_the_library_gives(file):
    fixed = [f"--fix={name}={value}" for name, value in FIXED.items()]
    done = run(
        file,
        "--model=franke_westerhoff",
        "--prior=a0=-1,1",
        "--prior=sc=log_uniform:1,4",
        "--checks=50",
        *fixed,
    )
    assert done.exit_code == 0, done.output
    out, priors = file.parent / "out", {"a0": [-1, 1], "sc": {"log_uniform": [1, 4]}}
    assert {path.name for path in out.glob("[a-z]*")} == set(FILES)
    posterior = mm.calibrate(mm.read_prices(file), "franke_westerhoff", priors, FIXED, checks=50)
    pd.testing.assert_frame_equal(pd.read_csv(out / "draws.csv"), posterior.draws)
    assert pd.read_csv(out / "hidden.csv")["date"].iloc[0] == "2020-01-01"
    page = (out / "calibration.html").read_text()
    assert "<b>" not in page and "Joint moment coverage" in page
    assert all(text in done.output and text in unescape(page) for text in posterior.findings())
    assert load_study(out / "calibrated.yaml").experiments["calibrated"].values == posterior.values


def test_a_users_model_takes_negative_numbers(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    model = parse_study({"experiments": {"a": {"simulator": {"file": "own.py", "class": "Noise"}}}}, tmp_path)
    series = mm.simulate_model(model.experiments["a"].simulator.build(), {"mean": -0.5}, 100)
    series.to_csv(file := tmp_path / "x.csv")
    arguments = [f"--model={tmp_path}/own.py:Noise", "--draws=200", "--checks=50"]
    assert "name the column" in run(file, *arguments).output
    assert (done := run(file, *arguments, "--column=value")).exit_code == 0, done.output
    assert done.stderr.splitlines() == ["Sampling: 0%", "Checking: 0%"]
    assert pd.read_csv(tmp_path / "out" / "draws.csv")["mean"].mean() == pytest.approx(
        series["value"].mean(), abs=0.05
    )
    assert (
        load_study(tmp_path / "out" / "calibrated.yaml").experiments["calibrated"].simulator.name == "Noise"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "herdng"], "did you mean 'herding'"),
        (["--prior", "a0"], "an equals sign"),
        (["--prior", "a0=1"], "priors.a0: should be [low, high]"),
        (["--fix", "a=1", "--fix", "a=2"], "names a twice"),
        (["--fix", "a=[1"], "no YAML value"),
        (["--fix", "market.agnets=5"], "did you mean 'agents'"),
        (["--simulations", "3"], "simulations: should be greater"),
    ],
)
def test_bad_input_writes_nothing(file, options, message):
    done = run(file, *options)
    assert done.exit_code == 1 and message in done.output, done.output
    assert not (file.parent / "out").exists()


def study_of(entry, folder):
    return parse_study({"experiments": {"mine": {"prices": "sp500", **entry}}}, folder)


def test_a_resolved_config_reads_back_as_it_was(tmp_path):
    entry = {
        "calibrate": ["market", {"narrow": {"use": "herding", "priors": {"a1": [0, 0.5]}}}],
        "sentiment_test": True,
    }
    dumped = study_of(entry, tmp_path).model_dump(mode="json")
    assert parse_study(yaml.safe_load(yaml.safe_dump(dumped)), tmp_path).model_dump(mode="json") == dumped


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"calibrate": ["markt"]}, "mine.calibrate.markt: unknown model"),
        ({"calibrate": {"market": {"priors": {"market.agnets": [9, 99]}}}}, "market.agnets: unknown key"),
        ({"calibrate": {"market": {"route": "likelihood"}}}, "has no likelihood"),
        ({"calibrate": {"herding": {"prior": {}}}}, "herding.prior: unknown key; did you mean 'priors'"),
        ({"calibrate": []}, "is empty"),
        ({"calibrate": [], "sentiment_test": {"markets": {"sentiment": 0}}}, "should be a chain"),
    ],
)
def test_a_bad_experiment_is_refused_when_it_is_read(entry, message, tmp_path):
    with pytest.raises(mm.InputError, match=message):
        study_of(entry, tmp_path)
