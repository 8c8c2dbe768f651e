# One level of a pyramid: views of each image, and the image at half its size. Borders reflect.

cdef enum:
    IMAGE
    SMOOTH
    GRADIENT
    BAND

VIEWS = {"image": IMAGE, "smooth": SMOOTH, "gradient": GRADIENT, "band": BAND}


cdef void blur(
    const float* image, Py_ssize_t height, Py_ssize_t width, float* row, float* out
) noexcept nogil:
    """By 1, 2, 1 in both directions. `row` has room for one more value at each end."""
    cdef const float* above
    cdef const float* middle
    cdef const float* below
    cdef Py_ssize_t y, x
    for y in range(height):
        above = image + reflected(y - 1, height) * width
        middle = image + y * width
        below = image + reflected(y + 1, height) * width
        for x in range(width):
            row[x] = (above[x] + below[x]) + (middle[x] + middle[x])
        (row - 1)[0], row[width] = row[reflected(-1, width)], row[reflected(width, width)]
        for x in range(width):
            out[y * width + x] = ((row[x - 1] + row[x + 1]) + (row[x] + row[x])) * <float>0.0625


cdef void gradient_sizes(
    const float* image, Py_ssize_t height, Py_ssize_t width, float* out
) noexcept nogil:
    cdef const float* above
    cdef const float* middle
    cdef const float* below
    cdef float down, across
    cdef Py_ssize_t y, x
    for y in range(height):
        above = image + reflected(y - 1, height) * width
        middle = image + y * width
        below = image + reflected(y + 1, height) * width
        for x in range(1, width - 1):
            down, across = below[x] - above[x], middle[x + 1] - middle[x - 1]
            out[x] = sqrtf(down * down + across * across) * <float>0.5
        out[0] = fabsf(below[0] - above[0]) * <float>0.5
        out[width - 1] = fabsf(below[width - 1] - above[width - 1]) * <float>0.5
        out += width


def derive_views(
    const float[:, :, ::1] images, names, float[:, :, :, ::1] views, float[:, :, ::1] halves
):
    """`views` is (images, names, height, width). `halves` may be None."""
    cdef Py_ssize_t height = images.shape[1], width = images.shape[2], size = height * width
    cdef Py_ssize_t i, view, y, x, n_views = len(names)
    cdef int kinds[4]
    for view in range(n_views):
        kinds[view] = VIEWS[names[view]]
    cdef bint halving = halves is not None, twice = halving or "band" in names
    cdef Py_ssize_t smooth_view = names.index("smooth") if "smooth" in names else -1
    cdef Scratch scratch = Scratch((3 * size + width + 2) * sizeof(float), False)
    cdef float* smoother = <float*>scratch.data
    cdef float* spare = smoother + size
    cdef float* row = spare + 2 * size + 1
    cdef float* smooth
    cdef float* out
    with nogil:
        for i in range(images.shape[0]):
            smooth = spare + size if smooth_view < 0 else &views[i, smooth_view, 0, 0]
            blur(&images[i, 0, 0], height, width, row, smooth)
            if twice:
                blur(smooth, height, width, row, smoother)
            for y in range(halves.shape[1] if halving else 0):
                out = &halves[i, y, 0]
                for x in range(halves.shape[2]):
                    out[x] = smoother[2 * (y * width + x)]
            for view in range(n_views):
                out = &views[i, view, 0, 0]
                if kinds[view] == IMAGE:
                    memcpy(out, &images[i, 0, 0], size * sizeof(float))
                elif kinds[view] == GRADIENT:
                    gradient_sizes(smooth, height, width, out)
                elif kinds[view] == BAND:
                    blur(smoother, height, width, row, spare)
                    blur(spare, height, width, row, out)
                    for x in range(size):
                        out[x] = smooth[x] - out[x]
