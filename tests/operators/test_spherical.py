import dask.array as da
import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation
from strategies import noise, spacings, volumes

from lbpkit import LBPTOP, SphericalLBP, distributed

VERTICES = twins.icosahedron()


@given(volumes(), st.sampled_from([1, 1, 2, 1.5, 3.3, np.hypot(1, 0.5 + 5**0.5 / 2)]), spacings)
def test_equals_twin(level, volume, radius, spacing):
    expected = twins.volume_codes(volume, VERTICES * radius / (spacing or 1))
    assert_array_equal(SphericalLBP(radius, spacing=spacing, mapping=None)(volume), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_a_batch_that_spans_tiles_bands_and_threads(level, dtype, monkeypatch):
    batch = (noise(2, 35, 17, 520) // 40 * np.array(36.1)).astype(dtype)
    expected = [twins.volume_codes(volume, VERTICES * 1.5) for volume in batch]
    operator = SphericalLBP(1.5, mapping=None, n_jobs=2)
    assert_array_equal(operator.transform(batch), expected)
    monkeypatch.setattr("lbpkit._core.sinks.BAND_SIZE", 1)
    monkeypatch.setattr("lbpkit.operators.neighborhood._SAMPLES_PER_CHUNK", 1)
    assert_array_equal(operator.transform(batch), expected)


def test_small_volumes_of_one_stack_stay_apart(level):
    batch = noise(5, 3, 4, 6)
    assert_array_equal(SphericalLBP(2).transform(batch), [*map(SphericalLBP(2), batch)])


@pytest.mark.parametrize("top_level", [255, 65535])
@pytest.mark.parametrize("radius", [1, 2])
def test_the_nearest_ties_of_integer_voxels(level, radius, top_level):
    """Random voxels rarely come within 1e-4 of a tie, so these are searched for."""
    cubes = np.random.default_rng(0).integers(0, top_level + 1, (30_000, 5, 5, 5))
    for p, offset in enumerate(VERTICES * radius):
        weights = np.einsum("i,j,k", *np.maximum(1 - abs(np.arange(-2, 3) - offset[:, None]), 0))
        rest = 1 - weights[2, 2, 2]
        weights[2, 2, 2] = 0
        ties = cubes.reshape(len(cubes), -1) @ weights.ravel() / rest
        closest = np.argpartition(abs(ties - ties.round()), 30)[:30]
        chosen = cubes[closest].astype(np.min_scalar_type(top_level))
        chosen[:, 2, 2, 2] = ties[closest].round()
        volume = np.dstack(chosen)
        bits = SphericalLBP(radius, mapping=None)(volume) >> p & 1
        assert_array_equal(bits, twins.volume_codes(volume, [offset]))


def test_it_samples_as_scipy_does():
    volume = np.random.default_rng(0).random((6, 7, 8))
    places = np.indices(volume.shape).T + (VERTICES * 2 / (2, 0.5, 1))[:, None, None, None]
    bits = [map_coordinates(volume, at.T, order=1, mode="mirror") >= volume for at in places]
    labels = SphericalLBP(2, spacing=(2, 0.5, 1), mapping=None)(volume)
    assert_array_equal(labels, twins.pack(bits))


def test_ri_ranks_the_smallest_of_sixty_rotations():
    volume = noise(30, 30, 30)
    turns = Rotation.create_group("I").as_matrix()
    # SciPy's icosahedron is this one or its mirror image, which has the axes in the other order.
    vertices = max(
        (VERTICES, VERTICES[:, ::-1]), key=lambda at: (at @ turns @ at.T).max(axis=2).min()
    )
    targets = (vertices @ turns @ vertices.T).argmax(axis=2)
    codes = np.arange(4096)
    smallest = np.min([twins.pack([codes >> at & 1 for at in each]) for each in targets], axis=0)
    ranks = np.unique(smallest, return_inverse=True)[1]
    assert SphericalLBP().n_labels == ranks.max() + 1 == 96
    assert_array_equal(SphericalLBP()(volume), ranks[SphericalLBP(mapping=None)(volume)])


@pytest.mark.parametrize("turn", [lambda v: v[:, ::-1, ::-1], lambda v: v.transpose(1, 2, 0)])
def test_turning_the_volume_onto_the_vertices_changes_no_label(turn):
    volume = noise(7, 8, 9)
    assert_array_equal(SphericalLBP(2)(turn(volume)), turn(SphericalLBP(2)(volume)))


def test_nothing_under_a_mask_is_read():
    volume = np.ma.masked_invalid(np.where(noise(8, 9, 10) > 252, np.nan, noise(8, 9, 10, seed=1)))
    labels = SphericalLBP(1.5)(volume)
    assert_array_equal(labels.mask, twins.volume_reads_masked(volume.mask, VERTICES * 1.5))
    assert_array_equal(labels.compressed(), SphericalLBP(1.5)(volume.filled(9))[~labels.mask])


@pytest.mark.parametrize("operator", [SphericalLBP(2, spacing=(1, 0.6, 2)), LBPTOP(8, (1, 2, 3))])
@pytest.mark.parametrize("masked", [False, True])
def test_on_dask(operator, masked):
    volume = np.ma.masked_greater(noise(9, 14, 12), 253) if masked else noise(9, 14, 12)
    labels = distributed.label(operator, da.from_array(volume, (2, 8, 5), asarray=False))
    assert labels.chunks[-3:] == ((2, 2, 2, 2, 1), (8, 6), (5, 5, 2))
    assert labels.compute(scheduler="sync").tolist() == operator(volume).tolist()


@pytest.mark.parametrize(
    ("settings", "shape", "message"),
    [
        ({}, (4, 4), "must be 3-D"),
        ({"spacing": (1, 1)}, (4, 4, 4), "spacing must be three"),
        ({"spacing": (1, 0, 1)}, (4, 4, 4), "spacing must be a finite number above 0"),
        ({"spacing": (1e-3,) * 3}, (4, 4, 4), "same unit"),
        ({"mapping": "u2"}, (4, 4, 4), "mapping must be"),
    ],
)
def test_refusals(settings, shape, message):
    with pytest.raises(ValueError, match=message):
        SphericalLBP(**settings)(np.zeros(shape))
