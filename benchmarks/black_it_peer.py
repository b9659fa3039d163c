"""black-it on Franke and Westerhoff's model, for accuracy_calibration.py. It needs NumPy 1, so it runs apart.

It gets a compiled simulator, its own method of moments, and the mix of samplers that its examples use.
"""

import json
import math
import sys
import time

import numba
import numpy as np
from black_it.calibrator import Calibrator
from black_it.loss_functions.msm import MethodOfMomentsLoss
from black_it.samplers.best_batch import BestBatchSampler
from black_it.samplers.halton import HaltonSampler
from black_it.samplers.random_forest import RandomForestSampler

BATCH, BATCHES, ENSEMBLE = 16, 24, 4


@numba.njit
def returns_of(a0, an, ap, sc, noise):
    returns, price, move, share = np.empty(len(noise)), 0.0, 0.0, 0.5
    for t, (first, second) in enumerate(noise):
        demand = share * (-0.12 * price + 0.758 * first) + (1 - share) * (1.5 * move + sc * second)
        share = 1 / (1 + math.exp(-(a0 + an * (2 * share - 1) + ap * price**2)))
        returns[t], move = demand, 0.01 * demand
        price += move
    return returns


def model(theta, steps, seed):
    return returns_of(*theta, np.random.default_rng(seed).standard_normal((steps, 2)))[:, None]


if __name__ == "__main__":
    task = json.load(sys.stdin)
    bounds = np.array(list(task["priors"].values()), float).T
    model(bounds[0], 10, 0)
    started = time.process_time()
    calibrator = Calibrator(
        loss_function=MethodOfMomentsLoss(),
        real_data=np.array(task["returns"])[:, None],
        model=model,
        parameters_bounds=bounds,
        parameters_precision=(bounds[1] - bounds[0]) / 1000,
        ensemble_size=ENSEMBLE,
        samplers=[HaltonSampler(BATCH), RandomForestSampler(BATCH), BestBatchSampler(BATCH)],
        verbose=False,
        random_state=task["seed"],
        n_jobs=1,
    )
    best = calibrator.calibrate(BATCHES)[0][0]
    print(json.dumps([dict(zip(task["priors"], best.tolist(), strict=True)), time.process_time() - started]))
