# Codes that compare a ring of eight samples with its own mean, and with another ring.


cdef inline void sample_ring(
    const double[:, ::1] padded, const double[:, ::1] places, Py_ssize_t y, Py_ssize_t first,
    double* out,
) noexcept nogil:
    """`places` are the samples of pixel (0, 0) within `padded`. `out` is (8, LANES)."""
    cdef const double* top
    cdef const double* bottom
    cdef double down, right, upper, lower
    cdef Py_ssize_t k, x, row, column
    for k in range(8):
        row, column = <Py_ssize_t>places[k, 0], <Py_ssize_t>places[k, 1]
        down, right = places[k, 0] - row, places[k, 1] - column
        top, bottom = &padded[y + row, first + column], &padded[y + row + 1, first + column]
        if down == 0 and right == 0:
            memcpy(out + k * LANES, top, LANES * sizeof(double))
            continue
        for x in range(LANES):
            upper = top[x] + right * (top[x + 1] - top[x])
            lower = bottom[x] + right * (bottom[x + 1] - bottom[x])
            out[k * LANES + x] = upper + down * (lower - upper)


def two_ring_codes(
    const double[:, ::1] outer, const double[:, ::1] outer_places, const double[:, ::1] inner,
    const double[:, ::1] inner_places, double slack, uint8_t[:, :, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[0] has a bit for each outer sample that reaches their mean, and out[1] for each that
    reaches its inner one, to within `slack`. Both images have LANES columns to spare.
    """
    cdef double samples[8 * LANES]
    cdef double others[8 * LANES]
    cdef double means[LANES]
    cdef int64_t codes[LANES]
    cdef double sample
    cdef Py_ssize_t y, first, k, x
    with nogil:
        for y in range(start, stop):
            for first from 0 <= first < out.shape[2] by LANES:
                sample_ring(outer, outer_places, y, first, samples)
                sample_ring(inner, inner_places, y, first, others)
                for x in range(LANES):
                    means[x], codes[x] = 0, 0
                for k in range(8):
                    for x in range(LANES):
                        means[x] += 0.125 * samples[k * LANES + x]
                for k in range(7, -1, -1):
                    for x in range(LANES):
                        sample = samples[k * LANES + x] + slack
                        codes[x] = (
                            2 * codes[x] + (1 if sample >= means[x] else 0)
                            + (256 if sample >= others[k * LANES + x] else 0)
                        )
                for x in range(min(LANES, out.shape[2] - first)):
                    out[0, y, first + x] = <uint8_t>codes[x]
                    out[1, y, first + x] = <uint8_t>(codes[x] >> 8)
