# Sums of gradients in cells, with each angle doubled and quadrupled, so that opposite and then
# perpendicular directions add up.

cdef enum:
    N_SUMS = 6


cdef inline void add_directions(
    const float* middle, Py_ssize_t width, Py_ssize_t count, const float* weights, float* sums
) noexcept nogil:
    """Up to LANES pixels into `sums`, (N_SUMS, LANES). A pixel's weight is 0 or 1."""
    cdef float down, across, size, inverse, cosine, sine
    cdef Py_ssize_t x
    for x in range(count):
        down = (middle[x + width] - middle[x - width]) * weights[x]
        across = (middle[x + 1] - middle[x - 1]) * weights[x]
        size = sqrtf(down * down + across * across)
        inverse = <float>1 / (size + <float>1e-30)
        cosine = (across * across - down * down) * inverse
        sine = (across + across) * down * inverse
        sums[x] += weights[x]
        sums[LANES + x] += size
        sums[2 * LANES + x] += cosine
        sums[3 * LANES + x] += sine
        sums[4 * LANES + x] += (cosine * cosine - sine * sine) * inverse
        sums[5 * LANES + x] += (cosine + cosine) * sine * inverse


def direction_sums(
    const float[:, :, ::1] images, const uint8_t[:, :, ::1] mask, Py_ssize_t side,
    float[:, :, :, ::1] out,
):
    """Adds to `out`, (images, rows, columns, N_SUMS): the pixels, their gradients' lengths, and
    the two complex sums. The outermost pixels do not count; the last cells take what is left over.
    """
    cdef float sums[N_SUMS * LANES]
    cdef float weights[LANES]
    cdef float* target
    cdef Py_ssize_t height = images.shape[1], width = images.shape[2]
    cdef Py_ssize_t i, row, stop, first, count, y, x, k, column, left
    cdef bint masked = mask is not None
    for x in range(LANES):
        weights[x] = 1
    with nogil:
        for i in range(images.shape[0]):
            for row in range(out.shape[1]):
                stop = (row + 1) * side if row + 1 < out.shape[1] else height
                column, left = 0, side - 1
                for first from 1 <= first < width - 1 by LANES:
                    count = min(LANES, width - 1 - first)
                    memset(sums, 0, sizeof(sums))
                    for y in range(max(row * side, 1), min(stop, height - 1)):
                        for x in range(count if masked else 0):
                            weights[x] = mask[i, y, first + x] == 0
                        if count == LANES:  # a constant, for the compiler
                            add_directions(&images[i, y, first], width, LANES, weights, sums)
                        else:
                            add_directions(&images[i, y, first], width, count, weights, sums)
                    for x in range(count):
                        if left == 0 and column + 1 < out.shape[2]:
                            column, left = column + 1, side
                        target, left = &out[i, row, column, 0], left - 1
                        for k in range(N_SUMS):
                            target[k] += sums[k * LANES + x]
