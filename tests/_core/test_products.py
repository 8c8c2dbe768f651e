from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from strategies import generators

from lbpkit._core.products import product


@given(
    generators, st.integers(0, 7), st.integers(0, 70), st.sampled_from([(), (32,), (33,), (100,)])
)
def test_equals_twin(level, random, rows, inner, columns):
    left = random.random((rows, inner)) * (random.random((rows, inner)) < 0.5)
    right = random.random((inner, *columns))
    assert_allclose(product(left, right), left @ right, 1e-5)
