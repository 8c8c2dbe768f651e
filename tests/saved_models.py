"""A small model of each kind. Run this to store the file and the answers of any that has none.

Every later release must open the stored files, so none is ever written anew.
"""

from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import lbpkit as lk

FOLDER = Path(__file__).with_name("saved")
# RandomState's numbers are the same in every NumPy.
_NOISE = np.random.RandomState(0).randint(0, 128, (6, 32, 32))
_DRAWN = (_NOISE + np.arange(32) % np.array([3, 8] * 3)[:, None, None] * 16).astype(np.uint8)
IMAGES, PROBES, LABELS = _DRAWN[:4], _DRAWN[4:], ["fine", "coarse"] * 2
BANK = lk.GaborBank([4], 2)
RECIPES = {
    type(each).__name__: each
    for each in [
        lk.CascadeDetector((16, 64), n_examples=100, threshold=-99, min_size=8),
        lk.CenterSymmetricLBP(8, 2),
        lk.Coherence(4),
        lk.CompletedLBP(8, 2),
        lk.ContrastHistograms(lk.EdgeLBP(), power=1),
        lk.ConvertColor("hsv"),
        lk.Crop(),
        lk.DefectDetector(0.25),
        lk.EdgeLBP(2),
        lk.Equalize(),
        lk.FaceCropper(on_missing="whole"),
        lk.FaceEmbedder(),
        lk.FaceRecognizer(false_accept_rate=0.05),
        lk.FourierHistograms(),
        BANK,
        lk.GaborKeypoints(bank=BANK),
        lk.GaborLBP(bank=BANK),
        lk.GradedLBP(),
        lk.Grid(2, 3),
        lk.Histograms([lk.LBP(4), lk.LocalContrast()], lk.Grid(2, 1), weights=np.array([1, 2])),
        lk.IntensityHistograms(limits=(0, 200)),
        lk.KernelDiscriminant(),
        lk.KeypointClassifier(lk.Histograms(lk.LBP(4), lk.Windows(16, 8))),
        lk.LBP(8, (1, 2), mapping="u2"),
        lk.LBPTOP(),
        lk.LDP(3),
        lk.LPQ(5),
        lk.LTP(),
        lk.LocalContrast(),
        lk.LocalVariance(bins=[0, 100, 1000, 3000]),
        lk.MedianRobustLBP((2, 4)),
        lk.MultiBlockLBP(2),
        lk.NearestNeighborClassifier(),
        lk.PoseAligner(n_examples=20),
        lk.Pyramid(None, [0, 2], ["smooth", "band"]),
        lk.RankingLabels(3, 9),
        lk.Resize((8, 12)),
        lk.SoftGrid(2, 3),
        lk.SphericalLBP(),
        lk.TanTriggs(),
        lk.TemplateAligner(),
        lk.TextureClassifier(augment=False),
        lk.TextureSegmenter(),
        lk.UnitScale(),
        lk.Whitening(2),
        lk.WindowVoteClassifier(lk.RankingLabels(3, 4), search_radius=6),
        lk.Windows((8, 16), 8),
        make_pipeline(
            lk.Equalize(), lk.Histograms(lk.LocalVariance()), lk.NearestNeighborClassifier()
        ),
    ]
}


def as_input(model, images):
    if not hasattr(model, "steps") and not hasattr(model, "accepts"):
        return images[:, 0, :8]
    return images[None] if getattr(model, "spatial_ndim", 2) == 3 else images


def fitted(name):
    model = clone(RECIPES[name])
    if name == "FaceEmbedder":
        return model.fit(np.random.RandomState(0).rand(10, 32, 32), range(10))
    if name == "CascadeDetector":
        return model.fit(IMAGES[::2], np.tile(IMAGES[1::2], (2, 4)))
    labels = [np.full((32, 32), at) for at in (1, 2, 1, 2)] if "Segmenter" in name else LABELS
    labels = None if name == "DefectDetector" else labels
    return model.fit(as_input(model, IMAGES), labels) if hasattr(model, "fit") else model


def answers(model):
    if isinstance(model, lk.FaceCropper):  # the probes have no faces
        return np.array([model.on_missing == "whole"], "f4")
    if isinstance(model, lk.CascadeDetector):
        return np.ravel(np.column_stack(model.detect(np.tile(IMAGES[0], 2)))).astype("f4")
    if isinstance(model, lk.Regions | lk.GaborBank):
        return np.ravel(getattr(model, "boxes", model)(PROBES[0])).astype("f4")[:500]
    probes = as_input(model, PROBES)
    if hasattr(model, "candidates"):
        return model.candidates(probes)[1].ravel()
    methods = "predict_proba", "score_samples", "transform", "predict"
    method = next(getattr(model, each) for each in methods if hasattr(model, each))
    return np.ravel(method(probes)).astype("f4")[:1500]


if __name__ == "__main__":
    stored = dict(np.load(FOLDER / "answers.npz")) if (FOLDER / "answers.npz").exists() else {}
    for name in sorted(RECIPES.keys() - stored.keys()):
        lk.save(model := fitted(name), FOLDER / f"{name}.lbpkit")
        stored[name] = answers(model)
    np.savez_compressed(FOLDER / "answers.npz", **stored)
