"""Whole calibrations, with checks and hidden paths. accuracy_calibration.py has the longer timings."""

from benchmarks.case import Case


def franke_westerhoff():
    import marketmood as mm
    from benchmarks.accuracy_calibration import FOUR_PRIORS, THREE_FIXED

    prices = mm.simulate_model("franke_westerhoff", seed=1)["price"]
    return lambda: mm.calibrate(prices, "franke_westerhoff", FOUR_PRIORS, THREE_FIXED)


def brock_hommes():
    import marketmood as mm
    from benchmarks.accuracy_calibration import brock_hommes_class

    model = brock_hommes_class()
    series = mm.simulate_model(model, {"g2": 0.9, "b2": 0.2, "g3": 0.9, "b3": -0.2}, steps=100, seed=1)[
        "value"
    ]
    return lambda: mm.calibrate(series, model)


CASES = [
    Case("Calibrate franke_westerhoff", "6,750 prices, 4 parameters", franke_westerhoff),
    Case("Calibrate Brock-Hommes by its likelihood", "100 steps, 4 parameters", brock_hommes),
]
