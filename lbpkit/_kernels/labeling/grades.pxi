# Grades of a pixel's contrast and of its level, in integers. Levels have 13 bits, so that eight
# differences add up within 16.

cdef enum:
    TOP_LEVEL = 8191


def to_levels(const pixel[:, ::1] images, const double[:, :] ends, uint16_t[:, ::1] out):
    """ends[:, i] become 0 and TOP_LEVEL in image i. Masked pixels beyond them are clipped."""
    cdef const pixel* source
    cdef uint16_t* target
    cdef double low, scale
    cdef float level
    cdef Py_ssize_t i, x
    with nogil:
        for i in range(images.shape[0]):
            source, target, low = &images[i, 0], &out[i, 0], ends[0, i]
            scale = TOP_LEVEL / max(ends[1, i] - low, 1e-300)
            for x in range(images.shape[1]):
                level = <float>((source[x] - low) * scale) + <float>0.5
                target[x] = <uint16_t><int32_t>min(max(level, <float>0), <float>TOP_LEVEL)


cdef inline uint16_t apart(int16_t one, int16_t other) noexcept nogil:
    return <uint16_t>(max(one, other) - min(one, other))


cdef inline uint16_t contrast_at(
    const int16_t** rows, Py_ssize_t x, Py_ssize_t left, Py_ssize_t right, Py_ssize_t near_left,
    Py_ssize_t near_right,
) noexcept nogil:
    cdef int16_t center = rows[2][x]
    return (
        apart(rows[0][x], center) + apart(rows[4][x], center)
        + apart(rows[2][left], center) + apart(rows[2][right], center)
        + apart(rows[1][near_left], center) + apart(rows[1][near_right], center)
        + apart(rows[3][near_left], center) + apart(rows[3][near_right], center)
    )


def ring_contrasts(
    const uint16_t[:, :, ::1] levels, Py_ssize_t far, Py_ssize_t near, uint16_t[:, :, ::1] out
):
    """The summed differences to the pixels `far` along the axes and `near` along the diagonals."""
    cdef Py_ssize_t height = levels.shape[1], width = levels.shape[2], i, y, x, k
    cdef Py_ssize_t start = min(far, width), stop = max(width - far, start)
    cdef Py_ssize_t steps[5]
    cdef const int16_t* rows[5]
    cdef uint16_t group[LANES]
    cdef uint16_t* target
    steps[0], steps[1], steps[2], steps[3], steps[4] = -far, -near, 0, near, far
    if stop - start < LANES:
        stop = start
    with nogil:
        for i in range(levels.shape[0]):
            for y in range(height):
                target = &out[i, y, 0]
                for k in range(5):
                    rows[k] = <const int16_t*>&levels[i, reflected(y + steps[k], height), 0]
                for k from start <= k < stop by LANES:
                    x = min(k, stop - LANES)
                    fill_contrasts(rows, x, far, near, group)
                    memcpy(target + x, group, sizeof(group))
                for k in range(width - (stop - start)):
                    x = k if k < start else k + stop - start
                    target[x] = contrast_at(
                        rows, x, reflected(x - far, width), reflected(x + far, width),
                        reflected(x - near, width), reflected(x + near, width),
                    )


cdef inline void fill_contrasts(
    const int16_t** rows, Py_ssize_t first, Py_ssize_t far, Py_ssize_t near, uint16_t* out
) noexcept nogil:
    cdef Py_ssize_t x, at
    for x in range(LANES):
        at = first + x
        out[x] = contrast_at(rows, at, at - far, at + far, at - near, at + near)


def add_up_grades(
    const uint16_t[:, ::1] levels, const uint16_t[:, ::1] contrasts, int64_t[:, ::1] totals
):
    """Adds each image's contrasts, levels and squared levels to its first three totals."""
    cdef const uint16_t* level
    cdef const uint16_t* contrast
    cdef uint32_t contrast_sum, level_sum, highs, lows
    cdef Py_ssize_t i, first, x
    with nogil:
        for i in range(levels.shape[0]):
            for first from 0 <= first < levels.shape[1] by 4096:  # so few that 32 bits will do
                level, contrast = &levels[i, first], &contrasts[i, first]
                contrast_sum = level_sum = highs = lows = 0
                for x in range(min(4096, levels.shape[1] - first)):
                    contrast_sum += contrast[x]
                    level_sum += level[x]
                    highs += <uint16_t>(<uint32_t>level[x] * level[x] >> 16)
                    lows += <uint16_t>(level[x] * level[x])
                totals[i, 0] += contrast_sum
                totals[i, 1] += level_sum
                totals[i, 2] += (<int64_t>highs << 16) + lows


def join_grades(
    const uint16_t[:, ::1] levels, const uint16_t[:, ::1] contrasts, const uint8_t[:, ::1] signs,
    const uint16_t[:, ::1] bounds, uint16_t n_signs, label_t[:, ::1] out,
):
    """`bounds` has three for the contrast of each image, and then two for its level."""
    cdef const uint16_t* level
    cdef const uint16_t* contrast
    cdef const uint8_t* sign
    cdef label_t* target
    cdef uint16_t weak, fair, strong, dark, bright, grade
    cdef Py_ssize_t i, x
    with nogil:
        for i in range(levels.shape[0]):
            level, contrast = &levels[i, 0], &contrasts[i, 0]
            sign, target = &signs[i, 0], &out[i, 0]
            weak, fair, strong = bounds[i, 0], bounds[i, 1], bounds[i, 2]
            dark, bright = bounds[i, 3], bounds[i, 4]
            for x in range(levels.shape[1]):
                grade = <uint16_t>(
                    (contrast[x] > weak) + (contrast[x] > fair) + (contrast[x] > strong)
                )
                grade = <uint16_t>(3 * grade + (level[x] > dark) + (level[x] > bright))
                target[x] = <label_t><uint16_t>(grade * n_signs + sign[x])
