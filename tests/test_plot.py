import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data

import lbpkit as lk
from lbpkit import plot
from lbpkit.matching.window_vote import Votes

FACE = data.astronaut()[70:170, 180:270, 1]


@pytest.fixture
def ax():
    figure = Figure((9, 4))
    yield figure.add_subplot()
    figure.draw_without_rendering()  # much of matplotlib fails only when it draws


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def corners(collection):
    """The least and greatest (x, y) of each shape."""
    return np.array([path.get_extents().get_points() for path in collection.get_paths()])


def test_without_axes_each_picture_gets_its_own_figure():
    matplotlib.use("agg")
    from matplotlib import pyplot

    first, second = plot.labels(lk.lbp(FACE)), plot.keypoints(FACE)
    assert first.figure is not second.figure
    pyplot.close("all")


def test_masked_labels_stay_blank(ax):
    labels = lk.lbp(np.ma.masked_less(FACE, 30))
    assert plot.labels(labels, ax=ax) is ax
    assert_array_equal(ax.images[0].get_array().filled(7), labels.filled(7))


def test_planes_lie_side_by_side(ax):
    planes = lk.LTP()(FACE)
    drawn = plot.labels(planes, ax=ax).images[0].get_array()
    assert_array_equal(drawn[:, :90], planes[0])
    assert_array_equal(drawn[:, -90:], planes[1])
    assert drawn.count() == planes.size


@pytest.mark.parametrize("mapping", [None, "u2", "riu2", "ri", "nearest_u2"])
def test_each_drawn_pattern_has_the_label_of_its_bar(ax, mapping):
    operator = lk.LBP(mapping=mapping, neighborhood="square")
    values = lk.Histograms(operator).transform([FACE])[0]
    plot.histogram(values, operator, ax=ax)
    assert_allclose([bar.get_height() for bar in ax.patches], values)
    assert values.argmax() in [box.xy[0] for box in ax.artists]
    for box in ax.artists:
        *dots, center = box.offsetbox.get_children()
        if not dots:
            assert (center.get_text(), box.xy[0]) == ("other", operator.n_labels - 1)
            continue
        patch = np.full((3, 3), 0.5)
        for dot in dots:
            right, up = np.sign(np.round(np.subtract(dot.center, center.center))).astype(int)
            patch[1 - up, 1 + right] = dot.get_facecolor()[0]
        assert operator(patch)[1, 1] == box.xy[0]


@pytest.mark.parametrize(
    ("operator", "patterns"),
    [(lk.LTP(mapping="u2"), True), (lk.LBP(16, 2), True), (lk.CompletedLBP(), False)],
)
def test_histograms_of_other_operators(ax, operator, patterns):
    plot.histogram(lk.Histograms(operator).transform([FACE]), operator, ax=ax)
    assert bool(ax.artists) == patterns


def test_an_empty_histogram_has_no_patterns(ax):
    assert not plot.histogram(np.zeros(256), lk.LBP(), ax=ax).artists


def test_regions_follow_pixel_borders(ax):
    plot.regions(np.zeros((4, 5, 3)), lk.Grid(1, 2), ax=ax)
    expected = [[[-0.5, -0.5], [1.5, 3.5]], [[1.5, -0.5], [4.5, 3.5]]]
    assert_array_equal(corners(ax.collections[0]), expected)


def test_keypoints_of_a_file_lie_at_column_and_row(ax, tmp_path):
    Image.fromarray(FACE).save(tmp_path / "face.png")
    plot.keypoints(tmp_path / "face.png", ax=ax)
    assert_array_equal(ax.collections[0].get_offsets(), lk.GaborKeypoints().detect(FACE)[:, ::-1])


def test_a_flat_image_has_nothing_to_mark(ax):
    flat = np.full((40, 40), 0.5)
    assert not len(plot.keypoints(flat, ax=ax).collections[-1].get_offsets())
    assert not plot.regions(flat, lk.GaborKeypoints(), ax=ax).collections[-1].get_paths()
    assert not plot.matches(FACE, flat, ax=ax).collections[-2].get_segments()
    assert not plot.matches(flat, FACE, ax=ax).collections[-2].get_segments()


def test_matches_are_those_that_the_windowed_chi2_sums(ax):
    other = FACE[4:, 6:]
    lines = plot.matches(FACE, other, search_radius=8, n_matches=None, ax=ax).collections[0]
    probe, gallery = lk.Histograms(lk.LBP(8, 2), lk.GaborKeypoints()).describe([FACE, other])
    unmatched = len(probe.vectors) - len(lines.get_segments())
    assert 0 < unmatched < len(probe.vectors)
    total = lines.get_array().sum() + 2 * unmatched
    assert_allclose(total, lk.windowed_chi2(probe, [gallery], 8)[0], rtol=1e-5)
    shift = ax.images[1].get_extent()[0] + 0.5
    moves = np.diff(lines.get_segments(), axis=1)[:, 0] - [shift, 0]
    assert np.hypot(*moves.T).max() <= 8

    best = plot.matches(FACE, other, search_radius=8, n_matches=3, ax=ax).collections[-2]
    assert sorted(best.get_array()) == sorted(lines.get_array())[:3]


