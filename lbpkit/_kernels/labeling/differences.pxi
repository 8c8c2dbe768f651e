# Statistics of the differences between a pixel and its neighbors, within one frame.

cdef enum:
    CONTRAST
    VARIANCE
    MAGNITUDE

STATISTICS = {"contrast": CONTRAST, "variance": VARIANCE, "magnitude": MAGNITUDE}


cdef inline void lane_contrasts(
    Sampler sampler, const real* tile, const Slopes* slopes, Py_ssize_t center,
    const float* counts, float* values,
) noexcept nogil:
    # A tie adds next to nothing to either group's sum, so only the counts need the exact signs.
    cdef float differences[LANES]
    cdef float total[LANES]
    cdef float sizes[LANES]
    cdef float ones, zeros, contrast, points = <float>sampler.points
    cdef Py_ssize_t p, x
    for x in range(LANES):
        total[x] = 0
        sizes[x] = 0
    for p in range(sampler.points):
        sample_differences(tile, slopes, center, &sampler.neighbors[p], tile + center, differences)
        for x in range(LANES):
            total[x] += differences[x]
            sizes[x] += fabsf(differences[x])
    for x in range(LANES):
        ones = <float>float_bits(counts[x])
        zeros = points - ones
        contrast = (sizes[x] * points + total[x] * (ones - zeros)) / ((ones + ones) * zeros)
        values[x] = contrast if ones * zeros > 0 else <float>0


cdef inline void lane_variances(
    Sampler sampler, const real* tile, const Slopes* slopes, Py_ssize_t center, float* values
) noexcept nogil:
    cdef float differences[MOST_POINTS][LANES]
    cdef float mean[LANES]
    cdef float squares[LANES]
    cdef float deviation, points = <float>sampler.points
    cdef Py_ssize_t p, x
    # Measured from a pixel of the ring, a flat ring gives exactly 0 whatever its center.
    cdef const real* reference = tile + center + sampler.neighbors[0].corners[0]
    for x in range(LANES):
        mean[x] = 0
        squares[x] = 0
    for p in range(sampler.points):
        sample_differences(tile, slopes, center, &sampler.neighbors[p], reference, differences[p])
        for x in range(LANES):
            mean[x] += differences[p][x]
    for x in range(LANES):
        mean[x] /= points
    for p in range(sampler.points):
        for x in range(LANES):
            deviation = differences[p][x] - mean[x]
            squares[x] += deviation * deviation
    for x in range(LANES):
        values[x] = squares[x] / points


cdef inline void lane_magnitudes(
    Sampler sampler, const real* tile, const Slopes* slopes, Py_ssize_t center, Py_ssize_t first,
    Py_ssize_t stop, float threshold, float* values, uint32_t* codes,
) noexcept nogil:
    """The mean size of some neighbors' differences, and a bit for each that reaches `threshold`."""
    cdef float differences[LANES]
    cdef float total[LANES]
    cdef uint32_t code[LANES]
    cdef uint32_t bit
    cdef Py_ssize_t p, x
    for x in range(LANES):
        total[x] = 0
        code[x] = 0
    for p in range(first, stop):
        sample_differences(tile, slopes, center, &sampler.neighbors[p], tile + center, differences)
        bit = <uint32_t>1 << (p & 31)
        for x in range(LANES):
            total[x] += fabsf(differences[x])
            code[x] |= bit & -<uint32_t>(fabsf(differences[x]) >= threshold)
    for x in range(LANES):
        values[x] = total[x] / <float>sampler.points
        codes[x] = code[x]


