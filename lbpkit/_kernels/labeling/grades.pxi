# Grades of a pixel's contrast and of its level, in integers. Levels have 13 bits, so that eight
# differences add up within 16.

cdef enum:
    TOP_LEVEL = 8191


def to_levels(const pixel[:, ::1] images, const double[:, :] ends, uint16_t[:, ::1] out):
    """ends[:, i] become 0 and TOP_LEVEL in image i. Masked pixels beyond them are clipped."""
    cdef const pixel* source
    cdef uint16_t* target
    cdef double low, span, unit
    cdef float scale, short_low
    cdef int exponent
    cdef Py_ssize_t i, x
    with nogil:
        for i in range(images.shape[0]):
            source, target, low = &images[i, 0], &out[i, 0], ends[0, i]
            span, short_low = max(ends[1, i] - low, 1e-300), <float>low
            # A power of two brings any range into float32's, and changes no bit.
            unit = frexp(span, &exponent) / span
            if pixel is not double and 1e-25 < span < 1e25 and short_low == low:
                scale = <float>(TOP_LEVEL / span)
                for x in range(images.shape[1]):
                    target[x] = nearest_level((<float>source[x] - short_low) * scale)
            else:
                scale = <float>(TOP_LEVEL / (span * unit))
                for x in range(images.shape[1]):
                    target[x] = nearest_level(<float>((source[x] - low) * unit) * scale)


cdef inline uint16_t nearest_level(float level) noexcept nogil:
    return <uint16_t><int32_t>min(max(level + <float>0.5, <float>0), <float>TOP_LEVEL)


cdef inline uint16_t apart(int16_t one, int16_t other) noexcept nogil:
    return <uint16_t>(max(one, other) - min(one, other))


def ring_contrasts(
    const uint16_t[:, :, ::1] levels, Py_ssize_t far, Py_ssize_t near, uint16_t[:, :, ::1] out
):
    """The summed differences to the pixels `far` along the axes and `near` along the diagonals."""
    cdef Py_ssize_t height = levels.shape[1], width = levels.shape[2], i, y, x, k, first
    cdef Py_ssize_t step = width + 2 * far
    cdef Scratch scratch = Scratch((height * step + LANES) * sizeof(int16_t), False)
    cdef int16_t* padded = <int16_t*>scratch.data + far
    cdef int16_t* row
    cdef const int16_t* rows[5]
    cdef uint16_t group[LANES]
    cdef Py_ssize_t steps[5]
    steps[0], steps[1], steps[2], steps[3], steps[4] = -far, -near, 0, near, far
    memset(padded + height * step - far, 0, LANES * sizeof(int16_t))
    with nogil:
        for i in range(levels.shape[0]):
            for y in range(height):
                memcpy(padded + y * step, &levels[i, y, 0], width * sizeof(int16_t))
            for k in range(1, far + 1):
                x = reflected(k, width)
                for y in range(height):
                    row = padded + y * step
                    row[-k], row[width - 1 + k] = row[x], row[width - 1 - x]
            for y in range(height):
                for k in range(5):
                    rows[k] = padded + reflected(y + steps[k], height) * step
                for first from 0 <= first < width by LANES:
                    x = max(min(first, width - LANES), 0)
                    fill_contrasts(rows, x, far, near, group)
                    if width >= LANES:
                        memcpy(&out[i, y, x], group, sizeof(group))
                    else:
                        memcpy(&out[i, y, 0], group, width * sizeof(uint16_t))


cdef inline void fill_contrasts(
    const int16_t** rows, Py_ssize_t first, Py_ssize_t far, Py_ssize_t near, uint16_t* out
) noexcept nogil:
    cdef int16_t center
    cdef Py_ssize_t x, at
    for x in range(LANES):
        at = first + x
        center = rows[2][at]
        out[x] = (
            apart(rows[0][at], center) + apart(rows[4][at], center)
            + apart(rows[2][at - far], center) + apart(rows[2][at + far], center)
            + apart(rows[1][at - near], center) + apart(rows[1][at + near], center)
            + apart(rows[3][at - near], center) + apart(rows[3][at + near], center)
        )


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
