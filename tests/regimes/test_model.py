"""The checks around every method: bad input and a faulty method both get a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.core.archive import write_archive

PRICES = 100 + np.sin(np.arange(50))
LABELS = np.arange(50) % 3


class Even(mm.Method):
    weight: float = 1.0

    def fit(self, sample):
        return mm.Fit({"row": np.full(sample.states, self.weight / sample.states)}, False, 7)

    def filter(self, parameters, prices):
        return np.tile(parameters["row"], (len(prices), 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "swiching"}, "did you mean 'switching'"),
        ({"method": dict}, "a name or a subclass of Method"),
        ({"method": Even()}, "a name or a subclass of Method"),
        ({"method": "paper_hmm", "bin": 5}, r"paper_hmm\.bin: unknown key; did you mean 'bins'"),
        ({"method": "paper_rnn", "hidden": 0}, r"paper_rnn\.hidden"),
        ({"method": "lstm", "accelerator": "abacus"}, r"lstm\.accelerator"),
        ({"states": 0}, "states should be a whole number"),
        ({"states": 2.5}, "states should be a whole number"),
        ({"seed": -1}, "seed should be a whole number"),
        ({"prices": PRICES[:5]}, "too few prices"),
        ({"prices": np.ones(50)}, "constant series"),
        ({"prices": np.diff(PRICES)}, "prices, not returns"),
        ({"prices": np.append(PRICES, np.nan)}, "position 50"),
        ({"prices": np.ones((50, 2))}, "one series"),
        ({"prices": pd.Series(PRICES, pd.date_range("2020", periods=50)[::-1])}, "oldest first"),
        ({"method": "majority"}, "pass labels="),
        ({"method": "majority", "labels": LABELS[1:]}, "one state for each of 50 prices"),
        ({"method": "majority", "labels": LABELS - 1}, r"states from 0 \(the most bullish\) to 2"),
        ({"method": "majority", "labels": LABELS / 2}, "states from 0"),
        ({"method": "majority", "labels": ["up"] * 50}, "states from 0"),
        ({"method": "majority", "labels": LABELS, "transition": np.eye(2)}, r"shape \(3, 3\)"),
        ({"method": "majority", "labels": LABELS, "transition": [[1], [0, 1]]}, "table of numbers"),
        ({"method": "majority", "labels": LABELS, "transition": np.ones((3, 3))}, "summing to 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(mm.InputError, match=message):
        mm.fit(**{"prices": PRICES, "method": Even, **arguments})


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ({"row": [1, 0, 0]}, "should return a Fit, not dict"),
        (mm.Fit({"row": [np.nan, 0, 0]}), "'row' should hold numbers, and no NaN"),
        (mm.Fit({"row": [1, 0, 0], "note": "text"}), "'note' should hold numbers"),
        (mm.Fit({"row": [1, 0, 0], "transition": np.zeros((3, 3))}), "transition should hold probabilities"),
        (mm.Fit({"row": [0, 0, 0, 1]}), "should give states from 0"),
    ],
)
def test_a_faulty_fit_is_named(returned, message):
    class Faulty(Even):
        def fit(self, sample):
            return returned

    with pytest.raises(mm.InputError, match=message):
        mm.fit(PRICES, Faulty)


def test_rows_that_are_not_probabilities_are_refused():
    with pytest.raises(mm.InputError, match=r"Even\.filter should hold probabilities"):
        mm.fit(PRICES, Even, weight=2).filter(PRICES)


def test_diagnostics_come_from_the_fit_and_its_path():
    model = mm.fit(PRICES, Even)
    assert (model.diagnostics.hit_limit, model.diagnostics.iterations) == (True, 7)
    assert model.diagnostics.empty_states == [1, 2]
    assert model.transition is None


def test_a_users_model_loads_only_with_its_class(tmp_path):
    mm.fit(PRICES, Even, 4).save(tmp_path / "even.zip")
    with pytest.raises(mm.InputError, match="pass that class"):
        mm.load(tmp_path / "even.zip")
    np.testing.assert_array_equal(mm.load(tmp_path / "even.zip", Even).filter([5.0]), [[0.25] * 4])


def test_files_that_are_not_models_are_refused(tmp_path):
    model, path = mm.fit(PRICES, "majority", labels=LABELS), tmp_path / "model.zip"
    with pytest.raises(mm.InputError, match="cannot read"):
        mm.load(path)

    model.save(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(mm.InputError, match="damaged"):
        mm.load(path)

    contents = model.contents()
    write_archive(path, {"model.json": contents["model.json"]})
    with pytest.raises(mm.InputError, match="damaged"):
        mm.load(path)

    contents["model.json"]["format_version"] += 1
    write_archive(path, contents)
    with pytest.raises(mm.InputError, match="upgrade marketmood"):
        mm.load(path)


def test_a_methods_own_option_wins_over_a_keyword_of_fit():
    class Own(mm.Method):
        volatility: float = 0.1

        def fit(self, sample):
            return mm.Fit({"seen": self.volatility})

        def filter(self, parameters, prices):
            return np.full((len(prices), 3), 1 / 3)

    prices = mm.simulate({"steps": 100}, seed=1000).prices
    assert [mm.fit(prices, Own, **given).parameters["seen"] for given in ({}, {"volatility": 0.3})] == [
        0.1,
        0.3,
    ]
