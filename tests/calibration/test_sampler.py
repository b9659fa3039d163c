"""The route by likelihood, against posteriors and evidences that are known in closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marketmood as mm
from marketmood.calibration import smc
from marketmood.calibration.checks import check_table
from marketmood.calibration.facts import FACTS
from marketmood.calibration.reconciling import reconciled


class Level(mm.Simulator):
    """Independent normal numbers. `idle` changes nothing, and `extra` only adds to `mean`."""

    prices = False
    priors = {"mean": {"normal": [0, 2]}, "idle": [0, 1]}  # noqa: RUF012
    fixed = {"sd": 1.0, "extra": 0.0}  # noqa: RUF012

    def simulate(self, values, steps, rng):
        return rng.normal(values["mean"] + values["extra"], values["sd"], steps)

    def log_likelihoods(self, values, series):
        centre = values["mean"] + values["extra"]
        return stats.norm.logpdf(series[:, None], centre, values["sd"]).sum(axis=0)


SERIES = np.random.default_rng(0).normal(0.7, 1, 100)


def test_a_conjugate_model_gives_its_posterior_and_evidence():
    posterior = mm.calibrate(SERIES, Level, checks=100)
    precision = len(SERIES) + 1 / 4
    exact = stats.norm(SERIES.sum() / precision, precision**-0.5)
    assert stats.kstest(posterior.draws["mean"], exact.cdf).statistic < 0.05
    evidence = stats.multivariate_normal(cov=np.eye(len(SERIES)) + 4).logpdf(SERIES)
    assert posterior.log_evidence == pytest.approx(evidence, abs=0.2)
    assert posterior.converged and not posterior.outside
    assert posterior.unidentified == ["idle"]
    assert "The data did not identify idle." in posterior.findings()
    assert posterior.draws.equals(mm.calibrate(SERIES, Level, checks=50).draws)


def test_a_ridge_and_a_prior_that_is_too_narrow_are_named():
    ridge = mm.calibrate(SERIES, Level, {"extra": [-2, 2]}, {"idle": 0}, checks=50)
    assert list(ridge.draws) == ["mean", "extra"]
    assert any("mean and extra trade off" in text for text in ridge.findings())
    narrow = mm.calibrate(SERIES, Level, {"mean": [-2, 0.6]}, checks=50)
    assert any("draws of mean pile up" in text for text in narrow.findings())


def two_modes(scores):
    left, right = (stats.norm.logpdf(scores, centre, 0.05).sum(axis=1) for centre in (-1, 1))
    return np.logaddexp(left + np.log(0.25), right + np.log(0.75))


EVIDENCE_OF_TWO_MODES = 3 * stats.norm.logpdf(1, 0, 1.0025**0.5)


def test_separate_modes_get_their_weights():
    found = smc.sample(two_modes, 2000, 3, np.random.default_rng(1), lambda _: None)
    assert np.mean(found.scores[:, 0] > 0) == pytest.approx(0.75, abs=0.05)
    assert found.log_evidence == pytest.approx(EVIDENCE_OF_TWO_MODES, abs=0.3)


def test_runs_that_each_found_one_mode_are_reconciled():
    rng = np.random.default_rng(3)
    halves = [rng.normal(centre, 0.05, (500, 3)) for centre in (-1, 1)]
    runs = [smc.Particles(scores, two_modes(scores), 0.0, 0.0, 0) for scores in halves]
    for run in reconciled(two_modes, runs, lambda _: False, rng):
        assert np.mean(run.scores[:, 0] > 0) == pytest.approx(0.75, abs=0.06)
        assert run.log_evidence == pytest.approx(EVIDENCE_OF_TWO_MODES, abs=0.1)


def test_many_mild_misses_put_a_series_outside_and_runs_of_the_model_seldom_are():
    rng, names = np.random.default_rng(4), list(FACTS)
    runs = pd.DataFrame(rng.standard_normal((400, len(names))), columns=names)

    def outside(facts):
        return (
            check_table(pd.Series(facts, names), runs, False).query("verdict == 'outside'")["fact"].tolist()
        )

    assert outside(np.full(len(names), 1.8)) == ["together"]
    assert sum(bool(outside(facts)) for facts in rng.standard_normal((60, len(names)))) <= 2


def test_a_likelihood_that_is_zero_on_most_of_the_prior():
    found = smc.sample(
        lambda scores: np.where(scores[:, 0] > 1.5, 0, -np.inf),
        2000,
        1,
        np.random.default_rng(2),
        lambda _: None,
    )
    assert found.scores.min() > 1.5
    assert found.log_evidence == pytest.approx(stats.norm.logsf(1.5), abs=0.25)


def test_a_sampler_that_cannot_mix_says_so():
    class Needles(Level):
        def log_likelihoods(self, values, series):
            return 300 * np.sin(1e9 * values["mean"] * values["idle"]) * np.sin(1e7 * values["idle"])

    with pytest.warns(mm.CalibrationWarning) as caught:
        posterior = mm.calibrate(SERIES, Needles, draws=100, checks=50)
    assert not posterior.converged
    assert any("did not converge" in str(one.message) for one in caught)


def test_a_series_that_the_model_cannot_make_gets_no_posterior(tmp_path):
    with pytest.warns(mm.CalibrationWarning, match="lies outside"):
        posterior = mm.calibrate(SERIES.cumsum() / 10, Level, checks=100)
    assert posterior.outside
    page = posterior.save(tmp_path).read_text()
    assert "lies outside" in page.split("<p")[1]
    assert "90% interval" not in page + repr(posterior)
    assert "median" not in (tmp_path / "parameters.csv").read_text()
    assert (tmp_path / "calibrated.yaml").read_text().startswith("# The series lies outside")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"priors": {"maen": [0, 1]}}, "priors.maen: .* did you mean 'mean'"),
        ({"priors": {"mean": [1, 0]}}, "priors.mean: .*low < high"),
        ({"priors": {"mean": 1}}, "priors.mean: .*goes in fixed"),
        ({"priors": {"mean": {"log_uniform": [0, 1]}}}, "0 < low"),
        ({"priors": {"mean": [0, np.inf]}}, "finite"),
        ({"priors": {"mean": {"gauss": [0, 1]}}}, "unknown prior"),
        ({"priors": {"mean": [0, 1]}, "fixed": {"mean": 0}}, "also has a prior"),
        ({"fixed": {"mean": 0, "idle": 0}}, "no parameter is free"),
        ({"fixed": {"sd": -1}}, "likelihood of this series is zero"),
        ({"fixed": {"sd": "wide"}}, r"test_sampler.py, line \d+: "),
        ({"draws": 5}, "draws"),
        ({"seed": -1}, "seed"),
        ({"prices": SERIES[:10]}, "takes 50 to"),
        ({"prices": np.ones(60)}, "never change"),
        ({"prices": np.append(SERIES, np.nan)}, "position 100"),
        ({"model": "franke"}, "unknown model"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(mm.InputError, match=message):
        mm.calibrate(**{"prices": SERIES, "model": Level, **given})
