"""Life inside scikit-learn."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags
from strategies import noise

import lbpkit as lk
from lbpkit.distributed import SplitGalleryClassifier

CLASSES = [getattr(lk, name) for name in lk.__all__ if inspect.isclass(getattr(lk, name))]
ESTIMATORS = [
    each((8, 8)) if each is lk.Resize else each()
    for each in [*CLASSES, SplitGalleryClassifier]
    if issubclass(each, BaseEstimator) and not inspect.isabstract(each)
]
#: The checks feed flat rows, which the estimators of images read as one pixel high.
ROW = {"image_shape": (1, -1)}
SETTINGS = {
    "FaceCropper": {"on_missing": "whole"},
    "GaborLBP": {"bank": lk.GaborBank([4], 2)},
    "IntensityHistograms": {"limits": (-3, 3)},
    "KeypointClassifier": {"descriptor": lk.Histograms(lk.LBP(4), lk.Windows(1))},
    "LBPTOP": {"image_shape": (1, 1, -1)},
    "PoseAligner": {"n_examples": 8},
    "RankingLabels": {"size": 1},
    "SphericalLBP": {"image_shape": (1, 1, -1)},
    "TextureClassifier": {"augment": False},
    "WindowVoteClassifier": {"descriptor": lk.RankingLabels(1)},
}


def takes_plain_targets(estimator):
    return hasattr(estimator, "fit") and not isinstance(
        estimator, lk.TextureSegmenter | lk.CascadeDetector
    )


def for_flat_rows(estimator):
    row = ROW if "image_shape" in estimator.get_params() else {}
    return clone(estimator).set_params(**row | SETTINGS.get(type(estimator).__name__, {}))


@estimator_checks.parametrize_with_checks(
    [
        *(for_flat_rows(each) for each in ESTIMATORS if takes_plain_targets(each)),
        lk.NearestNeighborClassifier("euclidean", n_neighbors=3, weights="distance"),
        lk.NearestNeighborClassifier("intersection", n_neighbors=3),
    ],
    expected_failed_checks=lambda each: (
        {"check_estimators_pickle": "its rows are on the workers"}
        if isinstance(each, SplitGalleryClassifier)
        else {}
    ),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_checks_that_need_no_data(estimator):
    name = type(estimator).__name__
    estimator_checks.check_no_attributes_set_in_init(name, estimator)
    estimator_checks.check_parameters_default_constructible(name, estimator)
    estimator_checks.check_get_params_invariance(name, estimator)
    estimator_checks.check_do_not_raise_errors_in_init_or_set_params(name, estimator)
    estimator_checks.check_valid_tag_types(name, estimator)
    assert repr(pickle.loads(pickle.dumps(clone(estimator)))) == repr(estimator)


def test_nested_parameters_reach_into_lists_and_defaults():
    descriptor = lk.Histograms([lk.LBP(), lk.LTP()])
    descriptor.set_params(
        operators__0__radius=3, operators__1=lk.LDP(), operators__1__order=4, regions__rows=2
    )
    assert repr(descriptor.operators) == "[LBP(radius=3), LDP(order=4)]"
    assert repr(descriptor.regions) == "Grid(columns=1, rows=2)"
    assert descriptor.get_params()["operators__1__order"] == 4

    model = lk.KeypointClassifier()
    assert model.get_params()["descriptor__regions__bank__gamma"] == 1
    assert (
        clone(model).set_params(descriptor__regions__bank__gamma=2).descriptor.regions.bank.gamma
        == 2
    )
    assert model.descriptor is None
    for wrong in ("operators__radius", "operators__2__radius", "operators__0__size"):
        with pytest.raises(ValueError, match="Invalid parameter"):
            descriptor.set_params(**{wrong: 1})


def test_only_what_learns_requires_fit():
    assert not get_tags(lk.Histograms()).requires_fit
    assert get_tags(lk.Histograms([lk.LBP(), lk.LocalContrast()])).requires_fit
    assert make_pipeline(lk.Equalize(), lk.Histograms()).transform([np.eye(9)]).shape == (1, 59)


def test_a_pipeline_can_give_data_frames():
    steps = make_pipeline(lk.Crop(), lk.Histograms()).set_output(transform="pandas")
    frame = steps.fit_transform([np.eye(9)])
    assert frame.columns[-1] == steps.get_feature_names_out()[-1] == "region0_lbp0_p8_r1_u2_label58"


def test_grid_search_on_paths(tmp_path):
    paths, labels = [], ["brick", "grass"] * 6
    for index, name in enumerate(labels):
        paths.append(str(tmp_path / f"{index}.png"))
        Image.fromarray(getattr(data, name)()[40 * index :][:64, : 90 + index]).save(paths[-1])
    steps = make_pipeline(lk.Histograms(), lk.NearestNeighborClassifier())
    grid = {"histograms__operators__points": [1, 8], "histograms__operators__radius": [2]}
    search = GridSearchCV(steps, grid, cv=3, error_score="raise").fit(paths, labels)
    assert search.best_score_ == 1
    assert search.predict(paths[:2]).tolist() == labels[:2]


@pytest.mark.parametrize("before", [[], [lk.Equalize(), lk.Resize((9, 9))]], ids=["alone", "last"])
def test_rows_keep_their_pandas_index(before):
    images = noise(6, 12, 12)
    frame = pd.DataFrame({"image": list(images), "id": range(6)}).iloc[[4, 1, 5, 0]]
    steps = make_pipeline(*map(clone, before), lk.Histograms())
    expected = steps.transform(images)[frame["id"]]
    columns = ColumnTransformer([("lbp", steps, "image"), ("id", "passthrough", ["id"])])
    columns.set_output(transform="pandas")
    for table in columns.fit_transform(frame), columns.transform(frame):
        assert table.index.tolist() == table["id__id"].tolist() == [4, 1, 5, 0]
        assert_array_equal(table.iloc[:, :-1], expected)


def test_a_frame_is_named_after_its_own_images():
    with config_context(transform_output="pandas"):
        assert (
            lk.Histograms().transform([noise(9, 9, 3)]).columns[-1].startswith("region0_channel2")
        )
        assert lk.RankingLabels(8).transform([noise(9, 9)]).columns[-1] == "region3_rank63"


@pytest.mark.parametrize(
    "estimator", [each for each in ESTIMATORS if hasattr(each, "fit")], ids=repr
)
def test_fit_refuses_any_parameter_that_is_nonsense(estimator):
    X = noise(4, 30, 30) if "image_shape" in estimator.get_params() else noise(4, 30)
    names = [name for name in estimator.get_params() if not name.endswith("verbose")]
    for name in names:
        with pytest.raises((ValueError, TypeError), match=name.split("__")[-1].rstrip("s")):
            clone(estimator).set_params(**{name: "nonsense"}).fit(X, range(4))


def test_the_functions_load_without_scikit_learn_scipy_or_pillow(tmp_path):
    code = """if True:
        import sys, lbpkit as lk
        from lbpkit.interop import local_binary_pattern
        image, features = [[1, 2]], lk.LocalFeatures([[0, 0]], [[1]])
        lk.lbp(image), lk.local_contrast(image), lk.ranking_labels(image, 1)
        lk.fiducial_points(image), local_binary_pattern(image, 8, 1)
        print([name for name in ("sklearn", "scipy", "PIL", "joblib") if name in sys.modules])
        lk.chi2_distances(image), lk.windowed_chi2(features, [features], 1), lk.read_image
        lk.detect_faces(image)
        print("sklearn" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "[]",
        "False",
    ]


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_a_clone_gives_the_chosen_container(container):
    images = noise(59, 9, 9)  # as many rows as columns
    frame = clone(lk.Histograms().set_output(transform=container)).fit_transform(images)
    assert type(frame).__module__.startswith(container)
    assert_array_equal(
        frame["region0_lbp0_p8_r1_u2_label7"], lk.Histograms().transform(images)[:, 7]
    )