cdef void scan_statistic(
    Sampler sampler, real* tile, Slopes* slopes, int statistic, float* values
) noexcept nogil:
    cdef float results[LANES]
    cdef float rest[LANES]
    cdef uint32_t unused[LANES]
    cdef float* row
    cdef float* place
    cdef Py_ssize_t y, first, center, x, left_over
    memset(rest, 0, sizeof(rest))
    while sampler.advance(tile):
        left_over = sampler.columns % LANES
        for y in range(sampler.rows):
            compute_slopes(sampler, tile, y, slopes)
            row = values + sampler.place(0, y)
            for x in range(left_over if statistic == CONTRAST else 0):
                rest[x] = row[sampler.columns - left_over + x]
            for first from 0 <= first < sampler.columns by LANES:
                center = sampler.center(0, y) + first
                place = row + first if sampler.columns - first >= LANES else &rest[0]
                if statistic == VARIANCE:
                    lane_variances(sampler, tile, slopes, center, results)
                elif statistic == MAGNITUDE:
                    lane_magnitudes(
                        sampler, tile, slopes, center, 0, sampler.points, 0, results, unused
                    )
                else:
                    lane_contrasts(sampler, tile, slopes, center, place, results)
                for x in range(LANES):
                    place[x] = results[x]
            for x in range(left_over):
                row[sampler.columns - left_over + x] = rest[x]


def neighbor_statistic(
    images, taps, bint reflect, statistic_name, values, Py_ssize_t start, Py_ssize_t stop
):
    cdef int statistic = STATISTICS[statistic_name]
    cdef Sampler sampler = open_sampler(images, taps, reflect, 1, start, stop)
    cdef View view = view_of(values, PyBUF_CONTIG)
    cdef float* target = <float*>view.buffer.buf
    if statistic == CONTRAST:
        # The number of ones in each code waits in the output until the contrast replaces it.
        scan_signs(open_sampler(images, taps, reflect, 1, start, stop), 0, False, ONES, view)
    cdef Slopes slopes
    cdef Scratch tile = allocate_slopes(sampler, &slopes)
    with nogil:
        if sampler.itemsize == 8:
            scan_statistic(sampler, <double*>tile.data, &slopes, statistic, target)
        else:
            scan_statistic(sampler, <float*>tile.data, &slopes, statistic, target)


cdef void scan_magnitudes(
    Sampler sampler, real* tile, Slopes* slopes, const float* thresholds, uint8_t* planes,
    const Target* target,
) noexcept nogil:
    cdef float unused[LANES]
    cdef uint32_t codes[LANES]
    cdef float threshold
    cdef Py_ssize_t y, x, center, first, stop
    while sampler.advance(tile):
        threshold = thresholds[sampler.top // sampler.height]
        for y in range(sampler.rows):
            compute_slopes(sampler, tile, y, slopes)
            for first in range(0, sampler.points, 32):
                stop = min(first + 32, sampler.points)
                for x from 0 <= x < sampler.columns by LANES:
                    center = sampler.center(0, y) + x
                    lane_magnitudes(
                        sampler, tile, slopes, center, first, stop, threshold, unused, codes
                    )
                    split_lanes(codes, first, target, planes + x, sampler.most_columns)
            store_codes(planes, sampler.most_columns, sampler.columns, target, sampler.place(0, y))


def magnitude_codes(
    images, taps, bint reflect, const float[::1] thresholds, mapping, labels, Py_ssize_t start,
    Py_ssize_t stop,
):
    cdef Sampler sampler = open_sampler(images, taps, reflect, 1, start, stop)
    cdef View view = view_of(labels, PyBUF_CONTIG)
    cdef Slopes slopes
    cdef Scratch tile = allocate_slopes(sampler, &slopes)
    cdef Scratch row = Scratch(MOST_PLANES * sampler.most_columns)
    cdef uint8_t* planes = <uint8_t*>row.data
    cdef Target target
    init_target(&target, view, sampler.points, MAPPINGS[mapping])
    with nogil:
        if sampler.itemsize == 8:
            scan_magnitudes(sampler, <double*>tile.data, &slopes, &thresholds[0], planes, &target)
        else:
            scan_magnitudes(sampler, <float*>tile.data, &slopes, &thresholds[0], planes, &target)