def test_votes_have_their_classes_colors(ax):
    model = lk.WindowVoteClassifier(lk.RankingLabels(7, 6)).fit([FACE[2:], FACE.T], ["a", "b"])
    votes = model.votes([FACE])[0]
    marks = plot.votes(FACE, votes, colors={"a": "red", "b": "blue"}, ax=ax).collections[0]
    assert_allclose(corners(marks).mean(axis=1), votes.positions[:, ::-1])
    assert_array_equal(marks.get_facecolors()[:, 0], votes.labels == "a")
    assert f"a ({model.predict_proba([FACE])[0, 0]:.1%})" in legend(ax)


def test_names_stay_text(ax):
    plot.class_map([["_hidden", "_hidden", r"$\oops$", "US$ 5 to US$ 6"]], ax=ax)
    assert legend(ax) == ["_hidden (50.0%)", r"$\oops$ (25.0%)", "US$ 5 to US$ 6 (25.0%)"]
    assert not any(text.get_parse_math() for text in ax.get_legend().get_texts())


def test_rare_classes_share_one_entry(ax):
    plot.class_map([[*range(17), 16, 16, 16]], ax=ax)
    assert (legend(ax)[0], legend(ax)[-1]) == ("16 (20.0%)", "10 more (50.0%)")


def test_a_class_lies_at_the_center_of_its_window(ax):
    windows = lk.Windows(20, 10)
    plot.class_map(np.eye(9, 8, dtype=bool), FACE, windows, colors={False: "none"}, ax=ax)
    left, right, bottom, top = ax.images[1].get_extent()
    assert (left + 5, top + 5, right - 5, bottom - 5) == (9.5, 9.5, 79.5, 89.5)
    assert_array_equal(ax.images[1].get_array()[..., 3] > 0, np.eye(9, 8))


@pytest.mark.parametrize("draw", [plot.class_map, plot.heat_map])
def test_scores_are_a_heat_map(ax, draw):
    scores = np.ma.masked_less(np.linspace(0, 1, FACE.size).reshape(FACE.shape), 0.1)
    draw(scores, FACE, ax=ax)
    assert ax.get_legend() is None
    assert ax.images[1].colorbar is not None
    assert ax.images[1].get_array().tolist() == scores.tolist()
    assert ax.images[1].get_extent() == ax.images[0].get_extent()


def test_a_few_whole_floats_are_classes(ax):
    plot.class_map(np.eye(2), ax=ax)
    assert legend(ax) == ["0.0 (50.0%)", "1.0 (50.0%)"]


def test_rectangular_windows_lie_at_their_centers(ax):
    plot.heat_map(np.eye(9, 4), FACE, lk.Windows((20, 30), (10, 20)), ax=ax)
    left, right, bottom, top = ax.images[1].get_extent()
    assert (left + 10, top + 5, right - 10, bottom - 5) == (14.5, 9.5, 74.5, 89.5)


FAR_VOTE = Votes(np.array([[500, 3]]), np.array(["a"]), np.zeros(1))


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (plot.labels, [np.arange(5)], ValueError, "height, width"),
        (plot.labels, ["face.png"], TypeError, "array of numbers"),
        (plot.histogram, [np.ones(512), lk.LBP()], ValueError, "256 bins"),
        (plot.histogram, [np.full(256, np.nan), lk.LBP()], ValueError, "finite"),
        (plot.histogram, [np.ones(59), lk.Histograms()], TypeError, "operator"),
        (plot.regions, [FACE, lk.Grid], TypeError, "boxes"),
        (plot.keypoints, [FACE, lk.Grid()], TypeError, "GaborKeypoints"),
        (plot.keypoints, [FACE, np.ones((3, 4))], ValueError, "row, column"),
        (plot.matches, [FACE, FACE, lk.LBP()], TypeError, "descriptor"),
        (plot.votes, [FACE, [FAR_VOTE]], TypeError, "one image"),
        (plot.votes, [FACE, FAR_VOTE], ValueError, "outside the image"),
        (plot.heat_map, [np.ones((3, 3, 2))], ValueError, "one class's scores"),
        (plot.heat_map, [[["a"]]], TypeError, "class_map"),
        (plot.class_map, [np.eye(3), FACE], TypeError, "windows"),
        (plot.class_map, [np.eye(3), FACE, lk.Windows(20, 10)], ValueError, "shape"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(ax, function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments, ax=ax)
    assert not ax.has_data()


def test_a_missing_matplotlib_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; import lbpkit.plot"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install matplotlib" in result.stderr.splitlines()[-1]
