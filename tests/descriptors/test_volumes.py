import numpy as np
import pytest
import tifffile
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from strategies import noise, spacings, volumes

import lbpkit as lk
from lbpkit import LBPTOP, WindowVoteClassifier, windowed_chi2


def test_equals_twin(level):
    volume = noise(7, 10, 35)
    planes = [
        np.stack([twins.codes(each, 6, radius) for each in np.moveaxis(volume, axis, 0)], axis)
        for axis, radius in enumerate([(2, 1.5), (1, 1.5), (1, 2)])
    ]
    expected = [
        np.bincount(plane[frames, rows, columns].ravel(), minlength=64)
        for frames in (slice(3), slice(3, 7))
        for rows in (slice(3), slice(3, 6), slice(6, 10))
        for columns in (slice(17), slice(17, 35))
        for plane in planes
    ]
    descriptor = LBPTOP(6, (1, 2, 1.5), blocks=(2, 3, 2), mapping=None, norm=None)
    assert_array_equal(descriptor.transform([volume])[0], np.ravel(expected))
    assert len(descriptor.get_feature_names_out()) == np.size(expected)
    assert descriptor.describe([volume])[0].vectors.shape == (12, 3 * 64)


def test_each_plane_sums_to_one_and_masks_count():
    assert_allclose(LBPTOP().transform(noise(2, 5, 6, 3)).reshape(6, 59).sum(axis=1), 1, 1e-6)
    masked = np.ma.MaskedArray(noise(5, 5, 5), np.arange(125).reshape(5, 5, 5) == 62)
    assert LBPTOP(norm=None).transform([masked]).sum() == 3 * (125 - 9)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (noise(5, 6, 7), "in a list"),
        ([noise(6, 7)], "must be 3-D"),
        ([noise(1, 6, 7)], "too small"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(ValueError, match=message):
        LBPTOP(blocks=(2, 1, 1)).transform(X)


def test_positions_have_a_frame_and_a_search_radius_counts_it():
    volume = noise(20, 8, 8)
    descriptor = LBPTOP(blocks=(2, 1, 1))
    (features,) = descriptor.describe([volume])
    assert features.positions.tolist() == [[4.5, 3.5, 3.5], [14.5, 3.5, 3.5]]
    swapped = features._replace(vectors=features.vectors[::-1])
    assert windowed_chi2(features, [swapped], 10) == 0 < windowed_chi2(features, [swapped], 9)
    with pytest.raises(ValueError, match="needs a position"):
        windowed_chi2(features, [features._replace(positions=features.positions[:, 1:])], 9)
    model = WindowVoteClassifier(descriptor, search_radius=3).fit([volume, volume[::-1]], [0, 1])
    assert model.predict([volume[::-1]]) == 1


def test_bands_of_frames_change_nothing(monkeypatch):
    batch = np.ma.masked_greater(noise(2, 70, 9, 11), 250)
    descriptor = LBPTOP(radius=(1, 2, 1), blocks=(3, 2, 2))
    expected = descriptor.transform(batch)
    monkeypatch.setattr("lbpkit.regions.counting.BAND_SIZE", 100)
    assert_array_equal(descriptor.transform(batch), expected)


@given(
    volumes(),
    st.sampled_from([8, 8, 1, 2, 4, 6, 16, 20]),
    st.sampled_from([1, 2, 1.5, (1, 2, 3), (0.5, 1, 1)]),
    spacings,
    st.sampled_from([None, "u2", "riu2", "ri"]),
)
def test_labels_equal_twin(level, volume, points, radius, spacing, mapping):
    mapping = None if points > 16 and mapping == "ri" else mapping
    rings = twins.orthogonal_rings(points) * radius / (spacing or 1)
    expected = [twins.mapped(twins.volume_codes(volume, at), points, mapping) for at in rings]
    assert_array_equal(LBPTOP(points, radius, spacing=spacing, mapping=mapping)(volume), expected)


def test_each_plane_has_its_own_mask():
    volume = np.ma.masked_greater(noise(6, 7, 8), 250)
    expected = [twins.volume_reads_masked(volume.mask, 2 * at) for at in twins.orthogonal_rings(8)]
    assert_array_equal(LBPTOP(8, 2)(volume).mask, expected)


def test_the_manuals_account_of_zhaos_numbering():
    volume, turns = noise(5, 6, 7), 2 * np.pi * np.arange(8) / 8
    xt = np.column_stack([np.sin(turns), 0 * turns, np.cos(turns)])
    yt = np.column_stack([np.cos(turns), -np.sin(turns), 0 * turns])
    ours = LBPTOP(mapping=None)(volume)
    for codes, offsets, first in (ours[1], xt, 0), (ours[2], yt, -2):
        renumbered = twins.pack([codes >> (first - p) % 8 & 1 for p in range(8)])
        assert_array_equal(renumbered, twins.volume_codes(volume, offsets))


@pytest.mark.parametrize("masked", [False, True])
def test_histograms_take_volumes_with_channels_and_mixed_operators(masked):
    volume = np.ma.masked_greater(noise(2, 6, 9, 8), 252) if masked else noise(2, 6, 9, 8)
    operators = [lk.SphericalLBP(), LBPTOP(), lk.CompletedLBP(), lk.LTP(mapping="riu2")]
    descriptor = lk.Histograms(operators, lk.Grid(1, 1, frames=2), norm=None, channel_axis=0)
    halves = np.indices(volume.shape[1:])[0] // 3 + 1
    expected = [
        twins.object_histograms(labels, halves, operator.n_labels)
        for channel in volume
        for operator in operators
        for labels in [
            operator(channel)
            if operator.spatial_ndim == 3
            else np.ma.stack([*map(operator, channel)], axis=-3)
        ]
    ]
    assert_array_equal(descriptor.fit_transform([volume])[0], np.hstack(expected).ravel())
    assert len(set(descriptor.get_feature_names_out())) == np.hstack(expected).size


def test_windows_in_a_volume():
    volume, windows = noise(5, 8, 9), lk.Windows((2, 4, 4), (3, 4, 5))
    (features,) = lk.Histograms(lk.SphericalLBP(), windows, norm=None).describe([volume])
    assert features.positions[-1].tolist() == [3.5, 5.5, 6.5]
    last = lk.SphericalLBP()(volume)[3:, 4:, 5:]
    assert_array_equal(features.vectors[-1], np.bincount(last.ravel(), minlength=96))


def test_bins_are_learned_from_a_volumes_slices():
    volume = noise(4, 9, 9)
    rows = lk.Histograms([lk.LocalContrast(), lk.SphericalLBP()]).fit_transform([volume])
    labels = lk.LocalContrast().fit(volume).transform(volume)
    assert_allclose(rows[0, :10], np.bincount(labels.ravel()) / volume.size, 1e-6)


def test_a_volume_may_be_a_file(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", volume := noise(5, 8, 9))
    assert_array_equal(LBPTOP()(tmp_path / "a.tif"), LBPTOP()(volume))
    assert_array_equal(LBPTOP().transform([tmp_path / "a.tif"]), LBPTOP().transform([volume]))


def test_one_unmasked_slice_still_fills_all_three_histograms():
    volume = np.ma.MaskedArray(noise(5, 9, 9), np.indices((5, 9, 9))[0] != 2)
    assert_allclose(LBPTOP().transform([volume]).reshape(3, 59).sum(axis=1), 1, 1e-6)


def test_a_files_channels_are_no_frames(tmp_path):
    descriptor, stack = lk.Histograms(lk.SphericalLBP()), noise(5, 2, 8, 9)
    tifffile.imwrite(tmp_path / "zc.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    expected = descriptor.transform([np.moveaxis(stack, 1, -1)])
    assert_array_equal(descriptor.transform([tmp_path / "zc.tif"]), expected)
    tifffile.imwrite(tmp_path / "c.tif", stack[0], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(OSError, match="not a volume"):
        descriptor.transform([tmp_path / "c.tif"])
    flat = lk.Histograms(channel_axis=0)
    assert_array_equal(flat.transform([tmp_path / "c.tif"]), flat.transform([stack[0]]))
