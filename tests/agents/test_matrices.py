import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigym.jit import compiled
from aigym_agents.engine.matrices import multiply

shapes = st.tuples(st.integers(1, 3), st.integers(1, 20), st.integers(1, 40), st.integers(1, 40))


@pytest.mark.parametrize("product", [compiled(multiply), multiply], ids=["compiled", "plain"])
@given(shape=shapes, gap=st.integers(0, 9))
def test_products_equal_numpys_and_write_nowhere_else(product, shape, gap):
    blocks, columns, rows, run = shape
    rng, target = np.random.default_rng(shape), 2 * gap + blocks * columns * run
    values, matrix = rng.random(target + blocks * rows * run + 20), rng.random((columns, rows))
    expected = values.copy()
    inputs = values[gap : target - gap].reshape(blocks, columns, run)
    expected[target:-20] = (matrix.T @ inputs).ravel()
    product(values, matrix.ravel(), shape, gap, target)
    np.testing.assert_allclose(values, expected, rtol=1e-13)
