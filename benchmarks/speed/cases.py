"""What is timed, and beside what."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.color import rgb2gray
from skimage.feature import local_binary_pattern
from sklearn.datasets import load_sample_images
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.neighbors import KNeighborsClassifier

import lbpkit as lk
from lbpkit import interop
from lbpkit._core.types import Array
from lbpkit.cli import workloads as shared
from lbpkit.cli.workloads import Workload, patches, photo

from .. import datasets, peers


class Case(NamedTuple):
    name: str
    work: Workload
    peer: str
    run_peer: Callable[[], object]
    #: The part of the work that one call of a slow peer does.
    peer_share: float = 1
    #: The peer is lbpkit itself, so it is timed afresh at each level.
    own: bool = False


def has_data() -> bool:
    return "LBPKIT_DATA" in os.environ


@cache
def faces() -> tuple[Array, Array]:
    """1,974 images of 128×128 in 300 classes."""
    return (
        datasets.lfw_identity()[:2]
        if has_data()
        else (patches(1974, (128, 128)), np.arange(1974) % 300)
    )


@cache
def small_faces() -> tuple[Array, Array]:
    return datasets.att_faces() if has_data() else (patches(400, (112, 92)), np.arange(400) // 10)


def per_second(count: int, run: Callable[[], object], unit: str = "images/s") -> Workload:
    return Workload("", unit, count, run)


def pixels(images: Array, run: Callable[[], object]) -> Workload:
    return Workload("", "Mpx/s", images.size / 1e6, run)


def python(*arguments: str) -> None:
    """A new interpreter, start-up and all, at the instruction level that is being timed."""
    environment = os.environ | {"LBPKIT_SIMD": lk.simd_level()}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)


def in_every_type(image: Array) -> dict[str, Array]:
    """Floats made from bytes are labeled as bytes, so the plain ones are smoothed first."""
    smoothed = gaussian_filter(image / 255, 0.7)
    return {
        "uint8": image,
        "uint16": image.astype(np.uint16) * 257,
        "int64": image.astype(np.int64),
        "uint8 / 255": image / 255,
        "float32": smoothed.astype(np.float32),
        "float64": smoothed,
    }


def lbp_case(image: Array, points: int, radius: float, description: str) -> Case:
    work, part = shared.lbp_workload(image, points, radius), image[: 2**20 // image.shape[1]]
    peer = partial(local_binary_pattern, part, points, radius, "nri_uniform")
    return Case(f"{work.name}, {description}", work, "scikit-image", peer, len(part) / len(image))


def types() -> Iterator[Case]:
    sizes = {"32×32": patches(1, (32, 32))[0], "face": faces()[0][0], "1 Mpx": photo()}
    for size, image in (sizes | {"12 Mpx": photo((3000, 4000))}).items():
        for dtype, typed in in_every_type(image).items():
            yield lbp_case(typed, 8, 2, f"{dtype}, {size}")


def labels() -> Iterator[Case]:
    image = photo()
    for points, radius in ((8, 1), (16, 2), (24, 3)):
        yield lbp_case(image, points, radius, "uint8, 1 Mpx")
    if importlib.util.find_spec("numba"):
        work = pixels(image, partial(lk.lbp, image, neighborhood="square"))
        yield Case(
            "the 3×3 operator, 1 Mpx", work, "a Numba loop", partial(peers.numba_3x3(), image)
        )
    # A JPEG's flat blocks are full of ties, which cost floats more.
    gray = np.tile(np.vstack([rgb2gray(each) for each in load_sample_images().images]), (2, 2))
    yield lbp_case(gray[:1000, :1000].copy(), 8, 2, "float64 from rgb2gray, 1 Mpx")
    yield lbp_case(in_every_type(image)["float64"], 16, 2, "float64, 1 Mpx")
    work = pixels(image, partial(interop.local_binary_pattern, image, 8, 2, "uniform"))
    peer = partial(local_binary_pattern, image, 8, 2, "uniform")
    yield Case("interop, 1 Mpx", work, "scikit-image", peer)
    peer = partial(local_binary_pattern, image, 8, 2, "var")
    yield Case("local contrast, 1 Mpx", shared.contrast_workload(image), "scikit-image var", peer)
    work = per_second(1, partial(python, "-c", "import lbpkit; lbpkit.lbp([[0]])"), "starts/s")
    peer = partial(python, "-c", "from skimage.feature import local_binary_pattern")
    yield Case("start-up and a first call", work, "importing scikit-image", peer)


def operators() -> Iterator[Case]:
    """Each plane beside one of LBP. Where an operator filters first, that time is included."""
    image = photo()
    plain = partial(lk.LBP(8, 1, mapping="u2"), image)
    for operator in (
        lk.LTP(mapping="u2"),
        lk.CenterSymmetricLBP(),
        lk.CompletedLBP(),
        lk.GradedLBP(),
        lk.MedianRobustLBP(),
        lk.LPQ(),
        lk.LocalVariance().fit([image]),
        lk.LocalContrast().fit([image]),
        lk.MultiBlockLBP(mapping="u2"),
        lk.LDP(mapping="u2"),
        lk.LBP(mapping="nearest_u2"),
        lk.GaborLBP(mapping="u2"),
    ):
        work = Workload("", "Mpx/s", operator.n_planes * image.size / 1e6, partial(operator, image))
        name = "nearest_u2" if isinstance(operator, lk.LBP) else type(operator).__name__
        yield Case(f"{name}, a plane", work, "LBP", plain, 1 / operator.n_planes, own=True)


def pixel_steps() -> Iterator[Case]:
    color = np.tile(np.vstack(load_sample_images().images), (2, 2, 1))[:1000, :1000].copy()
    for size, image in {"1 Mpx": color, "128×128": color[:128, 200:328].copy()}.items():
        for to, code in ("gray", "GRAY"), ("ycbcr", "YCrCb"), ("hsv", "HSV_FULL"):
            ours = partial(lk.ConvertColor(to, order="rgb").transform, [image])
            peer = partial(cv2.cvtColor, image, getattr(cv2, f"COLOR_RGB2{code}"))
            yield Case(f"ConvertColor to {to}, {size}", pixels(image[..., 0], ours), "OpenCV", peer)
        gray = image[..., 1].copy()
        for factor in 0.3, 0.7, 1.5:
            shape = (round(factor * len(gray)),) * 2
            work = pixels(gray, partial(lk.Resize(shape).transform, [gray]))
            peer = partial(cv2.resize, gray, shape, interpolation=cv2.INTER_LANCZOS4)
            yield Case(f"Resize by {factor}, {size}", work, "OpenCV", peer)
        work = pixels(gray, partial(lk.Equalize().transform, [gray]))
        yield Case(f"Equalize, {size}", work, "OpenCV", partial(cv2.equalizeHist, gray))
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(color).save(path := str(Path(folder, "photo.jpg")), quality=90)
        work = pixels(color[..., 0], partial(lk.read_image, path))
        peer = partial(cv2.imread, path, cv2.IMREAD_GRAYSCALE)
        yield Case("read_image, a color JPEG as gray", work, "OpenCV", peer)


def objects() -> Iterator[Case]:
    image, random = photo(), np.random.default_rng(0)
    for count, radius, kind in (
        (2000, 7, "2,000 nuclei"),
        (2000, np.inf, "2,000 touching cells"),
        (5000, np.inf, "5,000 touching cells"),
    ):
        seeds = np.zeros(image.shape, np.int32)
        seeds.flat[random.choice(image.size, count, replace=False)] = np.arange(1, count + 1)
        distances, nearest = distance_transform_edt(seeds == 0, return_indices=True)
        numbers = np.where(distances <= radius, seeds[tuple(nearest)], 0)
        work = pixels(image, partial(lk.object_table, image, numbers))
        peer = partial(peers.object_histograms, image, numbers)
        yield Case(f"object_table, {kind}", work, "scikit-image and bincount", peer)


def volumes() -> Iterator[Case]:
    """A photo that drifts from frame to frame. The peer samples the same places."""
    image = photo()
    frames = np.array([image[at : at + 256, at // 2 :][:, :256] for at in range(64)])
    sphere, planes = lk.SphericalLBP(), lk.LBPTOP()
    for dtype in ("uint8", "uint16", "float32"):
        volume = in_every_type(frames)[dtype]
        part, share = volume[:4], 4 / len(volume)
        for operator, offsets, mapping in (
            (sphere, peers.ICOSAHEDRON, "ri"),
            (planes, peers.ORTHOGONAL_RINGS, "u2"),
        ):
            name = f"{type(operator).__name__}, {dtype}"
            work = Workload("", "Mvoxels/s", volume.size / 1e6, partial(operator, volume))
            peer = partial(peers.volume_codes, part, offsets)
            yield Case(name, work, "map_coordinates", peer, share)
            flat = partial(lk.LBP(operator.points, mapping=mapping), np.vstack(volume))
            yield Case(f"{name}, a plane", work, "LBP", flat, 1 / operator.n_planes, own=True)


def histograms() -> Iterator[Case]:
    gallery, descriptor = faces()[0][:600], shared.lbph_descriptor()
    work = per_second(600, partial(descriptor.transform, gallery))
    yield Case("grid histograms, 600 faces", work, "OpenCV LBPH", partial(peers.lbph, gallery))
    work = per_second(1, partial(descriptor.transform, gallery[:1]))
    yield Case("grid histograms, one face", work, "OpenCV LBPH", partial(peers.lbph, gallery[:1]))
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{index}.pgm")) for index in range(600)]
        for path, face in zip(paths, gallery, strict=True):
            Image.fromarray(face).save(path)
        work = per_second(600, partial(descriptor.transform, paths))
        yield Case(
            "grid histograms, 600 files",
            work,
            "OpenCV LBPH",
            lambda: peers.lbph([cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]),
        )
        output = str(Path(folder, "features.npz"))
        extract = ["-m", "lbpkit", "extract", "-j", "1", "--grid", "8x8", "--mapping", "none", "-o"]
        yield Case(
            "lbpkit extract, 600 files",
            per_second(600, partial(python, *extract, output, folder)),
            "an OpenCV script",
            partial(python, "-c", peers.EXTRACT_SCRIPT, output, *paths),
        )

    small = patches(2000, (32, 32))
    work = per_second(2000, partial(lk.Histograms().transform, list(small)))
    yield Case(
        "histograms, 2,000 patches",
        work,
        "scikit-image",
        lambda: [
            np.bincount(local_binary_pattern(each, 8, 1, "nri_uniform").astype(int).ravel())
            for each in small
        ],
    )

    image, radii = photo(), (1, 2, 4, 8)
    completed = lk.Histograms([lk.CompletedLBP(8, radius) for radius in radii])
    yield Case(
        "histograms of CompletedLBP, four radii",
        pixels(image, partial(completed.transform, [image])),
        "scikit-image's plain LBP",
        lambda: [
            np.bincount(local_binary_pattern(image, 8, radius, "uniform").astype(int).ravel())
            for radius in radii
        ],
    )

    def sliding(size: int) -> Callable[[], object]:
        windows = lk.Histograms(regions=lk.Windows(size), norm=None)
        return partial(windows.transform, [photo((299 + size, 299 + size))])

    work = Workload("", "Mwindows/s", 0.09, sliding(63))
    yield Case("histograms of 63×63 windows", work, "7×7 windows", sliding(7), own=True)


def searches() -> Iterator[Case]:
    images, people = faces()
    gallery, probes = images[:600], images[600:700]
    model = peers.lbph(gallery)
    one = partial(model.predict, probes[0])
    yield Case(
        "χ² prediction, a batch", shared.chi2_workload(gallery, probes), "OpenCV LBPH", one, 1 / 100
    )
    # Probes take turns, so that none finds the bins that it needs left in the cache.
    descriptor = shared.lbph_descriptor()
    rows = descriptor.transform(images[:700])
    nearest = lk.NearestNeighborClassifier().fit(rows[:600], people[:600])
    work = per_second(
        20, lambda: [nearest.predict(descriptor.transform([each])) for each in probes[:20]]
    )
    yield Case("χ² prediction, one face", work, "OpenCV LBPH", one, 1 / 20)

    work = Workload(
        "",
        "Gbins/s",
        100 * rows[:600].size / 1e9,
        partial(lk.chi2_distances, rows[600:], rows[:600]),
    )
    yield Case(
        "chi2_distances",
        work,
        "scikit-learn",
        partial(additive_chi2_kernel, rows[600:605], rows[:600]),
        1 / 20,
    )
    ours = lk.NearestNeighborClassifier("euclidean").fit(rows[:600], people[:600])
    theirs = KNeighborsClassifier(1, algorithm="brute").fit(rows[:600], people[:600])
    work = per_second(100, partial(ours.predict, rows[600:]))
    yield Case(
        "Euclidean prediction, a batch", work, "scikit-learn", partial(theirs.predict, rows[600:])
    )


def recognizer() -> Iterator[Case]:
    images, people = faces()
    model = lk.FaceRecognizer().fit(images[20:], people[20:])
    model.predict(images[:1])
    work = per_second(20, lambda: [model.predict([each]) for each in images[:20]])
    peer = partial(peers.lbph(images[20:]).predict, images[0])
    yield Case("FaceRecognizer, one face", work, "OpenCV LBPH", peer, 1 / 20)


def keypoints() -> Iterator[Case]:
    response = shared.gabor_response(photo())
    for window in (15, 35):
        work = shared.fiducial_workload(response, window)
        yield Case(work.name, work, "cv2.dilate", partial(peers.dilation_peaks, response, window))

    images, people = small_faces()
    descriptor = lk.Histograms(lk.LBP(8, 2), lk.GaborKeypoints())
    kernels = [kernel.astype(np.float32) for kernel in lk.GaborBank().kernels()]
    work = per_second(10, partial(descriptor.describe, images[::40]))
    yield Case(
        "describing keypoints",
        work,
        "OpenCV, scikit-image, KMeans",
        lambda: [peers.describe_keypoints(each, kernels) for each in images[::40]],
    )

    features = descriptor.describe(images)
    probes, kept = features[::10], np.arange(400) % 10 > 0
    gallery = [each for each, keep in zip(features, kept, strict=True) if keep]
    model = lk.KeypointClassifier().fit(gallery, people[kept])
    pairs = peers.pairs_in_range(probes[0], gallery, 30)
    counts = [
        sum(len(others) for _, others in peers.pairs_in_range(each, gallery, 30)) for each in probes
    ]
    peer = partial(peers.chi2_of_pairs, pairs)
    for name, count, run in (
        ("matching keypoints, a batch", sum(counts), partial(model.predict, probes)),
        ("matching keypoints, one face", counts[0], partial(model.predict, probes[:1])),
        ("windowed_chi2", counts[0], partial(lk.windowed_chi2, probes[0], gallery, 30)),
    ):
        yield Case(
            name,
            Workload("", "Gbins/s", count * 256 / 1e9, run),
            "scikit-learn",
            peer,
            counts[0] / count,
        )


def votes() -> Iterator[Case]:
    for name, image in {"1 Mpx": photo(), "18×45": photo((18, 45))}.items():
        part = image[:206]
        share = (len(part) - 6) / (len(image) - 6)
        work = shared.ranking_workload(image)
        yield Case(
            f"{work.name}, {name}",
            work,
            "double argsort",
            partial(peers.double_argsort, part),
            share,
        )

    halves = lk.Resize((18, 45)).transform(lk.Equalize().transform(faces()[0][:, :64]))
    features = lk.RankingLabels().describe(halves)
    gallery, probes = features[:1288], features[-16:]
    stored = np.concatenate([each.vectors for each in gallery]).astype(np.float32)
    asked = np.concatenate([each.vectors for each in probes]).astype(np.float32)
    product = partial(peers.nearest_by_product, asked[:512], stored, (stored**2).sum(axis=1) / 2)
    for metric, name, peer, run_peer, share in (
        ("euclidean", "Euclidean window vote", "blocked sgemm", product, 512 / len(asked)),
        (
            "chi2",
            "χ² window vote",
            "scikit-learn",
            partial(additive_chi2_kernel, asked[:8], stored),
            8 / len(asked),
        ),
    ):
        anywhere, nearby = (
            partial(
                lk.WindowVoteClassifier(metric=metric, search_radius=radius)
                .fit(gallery, np.arange(1288) % 2)
                .predict,
                probes,
            )
            for radius in (None, 5)
        )
        work = Workload("", "Gpairs/s", len(asked) * len(stored) / 1e9, anywhere)
        yield Case(name, work, peer, run_peer, share)
        work = per_second(len(probes), nearby)
        yield Case(f"{name}, radius 5 (13% of pairs)", work, "no radius", anywhere, own=True)


def threads() -> Iterator[Case]:
    images, people = faces()
    rows = shared.lbph_descriptor().transform(images[:900])
    large = photo((3000, 4000))
    halves = images[:620, 20:38, 40:85]
    jobs = {
        "histograms, 1,974 faces": lambda n: partial(
            lk.Histograms(lk.LBP(8, 2, mapping="u2"), lk.Grid(), n_jobs=n).transform, images
        ),
        "histograms, one face": lambda n: partial(lk.Histograms(n_jobs=n).transform, images[:1]),
        "LBP, 12 Mpx": lambda n: partial(lk.LBP(8, 2, n_jobs=n), large),
        "χ² prediction": lambda n: partial(
            lk.NearestNeighborClassifier(n_jobs=n).fit(rows[:600], people[:600]).predict, rows[600:]
        ),
        "keypoints": lambda n: partial(
            lk.Histograms(lk.LBP(8, 2), lk.GaborKeypoints(), n_jobs=n).describe, images[:100]
        ),
        "window vote": lambda n: partial(
            lk.WindowVoteClassifier(n_jobs=n).fit(halves[:600], people[:600]).predict, halves[600:]
        ),
    }
    for name, job in jobs.items():
        yield Case(
            f"two threads: {name}", per_second(1, job(2), "calls/s"), "one thread", job(1), own=True
        )


GROUPS = {
    group.__name__: group
    for group in (
        types,
        labels,
        operators,
        pixel_steps,
        objects,
        volumes,
        histograms,
        searches,
        recognizer,
        keypoints,
        votes,
        threads,
    )
}
