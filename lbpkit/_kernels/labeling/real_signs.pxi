# Bit codes of any pixels. Neighbors are interpolated in float32 first, which settles most bits at
# half the cost. Where one comes near its center, the tie rule takes that neighbor again.


cdef inline uint32_t screen_signs(
    const float* center, const Neighbor* neighbors, Py_ssize_t count, uint32_t chosen,
    float offset, float error, uint32_t* codes,
) noexcept nogil:
    """For LANES pixels, the `chosen` neighbors' bits. Returns those that may be wrong."""
    cdef float low[LANES]
    cdef float high[LANES]
    cdef uint32_t surely[LANES]
    cdef uint32_t perhaps[LANES]
    cdef uint32_t bit, doubts = 0
    cdef float value
    cdef const Py_ssize_t* at
    cdef const float* weights
    cdef Py_ssize_t p, x
    for x in range(LANES):
        low[x], high[x] = center[x] + (offset - error), center[x] + (offset + error)
        surely[x] = perhaps[x] = 0
    for p in range(count):
        bit = <uint32_t>1 << p
        if chosen & bit:
            at = &neighbors[p].corners[0]
            weights = &neighbors[p].rounded[0]
            for x in range(LANES):
                value = (weights[0] * center[at[0] + x] + weights[1] * center[at[1] + x]) + (
                    weights[2] * center[at[2] + x] + weights[3] * center[at[3] + x]
                )
                surely[x] |= bit & -<uint32_t>(value > high[x])
                perhaps[x] |= bit & -<uint32_t>(value > low[x])
    for x in range(LANES):
        doubts |= surely[x] ^ perhaps[x]
        codes[x] = surely[x]
    return doubts


cdef inline void apply_tie_rule(
    const double* center, const Neighbor* neighbor, double offset, uint32_t chosen, uint32_t* codes
) noexcept nogil:
    """Adds the `chosen` bits that are 1 to LANES codes."""
    cdef double reference[LANES]
    cdef uint64_t code[LANES]
    cdef uint64_t bit = 1
    cdef Py_ssize_t x
    for x in range(LANES):
        reference[x] = center[x] + offset
        code[x] = 0
    while bit <= chosen:
        if chosen & bit and neighbor.scale == 0:
            for x in range(LANES):
                code[x] |= bit if reference[x] <= center[x + neighbor.corners[0]] else 0
        elif chosen & bit:
            for x in range(LANES):
                code[x] |= bit if reaches(center + x, neighbor, reference[x]) else 0
        bit += bit
        neighbor += 1
    for x in range(LANES):
        codes[x] |= <uint32_t>code[x]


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
    Sampler sampler, const double* row, const float* narrow, double size, double offset,
    Py_ssize_t first_bit, uint8_t* rests, const Target* target, uint8_t* planes,
) noexcept nogil:
    """Up to 32 bits of a row's codes. No magnitude in the tile exceeds `size`."""
    cdef const Neighbor* neighbors = &sampler.neighbors[first_bit]
    cdef uint32_t codes[LANES]
    cdef uint32_t doubts, interpolated = <uint32_t>(sampler.interpolated >> first_bit)
    cdef Py_ssize_t count = min(sampler.points - first_bit, 32)
    cdef uint32_t whole = all_ones(count) & ~interpolated
    cdef Py_ssize_t first, x, group, n_interpolated = count_ones(interpolated)
    # Eight roundings and the tie rule's slack stay below this, and so does underflow.
    cdef float error = <float>(5e-7 * size + 1e-37)
    for first from 0 <= first < sampler.columns by LANES:
        doubts, group = interpolated, first // LANES % 64
        if doubts and size < 1e37 and not rests[group]:
            doubts = screen_signs(
                narrow + first, neighbors, count, interpolated, <float>offset, error, codes
            )
            # In a flat area every sum is within the error bound, so every pixel takes the exact
            # path. The pixels below one skip the screening for a few rows.
            if doubts and 2 * count_ones(doubts) >= n_interpolated:
                rests[group] = 7
        else:
            rests[group] -= rests[group] > 0
            for x in range(LANES):
                codes[x] = 0
        apply_tie_rule(row + first, neighbors, offset, doubts | whole, codes)
        split_lanes(codes, first_bit, target, planes + first, sampler.most_columns)


cdef int scan_reals(Sampler sampler, const Comparison* comparison, const Target* target) except -1:
    cdef Py_ssize_t z, y, first, center, pitch = sampler.most_columns
    cdef Scratch scratch = Scratch(MOST_PLANES * pitch + 12 * sampler.size)
    cdef uint8_t* planes = <uint8_t*>scratch.data
    cdef float* narrow = <float*>(planes + MOST_PLANES * pitch)
    cdef double* tile = <double*>(narrow + sampler.size)
    cdef double size = 0
    cdef uint32_t codes[LANES]
    cdef uint8_t rests[64]
    memset(rests, 0, sizeof(rests))
    with nogil:
        while sampler.advance(tile):
            if sampler.interpolated and comparison.rivals == NULL:
                size = narrow_tile(tile, sampler.size, narrow) + fabs(comparison.offset)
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
                        for first in range(0, sampler.points, 32):
                            screened_signs(
                                sampler, tile + center, narrow + center, size, comparison.offset,
                                first, rests, target, planes,
                            )
                    store_codes(planes, pitch, sampler.columns, target, sampler.place(z, y))
    return 0
