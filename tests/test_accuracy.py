"""Floors on real data. The benchmarks measure the figures themselves."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import lbpkit as lk
from benchmarks import andreu, datasets

pytestmark = pytest.mark.usefixtures("data_dir")


@pytest.mark.parametrize(("training_images", "floor"), [(9, 0.97), (1, 0.65)])
def test_ahonens_grid_on_att(data_dir, training_images, floor):
    grid = lk.Histograms(lk.LBP(8, 2, mapping="u2"), lk.Grid(8, 8))
    model, splits = (
        make_pipeline(grid, lk.NearestNeighborClassifier()),
        datasets.att_splits(training_images),
    )
    assert (
        cross_val_score(model, *lk.scan_folder(data_dir / "att_faces"), cv=splits).mean() >= floor
    )


def test_keypoints_on_att():
    images, people = datasets.att_faces()
    model = lk.KeypointClassifier(n_jobs=2)
    features = lk.Histograms(lk.LBP(8, 2), lk.GaborKeypoints(), n_jobs=2).describe(images)
    for training_images, floor in ((9, 0.995), (1, 0.82)):
        assert (
            cross_val_score(model, features, people, cv=datasets.att_splits(training_images)).mean()
            >= floor
        )


def test_voting_survives_displaced_boxes_and_concatenation_does_not():
    table = {name: column[::3] for name, column in datasets.lfw_table("gender").items()}
    X, y, train = (
        andreu.top_halves(table, displaced=True),
        table["gender"],
        table["split"] == "train",
    )
    concatenated, voting = (
        andreu.model_of("ranking", False, "euclidean", experiment, 2)
        .fit(X[train], y[train])
        .score(X[~train], y[~train])
        for experiment in ("2 displaced", "4")
    )
    assert voting > concatenated + 0.05


def test_texture_on_kth_tips():
    paths, materials, splits = datasets.kth_tips()
    rows = lk.Histograms([lk.CompletedLBP(8, r) for r in (1, 2, 4, 8)], norm="hellinger").transform(
        paths
    )
    assert np.mean(cross_val_score(SVC(C=100), rows, materials, cv=splits)) >= 0.985


def test_the_texture_classifier_across_scales():
    images, labels, splits = datasets.textures("kth_scale")
    assert cross_val_score(lk.TextureClassifier(), images, labels, cv=splits).mean() >= 0.95


def test_the_segmenter_on_mosaics():
    images, scribbles, truth = datasets.mosaics()
    scores = [lk.TextureSegmenter().fit([at], [scribbles]).score([at], [truth]) for at in images]
    assert np.mean(scores) >= 0.97


@pytest.mark.parametrize("name", datasets.DEFECTS)
def test_the_defect_detector_on_real_parts(name):
    good, probes, flawed = datasets.defects(name)
    assert roc_auc_score(flawed, -lk.DefectDetector(0.05).fit(good).score_samples(probes)) >= 0.9
