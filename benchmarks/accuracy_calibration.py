"""Accuracy of `mm.calibrate`: coverage on simulated truths, and the published benchmarks.

python -m benchmarks.accuracy_calibration coverage MODEL ROUTE [--steps 1000] [--truths 200]
python -m benchmarks.accuracy_calibration moments SP500.csv        # daily closes from 2 January 1980
python -m benchmarks.accuracy_calibration market SP500.csv
python -m benchmarks.accuracy_calibration market-time              # the default market, on 5,000 prices
python -m benchmarks.accuracy_calibration black-it PYTHON          # an interpreter with black-it and numba
python -m benchmarks.accuracy_calibration brock-hommes SET SERIES.csv REFERENCE.csv ROUTE

The S&P closes are in github.com/jirikukacka/Zila_Kukacka_Moment_Selection. The Brock-Hommes series and
reference posteriors are Dyer et al.'s, in github.com/joelnmdyer/sbi4abm.
"""

import argparse
import json
import re
import resource
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import marketmood as mm
from marketmood.calibration.models.franke_westerhoff import PUBLISHED
from marketmood.calibration.options import Parameters
from marketmood.calibration.problem import Problem, simulator_of
from marketmood.core.arrays import percent_returns
from marketmood.core.seeds import stream
from marketmood.returns.nine_moments import MOMENTS, inside, nine_moments

HERE = Path(__file__).parent
# Franke and Westerhoff's moments of the S&P 500 and their 95% intervals, as quoted by others.
THEIR_MOMENTS = np.array([-0.008, 0.301, 0.713, 0.193, 0.187, 0.159, 0.128, 0.112, 0.074])
THEIR_INTERVALS = np.column_stack(
    [
        [-0.042, 0.269, 0.672, 0.106, 0.142, 0.118, 0.095, 0.074, 0.041],
        [0.027, 0.334, 0.754, 0.280, 0.231, 0.200, 0.162, 0.148, 0.105],
    ]
)
THEIR_DAYS, THEIR_RUN = 6_866, 6_750
FOUR_PRIORS = {"a0": [-1, 1], "an": [0, 2], "ap": [0, 40], "sc": [1, 4]}
THREE_FIXED = {name: value for name, value in PUBLISHED.items() if name not in FOUR_PRIORS} | {
    "fundamental": 1
}
BROCK_HOMMES_SETS = {
    "1": {},
    "2": {"priors": {"g2": [-1, 0], "b2": [-1, 0], "g3": [0, 1], "b3": [0, 1]}, "fixed": {"beta": 10}},
}


def brock_hommes_class():
    """The manual's example, as it stands there."""
    manual, names = (HERE.parent / "docs" / "calibration.md").read_text(), {"__name__": "brock_hommes"}
    exec(re.search(r"# brock_hommes.py\n(.*?)```", manual, re.DOTALL)[1], names)
    return names["BrockHommes"]


def truths(model, priors, fixed, steps, count, seed):
    """Draws from the prior, each with a run. Those whose run fails are passed over, as in training."""
    problem = Problem.of(*simulator_of(model), Parameters.parse({"priors": priors, "fixed": fixed}))
    rng = stream(seed, "truths")
    while count:
        (values,) = problem.rows(rng.standard_normal((1, len(problem.free))))
        if run := problem.simulate(values, steps, rng):
            count -= 1
            yield pd.Series({name: values[name] for name in problem.free}), run


def coverage(given):
    """Simulation-based calibration, with the false alarms of the checks and the coverage of hidden paths."""
    model = brock_hommes_class() if given.model == "brock_hommes" else given.model
    fixed = {"franke_westerhoff": {"fundamental": 1}, "herding": {"agents": 7}, "herding_sv": {"agents": 7}}
    keys = {"fixed": fixed.get(given.model), "route": given.route, "estimator": given.estimator}
    keys |= {"draws": given.draws, "checks": given.checks, "real_moves": "all"}
    rows = []
    for number, (truth, run) in enumerate(
        truths(model, None, keys["fixed"], given.steps, given.truths, given.seed)
    ):
        posterior = mm.calibrate(run.series, model, seed=given.seed + number, **keys)
        keys["estimator"], hidden = posterior.estimator, posterior.hidden
        # Ranks among ties are random, or an interval of whole numbers would cover too often.
        ties = (posterior.draws == truth).mean() * stream(given.seed, number).random(len(truth))
        ranks = (posterior.draws < truth).mean() + ties
        paths = {
            f"path of {name}": np.mean(
                (hidden[f"{name}_low"] - 1e-9 <= path) & (path <= hidden[f"{name}_high"] + 1e-9)
            )
            for name, path in run.hidden.items()
            if name in hidden
        }
        verdicts = {"called outside": posterior.outside, "converged": posterior.converged}
        rows.append({**ranks.between(0.05, 0.95), **paths, **verdicts})
    print(pd.DataFrame(rows).mean().to_string(float_format="{:.1%}".format))


