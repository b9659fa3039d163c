import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from marketmood.core.numerics.small_products import matmul


@given(st.integers(1, 3), st.integers(1, 33), st.integers(1, 40), st.integers(1, 100), st.booleans())
def test_products_match_numpy_and_write_nowhere_else(stack, rows, inner, columns, transposed):
    rng = np.random.default_rng(1000)
    left = rng.standard_normal((stack, inner, rows), np.float32).mT
    left = left if transposed else left.copy()
    right = rng.standard_normal((stack, inner, columns + 3), np.float32)[..., 3:]
    framed = np.full((stack, rows + 2, columns + 2), np.nan, np.float32)
    out = framed[:, 1:-1, 1:-1]
    matmul(left, right, out)
    np.testing.assert_allclose(out, left.astype(float) @ right, atol=1e-4)
    assert np.isnan(framed).sum() == framed.size - out.size
