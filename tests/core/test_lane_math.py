import numpy as np

from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import exp, log
from marketmood.core.numerics.lanes import load, store


@kernel()
def exp_and_log(values):
    for i in range(values.shape[1]):
        store(values, 0, i, exp(load(values, 0, i)))
        store(values, 1, i, log(load(values, 1, i)))


def test_exp_and_log_agree_with_numpy_on_floats_and_on_lanes():
    given = np.array([np.linspace(-399, 699, 8000), np.geomspace(1e-300, 1e300, 8000)])
    floats, lanes = given.copy(), given.reshape(2, -1, 8).copy()
    exp_and_log(floats)
    exp_and_log(lanes)
    for found in (floats, lanes.reshape(2, -1)):
        np.testing.assert_allclose(found[0], np.exp(given[0]), rtol=1e-13)
        np.testing.assert_allclose(found[1], np.log(given[1]), rtol=1e-15, atol=1e-13)
