# Resampling of bytes in Pillow's fixed point, and so with its results: across, and then down.

cdef enum:
    WEIGHT_BITS = 22


cdef inline int32_t settled(int32_t total) noexcept nogil:
    return min(max(total >> WEIGHT_BITS, 0), 255)


cdef inline void weigh_lines(
    const number_t* line, Py_ssize_t step, const int32_t* weights, Py_ssize_t count, int32_t* out
) noexcept nogil:
    cdef int32_t totals[LANES]
    cdef Py_ssize_t tap, x
    for x in range(LANES):
        totals[x] = 1 << (WEIGHT_BITS - 1)
    for tap in range(count):
        for x in range(LANES):
            totals[x] += weights[tap] * <int32_t>line[tap * step + x]
    for x in range(LANES):
        out[x] = settled(totals[x])


def resample_across(
    const uint8_t[:, ::1] image, const int64_t[:, ::1] spans, const int32_t[:, ::1] weights,
    uint8_t[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Column x of `out` weighs spans[x, 1] columns from spans[x, 0], in these rows.

    Rows go into lanes. Both ways, they move four pixels at a time, which shifts then part or join.
    """
    cdef Py_ssize_t width = image.shape[1], wanted = out.shape[1], top, rows, y, x, at, byte
    cdef Scratch scratch = Scratch((width + 8) * LANES * sizeof(uint32_t), False)
    cdef uint32_t* columns = <uint32_t*>scratch.data
    cdef uint32_t words[LANES]
    cdef int32_t levels[LANES]
    cdef const uint8_t* lines[LANES]
    cdef uint8_t* targets[LANES]
    cdef uint32_t one = 1
    cdef int swap = 0 if (<uint8_t*>&one)[0] else 24  # the first byte is the highest on some CPUs
    with nogil:
        for top from start <= top < stop by LANES:
            rows = min(stop - top, LANES)
            for y in range(LANES):
                lines[y] = &image[top + min(y, rows - 1), 0]
                targets[y] = &out[top + min(y, rows - 1), 0]
            for x from 0 <= x < width - 3 by 4:
                for y in range(LANES):
                    memcpy(&columns[(x + 4) * LANES + y], lines[y] + x, 4)
            for x from 0 <= x < width - 3 by 4:
                for y in range(LANES):
                    words[y] = columns[(x + 4) * LANES + y]
                for byte in range(4):
                    for y in range(LANES):
                        columns[(x + byte) * LANES + y] = words[y] >> (8 * byte ^ swap) & 255
            for x in range(width - width % 4, width):
                for y in range(LANES):
                    columns[x * LANES + y] = lines[y][x]
            for x from 0 <= x < wanted by 4:
                for y in range(LANES):
                    words[y] = 0
                for byte in range(min(wanted - x, 4)):
                    at = x + byte
                    weigh_lines(
                        columns + spans[at, 0] * LANES, LANES, &weights[at, 0], spans[at, 1], levels
                    )
                    for y in range(LANES):
                        words[y] |= <uint32_t>levels[y] << (8 * byte ^ swap)
                if x + 4 <= wanted:
                    for y in range(LANES):
                        memcpy(targets[y] + x, &words[y], 4)
                else:
                    for y in range(LANES):
                        memcpy(targets[y] + x, &words[y], wanted - x)


def resample_down(
    const uint8_t[:, ::1] image, const int64_t[:, ::1] spans, const int32_t[:, ::1] weights,
    uint8_t[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Each of these rows y of `out` weighs spans[y, 1] rows from spans[y, 0].

    They are at least LANES wide.
    """
    cdef Py_ssize_t width = image.shape[1], y, first, at, x
    cdef int32_t levels[LANES]
    cdef uint8_t* target
    with nogil:
        for y in range(start, stop):
            for first from 0 <= first < width by LANES:
                at = min(first, width - LANES)
                weigh_lines(&image[spans[y, 0], at], width, &weights[y, 0], spans[y, 1], levels)
                target = &out[y, at]
                for x in range(LANES):
                    target[x] = <uint8_t>levels[x]
