"""The detector's kernels beside their plain twins."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import map_coordinates
from skimage import data
from strategies import generators

import lbpkit as lk
from lbpkit import _kernels
from lbpkit.detection import cascade as dense
from lbpkit.detection.atlas import lay_out, reach_of
from lbpkit.detection.glances import Glance, Network
from lbpkit.detection.networks import histograms
from lbpkit.detection.places import Octaves, distinct, places_at

pytestmark = pytest.mark.usefixtures("level")
windows = st.sampled_from([(24, 24), (16, 16), (16, 64), (41, 19)])
shapes = st.tuples(*[st.sampled_from([1, 2, 13, 19, 33, 70, 131])] * 2)


def scattered(random, count, shape):
    centers = random.uniform(-0.2, 1.2, (count, 2)) * shape[::-1] @ [1, 1j]
    along = np.exp(random.uniform(-1, 2, count) + 1j * random.uniform(-4, 4, count))
    return places_at(centers, along, random.integers(0, 9, count))


@given(generators, shapes, st.integers(1, 40))
def test_patches_are_bilinear_samples_of_an_octave(random, shape, width):
    image = random.integers(0, 256, shape, np.uint8)
    octaves = [image.astype(int)]
    while min(octaves[-1].shape) >= 16:
        height, across = np.array(octaves[-1].shape) // 2
        squares = octaves[-1][: 2 * height, : 2 * across].reshape(height, 2, across, 2)
        octaves.append((squares.sum(axis=(1, 3)) + 2) // 4)
    places = scattered(random, 4, shape)
    places["image"] = 1
    patches = Octaves([image[::-1], image]).cut(places, 1, (5, width)).reshape(5, 4, width)
    rows, columns = np.indices((5, width))
    offsets = columns - (width - 1) / 2 + 1j * (rows - 2)
    for at, place in enumerate(places):
        octave = int(np.clip(np.log2(abs(place["along"]) * 2 / 3.99**0.5), 0, len(octaves) - 1))
        points = (place["center"] + place["along"] * offsets) / 2**octave - (0.5 + 0.5j)
        where = [points.imag, points.real]
        twin = map_coordinates(octaves[octave], where, float, 1, "nearest")
        assert_allclose(patches[:, at], twin, atol=0.52)


@given(generators, shapes, windows, st.booleans(), st.integers(0, 3), st.integers(0, 3))
def test_the_scan(random, shape, window, only_best, n_stages, turns):
    if not (atlas := lay_out(shape, window, random.uniform(0.5, 1.3), turns)):
        return
    count, reach = n_stages * dense.STAGE_SIZE, reach_of(window)
    features = random.integers(
        [0, -reach, -reach], [len(dense.RINGS), reach + 1, reach + 1], (count, 3)
    )
    tables = random.integers(0, dense.MOST_PENALTY + 1, (count, 16), np.uint8)
    limits = (tables.mean(axis=1).cumsum()[dense.STAGE_SIZE - 1 :: dense.STAGE_SIZE]).astype("i2")
    octaves = Octaves([random.integers(0, 256, shape, np.uint8)])
    found = dense.scan([dense.Cascade(0, features, tables, limits)], atlas, octaves, 0, only_best)

    planes, pitch = dense.code_planes(atlas.draw(octaves, 0)), atlas.shape[1]
    owned = np.flatnonzero(atlas.owners)
    totals, passed = np.zeros(len(owned)), np.ones(len(owned), bool)
    for at, (plane, down, across) in enumerate(features):
        totals += tables[at][planes[plane].ravel()[owned + (atlas.rim + down) * pitch + across]]
        if (at + 1) % dense.STAGE_SIZE == 0:
            passed &= totals <= limits[at // dense.STAGE_SIZE]
    sums = dict(zip(owned[passed], totals[passed], strict=True))
    steps = [(-1, 1), (-pitch, 1), (1, 0), (pitch, 0)] if only_best else []
    kept = [x for x in sums if all(sums[x] + tie <= sums.get(x + to, 1e9) for to, tie in steps)]
    assert_array_equal(found["center"], atlas.locate(np.array(kept, int), 0)["center"])
    assert_array_equal(found["score"], [-sums[at] for at in kept])


def test_bands_change_nothing(monkeypatch):
    octaves, cascades = Octaves([data.camera()]), lk.face_detector().finder_.cascades
    atlas = lay_out((512, 512), (24, 24), 1)
    banded = dense.scan(cascades, atlas, octaves, 0, only_best=False)
    monkeypatch.setattr(dense, "_WINDOWS_AT_ONCE", 2**30)
    whole = dense.scan(cascades, atlas, octaves, 0, only_best=False)
    assert len(whole) > 50
    assert_array_equal(np.sort(banded), np.sort(whole))


@given(generators, st.integers(1, 70))
def test_weights_of_codes(random, count):
    codes, weights = random.integers(0, 16, (5, count), np.uint8), random.random(count, np.float32)
    _kernels.active.weigh_codes(codes, np.array([3, 0]), weights, out := np.empty((2, 16), "f4"))
    assert_allclose(out, [np.bincount(codes[at], weights, 16) for at in (3, 0)], 1e-5)


@given(generators, windows, st.integers(2, 9), st.integers(1, 4), st.sampled_from([32, 64]))
def test_a_network_sees_the_histograms(random, window, fineness, n_radii, units):
    glance, image = Glance(window, fineness, n_radii), random.integers(0, 256, (50, 60), np.uint8)
    labels = glance.labels(Octaves([image]), scattered(random, 3, image.shape))
    first = random.integers(-127, 128, (glance.n_bins, units)).astype(float)
    first[0], first[:, 1] = 127, 127  # so bytes hold them exactly, and one sum is the largest
    biases, second = random.normal(size=units), random.normal(size=(units, 4))
    twin = np.maximum(histograms(glance, labels) @ first + biases, 0) @ second + 1
    outputs = glance.outputs(Network.of(first, biases, second, np.ones(4)), labels)
    assert_allclose(outputs, twin, 1e-4, 0.1)


@given(generators, windows, st.sampled_from([0.06, 0.2, 0.45]), st.integers(0, 60))
def test_dropping_duplicates(random, window, reach, count):
    places, kept = scattered(random, count, (30, 30)), []

    def is_near(one, other):
        size = max(abs(one["along"]), abs(other["along"]))
        gap = (one["center"] - other["center"]) * other["along"].conjugate() / size**2
        within = abs(gap.imag) <= reach * window[0] and abs(gap.real) <= reach * window[1]
        within &= abs(one["center"] - other["center"]) <= reach * max(window) * size
        return within and (reach >= 0.25 or abs(one["along"] - other["along"]) <= 2 * reach * size)

    for place in sorted(places, key=lambda each: -each["score"]):
        kept += [] if any(is_near(place, other) for other in kept) else [place]
    assert_array_equal(distinct(places, window, reach), np.array(kept, places.dtype))


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (17, 17), (900, 19), (24, 24), (25, 3000)])
@pytest.mark.parametrize("min_size", [None, 1, 2**30])
def test_odd_shapes_hold_no_face(shape, min_size):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert lk.detect_faces(noise, min_size=min_size).shape == (0, 4)


def test_the_levels_agree(monkeypatch):
    image = data.astronaut()[..., 1]
    found = lk.face_detector().detect(image, return_angles=True)
    monkeypatch.setattr(_kernels, "active", _kernels.load("baseline"))
    for ours, theirs in zip(
        found, lk.face_detector().detect(image, return_angles=True), strict=True
    ):
        assert len(ours) == 1
        assert_array_equal(ours, theirs)
