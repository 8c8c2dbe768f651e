"""Each kernel's definition in slow, plain NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import rankdata


def neighbors(image, points, radius, neighborhood="circle", border="reflect"):
    """For each neighbor, the (weight, pixels) of the corners that it is interpolated from."""
    radii = np.broadcast_to(radius, 2)
    margin = int(radii.max()) + 2
    mode = "reflect" if border == "reflect" else "constant"
    views = sliding_window_view(np.pad(image.astype(float), margin, mode), image.shape)
    for p in range(points):
        direction = np.array([-np.sin(2 * np.pi * p / points), np.cos(2 * np.pi * p / points)])
        offset = radii * (direction.round() if neighborhood == "square" else direction)
        offset = np.where(abs(offset - offset.round()) <= 1e-9, offset.round(), offset)
        (top, left), (down, right) = np.floor(offset).astype(int) + margin, offset % 1
        yield [
            (a * b, views[top + i, left + j])
            for i, a in enumerate([1 - down, down])
            for j, b in enumerate([1 - right, right])
        ]


def differences(image, *ring, offset=0):
    """Each neighbor less the center, and the slack within which that is a tie."""
    terms = np.array(
        [
            [w * (each - (image.astype(float) + offset)) for w, each in corners]
            for corners in neighbors(image, *ring)
        ]
    )
    return terms.sum(axis=1), 1e-9 * abs(terms).sum(axis=1)


def pack(bits):
    dtype = np.int64 if len(bits) < 64 else np.uint64
    return sum(bit.astype(dtype) << dtype(p) for p, bit in enumerate(bits))


def codes(image, *ring, offset=0):
    difference, slack = differences(image, *ring, offset=offset)
    return pack(difference >= -slack)


def volume_terms(volume, offset):
    """The (weight, voxels) of the eight corners that the neighbor at `offset` is taken from."""
    margin = int(np.abs(offset).max()) + 2
    views = sliding_window_view(np.pad(volume.astype(float), margin, "reflect"), volume.shape)
    offset = np.where(abs(offset - offset.round()) <= 1e-9, offset.round(), offset)
    for corner in np.ndindex(2, 2, 2):
        weight = np.where(corner, offset % 1, 1 - offset % 1).prod()
        yield weight, views[tuple(np.floor(offset).astype(int) + margin + corner)]


def volume_codes(volume, offsets):
    terms = np.array([[w * (v - volume) for w, v in volume_terms(volume, at)] for at in offsets])
    return pack(terms.sum(axis=1) >= -1e-9 * abs(terms).sum(axis=1))


def volume_reads_masked(mask, offsets):
    return mask | np.any([w * v > 0 for at in offsets for w, v in volume_terms(mask, at)], axis=0)


def icosahedron():
    phi = (1 + 5**0.5) / 2
    first = [(0, 1, phi), (0, 1, -phi), (0, -1, phi), (0, -1, -phi)]
    return np.vstack([np.roll(first, shift, axis=1) for shift in range(3)]) / np.hypot(1, phi)


def orthogonal_rings(points):
    sines, cosines = (wave(2 * np.pi * np.arange(points) / points) for wave in (np.sin, np.cos))
    zeros = np.zeros(points)
    rings = (zeros, -sines, cosines), (-sines, zeros, cosines), (-sines, cosines, zeros)
    return np.array(rings).swapaxes(1, 2)


def rotations(code, points):
    return [(code >> k | code << points - k) & (1 << points) - 1 for k in range(points)]


def uniform_patterns(points):
    runs = [turned for ones in range(1, points) for turned in rotations((1 << ones) - 1, points)]
    return [0, *runs, (1 << points) - 1]


def mapped(raw, points, mapping):
    patterns = uniform_patterns(points)
    if mapping == "ri":
        smallest = np.unique(np.min(rotations(np.arange(1 << points), points), axis=0))
        return np.searchsorted(smallest, np.min(rotations(raw, points), axis=0))
    label = {
        None: lambda code: code,
        "u2": lambda code: patterns.index(code) if code in patterns else len(patterns),
        "riu2": lambda code: code.bit_count() if code in patterns else points + 1,
        "nearest_u2": lambda code: np.argmin([(code ^ each).bit_count() for each in patterns]),
    }[mapping]
    distinct, places = np.unique(raw, return_inverse=True)
    return np.array([label(code) for code in distinct.tolist()])[places].reshape(raw.shape)


def contrast(image, *ring):
    difference, slack = differences(image, *ring)
    high = difference >= -slack
    means = [(difference * side).sum(0) / np.maximum(side.sum(0), 1) for side in (high, ~high)]
    return np.where(high.all(0) | ~high.any(0), 0, means[0] - means[1])


def reads_masked(mask, *ring):
    return mask | np.any(
        [sum(w * each for w, each in corners) > 0 for corners in neighbors(mask, *ring)], axis=0
    )


def histograms(labels, boxes, n_labels):
    squares = [np.ma.compressed(labels[t : t + h, x : x + w]) for t, x, h, w in boxes]
    return np.array([np.bincount(each, minlength=n_labels) for each in squares])


def object_histograms(labels, objects, n_labels):
    """`labels` may be masked, and have planes."""
    planes = np.ma.asarray(labels).reshape(-1, *objects.shape)
    return [
        np.hstack([np.bincount(at[objects == each].compressed(), None, n_labels) for at in planes])
        for each in np.unique(objects[objects != 0])
    ]


def ranks(image, size, stride, ties):
    windows = sliding_window_view(image.astype(float), (size, size))[::stride, ::stride]
    return rankdata(windows.reshape(*windows.shape[:2], -1), ties, axis=2)


def fiducial(response, window):
    points, half, values = [], window // 2, response.astype(float)
    for row, column in np.argwhere(values - values[0, 0] > (values - values[0, 0]).mean()):
        top, left = max(row - half, 0), max(column - half, 0)
        square = values[top : row + half + 1, left : column + half + 1]
        if np.unravel_index(square.argmax(), square.shape) == (row - top, column - left):
            points.append([row, column])
    return points


def distances(X, Y, metric="chi2"):
    a, b = np.asarray(X, float)[:, None], np.asarray(Y, float)[None]
    if metric == "euclidean":
        return np.sqrt(((a - b) ** 2).sum(axis=2))
    if metric == "intersection":
        return (a - np.minimum(a, b)).sum(axis=2)
    return ((a - b) * ((a - b) / np.where(a + b, a + b, 1))).sum(axis=2)


def limited(probe, others, radius, metric="chi2"):
    """Distances from each feature of the probe to each of the others, infinite out of range."""
    vectors, positions = (
        np.concatenate([getattr(each, name) for each in others])
        for name in ("vectors", "positions")
    )
    apart = ((probe.positions[:, None] - positions[None]) ** 2).sum(axis=2)
    near = apart <= (np.inf if radius is None else radius**2)
    return np.where(near, distances(probe.vectors, vectors, metric), np.inf)


def windowed(probe, others, radius):
    least = limited(probe, others, radius).min(axis=1, initial=np.inf)
    return np.where(least < np.inf, least, 2 * probe.vectors.sum(axis=1, dtype=float)).sum()


def sampled(image, points, radius):
    return np.array([sum(w * each for w, each in at) for at in neighbors(image, points, radius)])


def squares(image, side):
    return sliding_window_view(np.pad(image.astype(float), side // 2, "reflect"), (side, side))


def median_robust(image, radii):
    slack, center = 1e-12 * abs(image.astype(float)).max(), np.median(squares(image, 3), (2, 3))
    inner, planes = center, []
    for radius in radii:
        outer = sampled(np.median(squares(image, radius + 1), (2, 3)), 8, radius)
        ring, radial = (
            mapped(pack(outer + slack >= at), 8, "riu2") for at in (outer.mean(0), inner)
        )
        planes.append(100 * (center + slack >= center.mean()) + 10 * ring + radial)
        inner = outer
    return np.array(planes)


def phase_numbers(image, size, correlation):
    """LPQ's eight numbers for each pixel, by convolution."""
    y, x = (each.ravel() for each in np.indices((size, size)) - size // 2)
    waves = [np.exp(-2j * np.pi * along / size) for along in (x, y, x + y, y - x)]
    kernels = np.array([part for wave in waves for part in (wave.real, wave.imag)])
    numbers = squares(image, size)[..., ::-1, ::-1].reshape(*image.shape, -1) @ kernels.T
    if correlation:
        model = correlation ** np.hypot(y[:, None] - y, x[:, None] - x)
        stretch = np.diag(1 + 1e-6 * np.arange(8)[::-1])
        axes = np.linalg.svd(stretch @ kernels @ model @ kernels.T @ stretch)[0]
        numbers = numbers @ (axes * np.sign([each[abs(each).argmax()] for each in axes.T]))
    return np.moveaxis(numbers, 2, 0)


def graded(image, radius, mapping, n_patterns):
    values = image.astype(float) - float(image.min())
    scaled = values.astype("f4") * np.float32(8191 / (values.max() or 1))
    levels = (scaled + np.float32(0.5)).astype(int)
    far, near = int(radius + 0.5), int(radius / 2**0.5 + 0.5)
    around = squares(levels, 2 * far + 1)
    steps = [(0, far), (0, -far), (far, 0), (-far, 0)]
    steps += [(down, right) for down in (near, -near) for right in (near, -near)]
    contrast = sum(abs(around[..., far + down, far + right] - levels) for down, right in steps)
    strength = sum(contrast > share * contrast.mean() for share in (0.55, 0.95, 1.6))
    height = sum(levels > max(levels.mean() + at * levels.std(), 0) for at in (-0.45, 0.45))
    return (3 * strength + height) * n_patterns + mapped(codes(levels, 8, radius), 8, mapping)


def pyramid_level(image):
    """The views of a level, and the next level."""

    def blur(plane, times):
        for _ in range(times):
            plane = (squares(plane, 3) * np.outer([1, 2, 1], [1, 2, 1])).sum((2, 3)) / 16
        return plane

    around = squares(blur(image, 1), 3)
    down, across = around[..., 2, 1] - around[..., 0, 1], around[..., 1, 2] - around[..., 1, 0]
    views = {"image": image, "smooth": blur(image, 1), "gradient": np.hypot(down, across) / 2}
    return views | {"band": blur(image, 1) - blur(image, 4)}, blur(image, 2)[::2, ::2]


def soft_histogram(values, bins, low, high):
    """`values` is (pixels, channels)."""
    places = np.clip((values - low) / (high - low), 0, 1) * (bins - 1)
    joint = np.ones((len(values), 1))
    for channel in places.T:
        shares = np.maximum(1 - abs(channel[:, None] - np.arange(bins)), 0)
        joint = (joint[:, :, None] * shares[:, None]).reshape(len(values), joint.shape[1] * bins)
    return joint.sum(0) / max(len(values), 1)
