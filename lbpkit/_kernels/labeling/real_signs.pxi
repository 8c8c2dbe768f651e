# Bit codes of any pixels. Neighbors are interpolated in float32 first, which settles most bits at
# half the cost. Where one comes near its center, the tie rule takes that neighbor again.


cdef struct Screen:
    # In its units, all rounding errors together stay below 1. It is of no use if `scale` is 0.
    float scale, offset
    float weights[MOST_POINTS][4]


cdef void init_screen(Screen* screen, Sampler sampler, double size, double offset) noexcept nogil:
    """No magnitude in the tile, with the offset's added, exceeds `size`."""
    cdef Py_ssize_t p, corner
    # Eight roundings and the tie rule's slack stay below this, and so does underflow.
    screen.scale = <float>(1 / (5e-7 * size + 1e-37)) if size < 1e37 else <float>0
    screen.offset = <float>(screen.scale * offset)
    for p in range(sampler.points):
        for corner in range(4):
            screen.weights[p][corner] = <float>(screen.scale * sampler.neighbors[p].weights[corner])


cdef inline Vector screened(
    const float* center, const Py_ssize_t* corners, const float* weights, const float* levels
) noexcept nogil:
    """Signed bytes: a neighbor less its level. Only a zero leaves the sign open."""
    cdef Vector excess[4]
    cdef Vector terms[4]
    cdef Vector value
    cdef Py_ssize_t v, at
    for v in range(4):
        for at in range(4):
            value = load(center + corners[at] + v * VECTOR_FLOATS)
            terms[at] = multiply_floats(splat_float(weights[at]), value)
        value = add_floats(add_floats(terms[0], terms[1]), add_floats(terms[2], terms[3]))
        excess[v] = truncate_floats(sub_floats(value, load(levels + v * VECTOR_FLOATS)))
    return packed_bytes(excess)


cdef inline Vector at_most(const double* some, const double* others) noexcept nogil:
    """A byte for each of VECTOR_BYTES comparisons."""
    cdef Vector masks[4]
    cdef Py_ssize_t v, at, half = VECTOR_FLOATS // 2
    for v in range(4):
        at = v * VECTOR_FLOATS
        masks[v] = pack32(
            doubles_at_most(load(some + at), load(others + at)),
            doubles_at_most(load(some + at + half), load(others + at + half)),
        )
    return packed_bytes(masks)


cdef Vector by_tie_rule(
    const double* center, const Neighbor* neighbor, const double* levels
) noexcept nogil:
    cdef double lacks[VECTOR_BYTES]
    cdef double slacks[VECTOR_BYTES]
    cdef Py_ssize_t x
    for x in range(VECTOR_BYTES):
        lacks[x] = shortfall(center + x, neighbor, levels[x], &slacks[x])
    return at_most(lacks, slacks)


cdef float narrow_tile(const double* tile, Py_ssize_t count, float* narrow) noexcept nogil:
    """Returns the largest magnitude."""
    cdef int32_t most = 0
    cdef float largest
    cdef Py_ssize_t i
    for i in range(count):
        narrow[i] = <float>tile[i]
        most = max(most, float_bits(narrow[i]) & 0x7FFFFFFF)  # as integers, the maxima vectorize
    memcpy(&largest, &most, 4)
    return largest


cdef void opposed_real_signs(
    const double* center, const Comparison* comparison, Py_ssize_t points, uint32_t* codes
) noexcept nogil:
    cdef uint64_t code[LANES]
    cdef uint64_t bit
    cdef double offset = comparison.offset
    cdef const Neighbor* neighbor
    cdef const Neighbor* rival
    cdef Py_ssize_t p, x
    for x in range(LANES):
        code[x] = 0
    for p in range(points):
        neighbor, rival, bit = &comparison.neighbors[p], &comparison.rivals[p], <uint64_t>1 << p
        if neighbor.scale == 0 and rival.scale == 0:
            for x in range(LANES):
                code[x] |= (
                    bit if center[x + neighbor.corners[0]] < center[x + rival.corners[0]] + offset
                    else 0
                )
        else:
            for x in range(LANES):
                code[x] |= 0 if reaches_rival(center + x, neighbor, rival, offset) else bit
    for x in range(LANES):
        codes[x] = <uint32_t>code[x]


cdef void screened_signs(
    Sampler sampler, const double* row, const float* narrow, const Screen* screen, double offset,
    uint8_t* planes,
) noexcept nogil:
    cdef float rough_levels[VECTOR_BYTES]
    cdef double moved[VECTOR_BYTES]
    cdef const double* levels
    cdef const Neighbor* neighbor
    cdef uint8_t beyond[2 * VECTOR_BYTES]
    cdef Vector codes, holds, unsettled
    cdef Py_ssize_t first, plane, p, x, points = sampler.points, pitch = sampler.most_columns
    store(beyond, splat8(0))
    store(beyond + VECTOR_BYTES, splat8(255))
    for first from 0 <= first < sampler.columns by VECTOR_BYTES:
        # Lanes past the last column are often all ties, which call for no second look.
        unsettled = load(beyond + max(first + VECTOR_BYTES - sampler.columns, 0))
        levels = row + first
        if offset:
            for x in range(VECTOR_BYTES):
                moved[x] = levels[x] + offset
            levels = moved
        for x in range(VECTOR_BYTES):
            rough_levels[x] = narrow[first + x] * screen.scale + screen.offset
        for plane in range((points + 7) // 8):
            codes = splat8(0)
            for p in range(8 * plane, min(8 * plane + 8, points)):
                neighbor, holds = &sampler.neighbors[p], splat8(0)
                if neighbor.scale == 0:
                    holds = at_most(levels, row + first + neighbor.corners[0])
                else:
                    if screen.scale:
                        holds = screened(
                            narrow + first, neighbor.corners, screen.weights[p], rough_levels
                        )
                    if any_equal8(holds, unsettled):
                        holds = by_tie_rule(row + first, neighbor, levels)
                    else:
                        holds = at_least8(splat8(127), holds)
                codes = with_next(codes, holds)
            for p in range(points, 8 * plane + 8):
                codes = with_next(codes, splat8(0))
            store(planes + plane * pitch + first, codes)


cdef int scan_reals(Sampler sampler, const Comparison* comparison, const Target* target) except -1:
    cdef Py_ssize_t z, y, first, center, pitch = sampler.most_columns
    cdef Scratch scratch = Scratch(MOST_PLANES * pitch + 12 * sampler.size)
    cdef uint8_t* planes = <uint8_t*>scratch.data
    cdef float* narrow = <float*>(planes + MOST_PLANES * pitch)
    cdef double* tile = <double*>(narrow + sampler.size)
    cdef double offset = comparison.offset
    cdef uint32_t codes[LANES]
    cdef Screen screen
    screen.scale = screen.offset = 0
    with nogil:
        while sampler.advance(tile):
            if sampler.interpolated and comparison.rivals == NULL:
                init_screen(
                    &screen, sampler, narrow_tile(tile, sampler.size, narrow) + fabs(offset), offset
                )
            for z in range(sampler.frames):
                for y in range(sampler.rows):
                    center = sampler.center(z, y)
                    if comparison.rivals != NULL:
                        for first from 0 <= first < sampler.columns by LANES:
                            opposed_real_signs(
                                tile + center + first, comparison, target.points, codes
                            )
                            split_lanes(codes, 0, target, planes + first, pitch)
                    else:
                        screened_signs(
                            sampler, tile + center, narrow + center, &screen, offset, planes
                        )
                    store_codes(planes, pitch, sampler.columns, target, sampler.place(z, y))
    return 0
