import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from strategies import WORKED, images, noise

from lbpkit import RankingLabels, ranking_labels


@given(
    images(least=7),
    st.integers(1, 17),
    st.sampled_from([1, 1, 2, 7]),
    st.sampled_from(["min", "dense"]),
)
def test_equals_twin(level, image, size, stride, ties):
    size = min(size, *image.shape)
    ranks = ranking_labels(image, size, stride=stride, ties=ties)
    assert_array_equal(ranks, twins.ranks(image, size, stride, ties))
    assert ranks.dtype == np.min_scalar_type(size**2)


@pytest.mark.parametrize(("shape", "size"), [((400, 300), 7), ((70, 200), 64), ((20, 129), 15)])
def test_windows_slide_across_strips_and_bands(level, shape, size):
    image = noise(*shape) // 4
    assert_array_equal(ranking_labels(image, size)[::3, ::3], ranking_labels(image, size, stride=3))


def test_worked_example():
    assert ranking_labels(WORKED, 3)[0, 0].tolist() == [4, 3, 2, 6, 4, 1, 9, 8, 6]
    assert ranking_labels(WORKED, 3, ties="dense")[0, 0].tolist() == [4, 3, 2, 5, 4, 1, 7, 6, 5]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_descriptor(level, n_jobs):
    batch, descriptor = noise(300, 18, 45), RankingLabels(n_jobs=n_jobs)
    expected = np.array([ranking_labels(each) for each in batch]).reshape(300, 468, 49)
    assert_array_equal(descriptor.fit_transform(batch), expected.reshape(300, -1))
    last = descriptor.describe(batch)[-1]
    assert_array_equal(last.vectors, expected[-1], strict=True)
    assert last.positions[[0, -1]].tolist() == [[3, 3], [14, 41]]
    assert len(descriptor.get_feature_names_out()) == 468 * 49


def test_refusals():
    with pytest.raises(ValueError, match="too small"):
        ranking_labels(WORKED)
    with pytest.raises(ValueError, match="cannot honor a mask"):
        RankingLabels(2).transform([np.ma.masked_less(WORKED, 3)])
