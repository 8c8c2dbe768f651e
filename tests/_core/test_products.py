import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from strategies import generators

from lbpkit._core.products import byte_products, product


@given(
    generators, st.integers(0, 7), st.integers(0, 70), st.sampled_from([(), (32,), (33,), (100,)])
)
def test_equals_twin(level, random, rows, inner, columns):
    left = random.random((rows, inner)) * (random.random((rows, inner)) < 0.5)
    right = random.random((inner, *columns))
    assert_allclose(product(left, right), left @ right, 1e-5)


@given(generators, st.integers(1, 7), st.integers(1, 9), st.sampled_from([1, 31, 64, 2049, 9000]))
def test_byte_products_equal_twin(level, random, n_vectors, n_rows, length):
    vectors = random.normal(size=(n_vectors, length)).astype("f4")
    codes = random.integers(-128, 128, (n_rows, length), np.int8)
    vectors[0], codes[0] = -3, -128  # the largest sums there can be
    found = byte_products(vectors, codes)
    assert_allclose(found, vectors.astype(float) @ codes.T, 1e-6, 0.15 * length**0.5)
    assert (byte_products(vectors[-1:], codes[-1:]) == found[-1, -1]).all()
