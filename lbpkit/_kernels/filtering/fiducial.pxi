# The fiducial scan, in bands of `reach + 1` rows. A band lies within the window of each of its
# pixels, so only a column's maximum can be a point, and only if no column within reach is higher.
# Running maxima from the bands' edges then answer for the rows above and below in one line each.


cdef inline void higher_of(
    const real* one, const real* other, Py_ssize_t count, real* out
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        out[x] = one[x] if one[x] > other[x] else other[x]


cdef inline void run_maxima(
    const real* rows, Py_ssize_t count, Py_ssize_t step, Py_ssize_t width, real* maxima
) noexcept nogil:
    """Line k of `maxima` covers the first k + 1 rows, which lie `step` apart."""
    cdef Py_ssize_t k
    memcpy(maxima, rows, width * sizeof(real))
    for k in range(1, count):
        higher_of(rows + k * step, maxima + (k - 1) * width, width, maxima + k * width)


cdef inline bint is_beaten(
    real value, const real* later, const real* earlier, const real* also_earlier, int32_t count,
    const real* own_row, int32_t before,
) noexcept nogil:
    """By `count` values of three lines, or by those `before` it. No branch depends on a value."""
    cdef int32_t first, x, beaten = 0
    for first from 0 <= first < count by LANES:
        for x in range(LANES):
            beaten |= (
                ((later[x] > value) | (earlier[x] >= value) | (also_earlier[x] >= value))
                & (x < count - first) | (own_row[x] >= value) & (x < before - first)
            )
        later, earlier, own_row = later + LANES, earlier + LANES, own_row + LANES
        also_earlier += LANES
    return beaten


cdef Py_ssize_t list_peaks(
    const real* line, const real* first_row, Py_ssize_t width, Py_ssize_t reach, real* work,
    int32_t* peaks,
) noexcept nogil:
    """The columns at which `line` is the highest within reach. `work` holds six lines."""
    cdef Py_ssize_t x, span = 1, length
    cdef real* wide = work
    cdef real* spare = work + 3 * width
    cdef uint8_t* marks
    reach = min(reach, width - 1)
    length = width + 2 * reach
    for x in range(reach):
        wide[x] = wide[length - 1 - x] = -INFINITY
    memcpy(wide + reach, line, width * sizeof(real))
    while span <= 2 * reach:
        x = min(span, 2 * reach + 1 - span)
        length -= x
        higher_of(wide, wide + x, length, spare)
        wide, spare, span = spare, wide, span + x
    marks = <uint8_t*>spare
    marks[0] = line[0] >= wide[0]
    for x in range(1, width):
        # An equal pixel to the left in the first row comes earlier, which thins out a plateau.
        marks[x] = (line[x] >= wide[x]) & ((line[x] > first_row[x - 1]) | (reach == 0))
    return list_marks(marks, width, 0, peaks)


cdef Py_ssize_t scan_response(
    const real* response, Py_ssize_t height, Py_ssize_t width, Py_ssize_t reach, double floor,
    real* work, int32_t* peaks, int64_t* places,
) noexcept nogil:
    cdef Py_ssize_t side = min(reach + 1, height), size = side * width, found = 0, kept = 0
    cdef real* above = work + 6 * width  # upward from the band's top
    cdef real* own = above + size  # downward from its top
    cdef real* below = own + size  # downward from its bottom
    cdef real* lowest = below + size  # stands in for a line that is not there
    cdef const real* band
    cdef real value
    # The mean of a constant response has to be exact. In float64, sums of one float32 value are.
    cdef double origin = response[0] if real is double else 0, total = 0
    cdef Py_ssize_t top, rows, next_rows, i, x, y, row, left, up, down
    for x in range(width + LANES):
        lowest[x] = -INFINITY
    run_maxima(response, side, width, width, below)
    for top from 0 <= top < height by side:
        band, own, below = response + top * width, below, own
        rows = min(side, height - top)
        next_rows = min(side, height - top - rows)
        total += total_of(band, rows * width, origin)
        if not fabs(total) < INFINITY:  # before NaN can hide one point from another
            return -1
        if top:
            run_maxima(band - width, reach, -width, width, above)
        if next_rows:
            run_maxima(band + size, next_rows, width, width, below)
        for i in range(list_peaks(own + (rows - 1) * width, band, width, reach, work, peaks)):
            x = peaks[i]
            value, row = own[(rows - 1) * width + x], 0
            if value < floor:
                continue
            for y in range(rows - 1):
                row += own[y * width + x] < value
            up, down = reach - row if top else 0, min(row, next_rows)
            left = max(x - reach, 0)
            if not is_beaten(
                value, left + (below + (down - 1) * width if down else lowest),
                left + (above + (up - 1) * width if up else lowest),
                left + (own + (row - 1) * width if row else lowest),
                <int32_t>(min(x + reach + 1, width) - left), own + row * width + left,
                <int32_t>(x - left),
            ):
                places[found] = (top + row) * width + x
                found += 1

    total /= <double>height * width
    for i in range(found):
        places[kept] = places[i]
        kept += response[places[i]] - origin > total
    return kept


def scan_fiducial(
    const real[:, :, ::1] responses, Py_ssize_t side, const double[::1] floors, int64_t[::1] places
):
    """Writes the points' flat indices. Returns their number, or -1 if a mean is not finite."""
    cdef Py_ssize_t height = responses.shape[1], width = responses.shape[2], i, found = 0, total = 0
    cdef Scratch work = Scratch(((7 + 3 * min(side, height)) * width + LANES) * sizeof(real), False)
    cdef Scratch peaks = Scratch(width * sizeof(int32_t), False)
    with nogil:
        for i in range(responses.shape[0]):
            found = scan_response(
                &responses[i, 0, 0], height, width, side - 1, floors[i], <real*>work.data,
                <int32_t*>peaks.data, &places[total],
            )
            if found < 0:
                break
            total += found
    return -1 if found < 0 else total
