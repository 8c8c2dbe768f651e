# Affine warps with bilinear interpolation, which repeat the image's edge.

ctypedef fused warped_t:
    uint8_t
    float


cdef inline float clamped(float at, float last) noexcept nogil:
    at = at if at > 0 else <float>0  # NaN lands inside too
    return at if at < last else last


cdef void warp(
    const warped_t* image, Py_ssize_t height, Py_ssize_t width, const float* matrix, warped_t* out,
    Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t out_pitch,
) noexcept nogil:
    # Only fetching the pixels is scalar: the loops before and after it are vectorized.
    cdef int32_t places[LANES]
    cdef float downs[LANES]
    cdef float rights[LANES]
    cdef warped_t uppers[2 * LANES]
    cdef warped_t lowers[2 * LANES]
    cdef warped_t results[LANES]
    cdef float down_step = matrix[1], right_step = matrix[4], top, left, down, right, upper, lower
    cdef float bottom = height - 1, edge = width - 1
    cdef int32_t x, row, column, last_row = height - 2, last_column = width - 2, pitch = width
    cdef Py_ssize_t y, first
    for y in range(rows):
        for first from 0 <= first < columns by LANES:
            top = matrix[0] * y + down_step * first + matrix[2]
            left = matrix[3] * y + right_step * first + matrix[5]
            for x in range(LANES):
                down = clamped(top + down_step * x, bottom)
                right = clamped(left + right_step * x, edge)
                row, column = min(<int32_t>down, last_row), min(<int32_t>right, last_column)
                downs[x], rights[x], places[x] = down - row, right - column, row * pitch + column
            for x in range(LANES):
                memcpy(&uppers[2 * x], image + places[x], 2 * sizeof(warped_t))
                memcpy(&lowers[2 * x], image + places[x] + width, 2 * sizeof(warped_t))
            for x in range(LANES):
                upper = uppers[2 * x] + rights[x] * (uppers[2 * x + 1] - uppers[2 * x])
                lower = lowers[2 * x] + rights[x] * (lowers[2 * x + 1] - lowers[2 * x])
                upper += downs[x] * (lower - upper)
                results[x] = <warped_t>(upper if warped_t is float else upper + <float>0.5)
            memcpy(
                out + y * out_pitch + first, results, min(columns - first, LANES) * sizeof(warped_t)
            )


def warp_image(image, const float[:, ::1] matrix, out):
    """out[y, x] = image at matrix @ (y, x, 1). Both are uint8 or float32; image is at least 2×2."""
    cdef View source = view_of(image, PyBUF_CONTIG_RO), target = view_of(out, PyBUF_CONTIG)
    cdef const Py_ssize_t* sides = source.buffer.shape
    cdef const Py_ssize_t* wanted = target.buffer.shape
    with nogil:
        if source.buffer.itemsize == 1:
            warp[uint8_t](
                <const uint8_t*>source.buffer.buf, sides[0], sides[1], &matrix[0, 0],
                <uint8_t*>target.buffer.buf, wanted[0], wanted[1], wanted[1],
            )
        else:
            warp[float](
                <const float*>source.buffer.buf, sides[0], sides[1], &matrix[0, 0],
                <float*>target.buffer.buf, wanted[0], wanted[1], wanted[1],
            )
