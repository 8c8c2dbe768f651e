"""Entries that many docstrings share. A line such as ``$points $radius`` stands for theirs."""

import inspect
import re
from typing import TypeVar

Documented = TypeVar("Documented")

_ENTRIES = """
$image image : 2-D array, path or PIL image
    Of any integer, float or bool dtype.
$X X : array of shape (n, height, width), or list of images
    Arrays, paths or PIL images, of any sizes. A Series or an iterator will do too.
$rows X : array of shape (n, n_features)
    One vector a row.
$samples X : array or list
    Rows for a nearest-neighbor classifier. For the others, images or their `LocalFeatures`.
$classes classes : array, optional
    Labels that are yet to come. Unlike in scikit-learn, they are never needed.
$label label : str or int
    One of `classes_`.
$k k : int, default=5
    How many to give.
$shares array of shape (n, n_classes)
    In the order of `classes_`. A row's argmax is the class that `predict` gives.
$state state_ : FittedState
    The vectors, in ``gallery``, and the class of each sample, in ``samples``.
$local descriptor_ : Descriptor
    The fitted descriptor.
sample_shape_ : tuple of int, or None
    The typical shape of the first images. Under a search radius, an image of like proportions
    but another scale is resized to it.
$y y : array of shape (n,)
    The class of each sample: all text or all integers.
$unused_y y : None
    Not needed; scikit-learn's pipelines pass it.
$self self
    This estimator.
$candidates labels : array of shape (n, k)
    The best classes for each sample, best first. There are fewer if fewer are known.
distances : float64 array of shape (n, k)
    How far each is from the sample.
$points points : int
    The number of neighbors, P: up to 32, or 64 with the mappings ``"u2"`` and ``"riu2"``.
$radius radius : float or (float, float)
    Their distance in pixels, R, or the ``(vertical, horizontal)`` radii of an ellipse.
$mapping mapping : {None, "u2", "riu2", "ri", "nearest_u2"}
    ``None`` keeps the code. ``"u2"`` numbers the uniform codes and gives all others one
    label; ``"nearest_u2"`` gives those the label of the nearest uniform code. ``"riu2"``
    counts a uniform code's ones. ``"ri"`` ranks the code's smallest rotation.
$neighborhood neighborhood : {"circle", "square"}, default="circle"
    ``"square"`` is the original 3×3 operator: eight whole pixels at distance ``radius``.
$border border : {"reflect", "zero"}, default="reflect"
    What lies outside the image.
$bins bins : int or array, default=10
    With a count, zero has a bin of its own and `fit` learns equal-frequency edges for the
    positive values. An array gives the edges, as for `numpy.histogram`, and needs no `fit`;
    values beyond them fall into the end bins.
$edges edges_ : array of shape (n_labels + 1,)
    The edges of the bins.
scale_ : PixelScale
    The range and dtypes of the training images.
$norm norm : {"l1", "l2", "hellinger", None}, default="l1"
    ``"l1"`` makes each histogram sum to 1, and ``"hellinger"`` is the square root of that.
    ``"l2"`` makes its squares sum to 1. ``None`` keeps counts. With nothing to count, all are zero.
$spacing spacing : (float, float, float), optional
    The distance from one frame, row and column to the next, such as millimeters.
$volume_shape image_shape : (int, int, int), optional
    The shape of the volumes, if ``X`` has one flat row for each.
$ranking size : int, default=7
    The side of the windows, up to 64. Only those wholly inside the image are taken.
stride : int, default=1
    The step from one window to the next.
ties : {"min", "dense"}, default="min"
    Equal pixels share the lowest of their ranks. With ``"dense"``, they leave no gap after it.
$detection min_size : int, optional
    The side of the smallest face, in pixels. By default about a fortieth of the image's shorter
    side (for Viola-Jones a twentieth), and at least 24.
min_neighbors : int, default=5
    How much evidence confirms a face. More gives fewer false ones. For Viola-Jones, it counts
    overlapping detections.
detector : {"lbp", "viola-jones"}, default="lbp"
    lbpkit's own `face_detector`, or OpenCV's Haar cascade, which finds only upright faces and
    needs the ``faces`` extra.
$search_radius search_radius : float or None
    How many pixels away a feature may find its match. ``None`` is anywhere.
$neighbors metric : {"chi2", "euclidean", "intersection"}, default="chi2"
    The intersection distance is the part of the probe that the neighbor does not cover,
    ``Σa − Σ min(a, b)``. Only ``"euclidean"`` takes negative values.
n_neighbors : int, default=1
    How many neighbors vote.
weights : {"uniform", "distance"}, default="uniform"
    With ``"distance"`` a vote counts one over its distance, and exact matches vote alone.
$stack stack : Stack
    Checked images of one shape: ``pixels``, ``(n, height, width)``, and a ``mask`` or ``None``.
$batches X : list of paths or images, or a dask array of shape (n, height, width)
    Each worker must see a file at the same path as the caller.
batch_size : int, default=256
    How many images make a task and a chunk. A Dask array keeps its own chunks.
$map_model descriptor : Descriptor, fitted pipeline or Windows
    A descriptor's regions are windows, as in ``Histograms(regions=Windows(64, 32))``.
classifier : fitted estimator or pipeline
    It takes one window's vector a row, unless it starts with its own descriptor.
$map_options response_method : str, default="predict"
    The classifier's method to call, such as ``"predict_proba"`` or ``"score_samples"``.
full_size : bool, default=False
    Give each pixel the answer of the window whose center is nearest. Where the windows stop short
    of the bottom or the right edge, a last row or column of them is added there.
$map_background image : array, path or PIL image, optional
    Gray or RGB.
windows : Windows, optional
    Those that made the map. Needed with ``image``, unless the map is of full size.
$texture_state scale_ : UnitScale
    The scale of the training images' brightness.
color_ : bool
    Whether they have color.
$layout layout : Layout
    Where the regions lie: their ``boxes`` and ``positions``.
$input_features input_features : None
    Not needed; scikit-learn's pipelines pass it.
$ax ax : matplotlib.axes.Axes, optional
    Where to draw. By default in a new figure.
$axes matplotlib.axes.Axes
    The axes that were drawn on.
$channel_axis channel_axis : int, optional
    Which axis of an image holds its channels. By default the last, if it has at most four.
$image_shape image_shape : (int, int), optional
    The ``(height, width)`` of the images, if ``X`` has one flat row for each.
$n_jobs n_jobs : int, optional
    Threads: ``None`` is one, and -1 one a core. Results do not depend on it.
$verbose verbose : int, default=0
    Whether to draw a progress bar.
"""
_BY_NAME = dict(entry.split(" ", 1) for entry in _ENTRIES.rstrip().split("\n$")[1:])
_PLACEHOLDERS = re.compile(r"^\$.*", re.MULTILINE)


def _entries(line: re.Match[str]) -> str:
    return "\n".join(_BY_NAME[word[1:]] for word in line[0].split())


def documented(target: Documented) -> Documented:
    """Write the shared entries into a docstring, so that it stands alone in ``help``."""
    if "$" in (text := target.__doc__ or ""):
        target.__doc__ = _PLACEHOLDERS.sub(_entries, inspect.cleandoc(text) + "\n")
    return target


def document_class(cls: type) -> None:
    """Do that for a class and its methods. One with no docstring gets the one that it overrides."""
    documented(cls)
    for name, member in vars(cls).items():
        member = getattr(member, "__func__", member)
        if inspect.isfunction(member) or isinstance(member, property):
            if not member.__doc__ and hasattr(super(cls, cls), name):
                member.__doc__ = getattr(super(cls, cls), name).__doc__
            documented(member)
