from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal, special, stats
from statsmodels.stats.multitest import multipletests

from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.returns.outlook import ExactOutlook, SimulatedOutlook
from marketmood.returns.scoring import significance
from marketmood.returns.scoring.outlook import fan_horizons, tabulate_outlooks
from marketmood.returns.scoring.record import score_forecasts
from marketmood.returns.scoring.verdict import verdict

RNG = np.random.default_rng(1000)
DRIFT = 0.5 * RNG.choice([-1, 1], 2000)
RETURNS = DRIFT + RNG.normal(size=2000)


def normal(mean, sd, returns=RETURNS):
    law = stats.norm(mean, sd)
    columns = {"log_density": law.logpdf(returns), "pit": law.cdf(returns), "prob_up": law.sf(0)}
    return pd.DataFrame({"return": returns, **columns, "q01": law.ppf(0.01), "q05": law.ppf(0.05)})


@pytest.mark.parametrize("steps", [5, 100, 3000])
def test_standard_error_equals_statsmodels_hac(steps):
    differences = 0.1 + signal.lfilter([1], [1, -0.6], np.random.default_rng(1001).standard_t(5, steps))
    lags = {"maxlags": significance.robust_lags(steps), "use_correction": False}
    peer = sm.OLS(differences, np.ones(steps)).fit(cov_type="HAC", cov_kwds=lags)
    test = significance.paired_test(differences)
    assert (test.gain, test.standard_error) == pytest.approx((peer.params[0], peer.bse[0]), rel=1e-10)


def test_autocorrelation_makes_no_false_findings():
    series = signal.lfilter([1], [1, -0.7], np.random.default_rng(1002).normal(size=(1500, 1000)))
    tests = pd.DataFrame(map(significance.paired_test, series))
    assert np.mean(stats.ttest_1samp(series, 0, axis=1).pvalue < 0.05) > 0.3
    assert 0.035 < np.mean(tests["p_value"] < 0.05) < 0.075
    assert ((tests["low"] > 0) | (tests["high"] < 0)).equals(tests["p_value"] < 0.05)