def their_coverage(simulate, runs):
    moments = np.array([nine_moments(percent_returns(simulate(replicate))) for replicate in range(runs)])
    share = inside(moments, THEIR_INTERVALS).all(axis=1).mean()
    print(
        f"Joint coverage of the published intervals: {share:.1%} ± {np.sqrt(share * (1 - share) / runs):.1%}"
    )


def moments(given):
    ours = nine_moments(percent_returns(mm.read_prices(given.file).to_numpy()[:THEIR_DAYS]))
    print(pd.DataFrame({"ours": ours, "published": THEIR_MOMENTS}, MOMENTS).round(4))
    print(f"Largest gap: {np.abs(ours - THEIR_MOMENTS).max():.4f}")
    their_coverage(
        lambda replicate: mm.simulate_model("franke_westerhoff", None, THEIR_RUN + 1, given.seed, replicate)[
            "price"
        ].to_numpy(),
        5_000,
    )


def market(given):
    posterior = mm.calibrate(
        mm.read_prices(given.file)[:THEIR_DAYS], seed=given.seed, estimator=given.estimator
    )
    print(posterior, posterior.values, posterior.coverage, posterior.sampler, sep="\n")
    keys = posterior.config["experiments"]["calibrated"]
    keys = {"market": keys["market"] | {"steps": THEIR_RUN + 1}, "sentiment": keys["sentiment"]}
    their_coverage(lambda replicate: mm.simulate(**keys, seed=given.seed, replicate=replicate).prices, 500)


def market_time(given):
    prices = mm.simulate(**mm.preset("lifelike"), seed=given.seed).prices
    started = time.perf_counter()
    print(mm.calibrate(prices, seed=given.seed))
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{time.perf_counter() - started:.0f} s, {used.ru_utime:.0f} CPU s, {used.ru_maxrss / 1e3:,.0f} MB")


def black_it(given):
    """Each point estimate's error as a share of its prior's range, on the same series."""
    ranges, rows = pd.Series({name: high - low for name, (low, high) in FOUR_PRIORS.items()}), []
    mm.calibrate(
        mm.simulate_model("franke_westerhoff", steps=500)["price"],
        "franke_westerhoff",
        FOUR_PRIORS,
        THREE_FIXED,
    )
    for truth, run in truths(
        "franke_westerhoff", FOUR_PRIORS, THREE_FIXED, THEIR_RUN, given.truths, given.seed
    ):
        started = time.process_time()
        ours = mm.calibrate(
            run.series, "franke_westerhoff", FOUR_PRIORS, THREE_FIXED, given.seed
        ).draws.mean()
        rows.append(("marketmood", (((ours - truth) / ranges) ** 2).mean(), time.process_time() - started))
        task = json.dumps(
            {"returns": percent_returns(run.series).tolist(), "priors": FOUR_PRIORS, "seed": given.seed}
        )
        answer = subprocess.check_output([given.python, HERE / "black_it_peer.py"], input=task, text=True)
        theirs, seconds = json.loads(answer.splitlines()[-1])
        rows.append(("black-it", (((pd.Series(theirs) - truth) / ranges) ** 2).mean(), seconds))
        print(*rows[-2:], flush=True)
    means = pd.DataFrame(rows, columns=["tool", "error", "CPU seconds"]).groupby("tool").mean()
    print(means.assign(error=np.sqrt(means["error"])).round(3))


def brock_hommes(given):
    series, reference, model = (
        pd.read_csv(given.series).iloc[:, 0],
        pd.read_csv(given.reference),
        brock_hommes_class(),
    )
    started = time.process_time()
    posterior = mm.calibrate(
        series, model, **BROCK_HOMMES_SETS[given.set], seed=given.seed, route=given.route
    )
    seconds = time.process_time() - started
    print(posterior.sampler)
    costs = cdist(posterior.draws[list(reference)][: len(reference)], reference)
    print(
        posterior,
        f"Wasserstein distance {costs[linear_sum_assignment(costs)].mean():.3f} in {seconds:.1f} CPU s",
        sep="\n",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function, arguments in {
        coverage: "model route",
        moments: "file",
        market: "file",
        market_time: "",
        black_it: "python",
        brock_hommes: "set series reference route",
    }.items():
        command = commands.add_parser(function.__name__.replace("_", "-"))
        command.set_defaults(function=function)
        for name in (*arguments.split(), "--estimator"):
            command.add_argument(name)
        for name, default in {
            "seed": 100,
            "steps": 1_000,
            "truths": 200,
            "draws": None,
            "checks": 400,
        }.items():
            command.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    warnings.simplefilter("ignore", mm.CalibrationWarning)
    given.function(given)


if __name__ == "__main__":
    main()
