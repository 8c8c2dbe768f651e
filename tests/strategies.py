"""Inputs for the tests: images that are rich in ties, and widths around the vector sizes."""

import numpy as np
from hypothesis import strategies as st

from lbpkit import LocalFeatures

WORKED = np.array([[6, 5, 2], [7, 6, 1], [9, 8, 7]], np.uint8)
DTYPES = ["u1", "u1", "u1", "u2", "f4", "f8", "i1", ">i2", ">u2", "i4", "u8", "f2", ">f8", "?"]

widths = st.sampled_from(
    [1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 255, 290, 1030]
)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
_radius = st.sampled_from([1, 2, 3, 1.5, 0.5, 5, 1 + 1e-10, 1 + 1e-7]) | st.floats(0.01, 9)
radii = _radius | st.tuples(_radius, _radius)
borders = st.sampled_from(["reflect", "zero"])
points = st.sampled_from([8, 8, 16, 24, 32]) | st.integers(1, 32)
#: (points, radius, neighborhood, border)
rings = st.tuples(points, radii, st.just("circle"), borders) | st.tuples(
    st.just(8), st.integers(1, 4), st.just("square"), borders
)
wide_rings = st.tuples(
    st.sampled_from([40, 64]) | st.integers(33, 64), radii, st.just("circle"), borders
)


def keywords(ring):
    return dict(zip(["points", "radius", "neighborhood", "border"], ring, strict=True))


@st.composite
def images(draw, least=1, dtypes=DTYPES, widest=1100):
    shape = (
        max(draw(st.sampled_from([1, 2, 3, 5, 11, 34])), least),
        min(max(draw(widths), least), widest),
    )
    random, dtype = draw(generators), np.dtype(draw(st.sampled_from(dtypes)))
    rows, columns = np.indices(shape)
    values = draw(
        st.sampled_from(
            [
                random.integers(0, 256, shape),
                random.integers(0, 3, shape) + random.integers(0, 254),
                random.integers(0, 2, shape) * 255,
                (rows * random.integers(4) + columns * random.integers(4)) % 256,
                random.integers(0, 256, shape)[rows // 4, columns // 5],
            ]
        )
    )
    if dtype.kind == "f":
        values = (values - draw(st.sampled_from([0, 128]))) / draw(st.sampled_from([1, 254, 255]))
    elif dtype.itemsize > 1:
        values = values * draw(st.sampled_from([1, 257])) + random.integers(0, 2, shape) * (
            values < 255
        ) * draw(st.booleans())
    image = values.astype(dtype)
    image = draw(st.sampled_from([image, np.asfortranarray(image), image[::-1, ::-1]]))
    image.flags.writeable = False
    return image


@st.composite
def volumes(draw):
    """Frames and rows on both sides of a tile's, cut from an image that is rich in ties."""
    image = draw(images(widest=70))
    depth, height = draw(st.sampled_from([(1, 3), (2, 1), (3, 5), (18, 2), (4, 19), (17, 17)]))
    frames, rows = np.indices((depth, height))
    if draw(st.booleans()):
        return image[(rows + frames * draw(st.integers(0, 2))) % len(image)]
    return image[draw(generators).integers(len(image), size=(depth, height))]


spacings = st.none() | st.tuples(*[st.sampled_from([1, 0.5, 2, 0.7, 5])] * 3)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@st.composite
def vector_sets(draw, dtypes=("f4", "f4", "f8", "u1", "i8")):
    """A function that makes rows of one kind: sparse, dense, nearly equal or of few values."""
    random, bins = draw(generators), draw(st.sampled_from([1, 3, 4, 10, 31, 33, 59, 130]))
    dtype, base = np.dtype(draw(st.sampled_from(dtypes))), random.integers(0, 250, bins)
    scale = draw(st.sampled_from([1, 1 / 225, 1e-30, 1e30])) if dtype.kind == "f" else 1
    values = draw(
        st.sampled_from(
            [
                lambda shape: random.integers(0, 256, shape),
                lambda shape: random.poisson(0.4, shape),
                lambda shape: random.integers(0, 50, shape) * (random.random(shape) < 0.3),
                lambda shape: base + random.integers(0, 2, shape),
            ]
        )
    )
    return lambda count: (values((count, bins)) * scale).astype(dtype)


def scattered(vectors, seed):
    """The vectors as local features at seeded whole positions."""
    return LocalFeatures(np.random.default_rng(seed).integers(0, 20, (len(vectors), 2)), vectors)