def test_holm_equals_statsmodels():
    p_values = np.random.default_rng(1003).uniform(size=20) ** 4
    np.testing.assert_allclose(significance.holm(p_values), multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("level", [0.01, 0.05])
def test_the_rate_of_breaches_gets_the_exact_binomial_test(level):
    counts = np.arange(253)
    p_values = np.array([significance.coverage_p_value(counts[:-1] < count, level) for count in counts])
    np.testing.assert_allclose(p_values[:40], [stats.binomtest(k, 252, level).pvalue for k in range(40)])
    assert 0.03 < stats.binom.pmf(counts, 252, level) @ (p_values < 0.05) <= 0.05


def test_clustering_is_tested_against_every_arrangement_of_the_breaches():
    def ratio(flags):
        pairs = np.bincount(2 * flags[:-1] + flags[1:], minlength=4).reshape(2, 2)
        return special.rel_entr(pairs, stats.contingency.expected_freq(pairs)).sum()

    every = np.array(list(product([False, True], repeat=9)))
    ratios, counts = np.array(list(map(ratio, every))), every.sum(axis=1)
    for flags, own in zip(every, ratios, strict=True):
        expected = np.mean(ratios[counts == flags.sum()] >= own - 1e-9)
        assert significance.independence_p_value(flags) == pytest.approx(expected)


def test_the_true_model_wins_and_a_narrow_one_is_found_out():
    tables = {"ewma": normal(0, 0.6), "herding": normal(DRIFT, 1), "gjr": normal(0.01, 1.25**0.5)}
    record = score_forecasts(tables)
    scores = record.scores.set_index("model")
    assert scores.index.tolist() == ["herding", "gjr", "ewma"]
    assert abs(scores.loc["herding", "gain"] - np.log(1.25) / 2) < 3 * scores.loc["herding", "standard_error"]
    for model, table in tables.items():
        exact = stats.kstest(table["pit"], "uniform").pvalue
        assert scores.loc[model, "uniformity_p_value"] == pytest.approx(exact, abs=0.005)
    assert record.running.groupby("model")["total_gain"].last()["herding"] == pytest.approx(
        2000 * scores.loc["herding", "gain"]
    )
    bins = record.calibration.eval("inside = band_low <= density <= band_high").groupby("model")
    assert bins["inside"].mean()["herding"] >= 0.85 > 0.3 > bins["inside"].mean()["ewma"]
    assert bins["band_high"].first()["gjr"] == stats.binom.ppf(0.975, 2000, 0.05) / 100
    coverage = record.coverage.groupby("model")["coverage_p_value"]
    assert coverage.min()["herding"] > 0.01 > coverage.max()["ewma"]
    correct = record.directions.set_index("model")["correct"]
    assert correct["herding"] == pytest.approx(stats.norm.cdf(0.5), abs=0.025)
    assert (correct["gjr"], correct["ewma"]) == (np.mean(RETURNS > 0), 0.5)
    sentences = verdict(record)
    assert sentences[0].startswith("Herding beats every baseline significantly")
    assert sentences[-1].startswith("Herding called the direction significantly better")


def test_verdict_when_a_baseline_is_best():
    sentences = verdict(score_forecasts({"herding": normal(0, 2), "gjr": normal(0, 1.1)}))
    assert sentences[0].startswith("Nothing beats the simple baselines: GJR-GARCH")
    assert sentences[1] == "Herding is significantly worse than GJR-GARCH."
    assert sentences[-1].startswith("No model called")


def test_a_lucky_one_of_many_is_not_significant():
    base, noise = normal(0, 1.1), np.random.default_rng(1005).normal(size=2000)
    noise -= noise.mean()
    gain = 2.3 * significance.paired_test(noise).standard_error
    lucky = {"gjr": base, "lucky": base.assign(log_density=base["log_density"] + noise + gain)}
    assert verdict(score_forecasts(lucky))[0].startswith("lucky beats every baseline")
    headline = verdict(score_forecasts(lucky | {f"other {i}": base for i in range(5)}))[0]
    assert headline.startswith("Nothing beats all the simple baselines")
    assert "not significant once all 6 comparisons are allowed for" in headline


def test_short_still_and_impossible_records_are_said_to_be_so():
    still = normal(0, 1, np.zeros(12))
    text = " ".join(verdict(score_forecasts({"gjr": still, "herding": still.assign(log_density=-np.inf)})))
    for phrase in ("cannot be tested", "never moved", "only 12 held-out steps", "stood still in 100%"):
        assert phrase in text


def test_models_must_share_their_returns():
    with pytest.raises(InputError, match="same held-out returns"):
        score_forecasts({"gjr": normal(0, 1), "herding": normal(0, 1, RETURNS[::-1])})


def test_outlook_tables_equal_the_normal_law():
    draws = np.random.default_rng(1006).normal(0, 4, 400_000)
    outlooks = {1: ExactOutlook(Predictive.of(1, 0, 2)), 4: SimulatedOutlook(draws)}
    tables = tabulate_outlooks(outlooks, [1, 4], last_price=50)
    risk, quantiles, densities = tables.risk, tables.quantiles, tables.densities
    sd, z = 2 * np.sqrt(risk["horizon"]), stats.norm.ppf(risk["level"])
    np.testing.assert_allclose(risk["value_at_risk"], -sd * z, rtol=0.01)
    np.testing.assert_allclose(risk["expected_shortfall"], sd * stats.norm.pdf(z) / risk["level"], rtol=0.01)
    prices = stats.lognorm(0.02 * np.sqrt(quantiles["horizon"]), scale=50).ppf(quantiles["level"])
    np.testing.assert_allclose(quantiles["price"], prices, rtol=1e-3)
    law = stats.norm(0, 2 * np.sqrt(densities["horizon"]))
    np.testing.assert_allclose(densities["density"], law.pdf(densities["return"]), atol=0.002)
    assert {1, 7, 250} <= set(fan_horizons([7, 250]))
