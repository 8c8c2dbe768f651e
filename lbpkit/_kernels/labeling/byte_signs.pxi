# Bit codes of 8-bit pixels, a byte to a lane, for the neighborhoods that allow it: up to eight
# whole neighbors, or the circle of radius 1.
#
# On that circle, a diagonal neighbor less the center is ((√2 − 1)·(d₁ + d₂) + d₃) / 2, where the d
# are the two sides and the corner, less the center. As d₃ is whole, the product may be rounded
# down, and for sums within ±510 the high half of a 16-bit product gives exactly that.

cdef enum:
    ROOT_TWO_LESS_ONE = 27146  # in units of 2⁻¹⁶
    SPAN = 2 * WORD_LANES


cdef bint is_unit_circle(Sampler sampler) noexcept nogil:
    cdef Py_ssize_t p, row = sampler.stride
    cdef Py_ssize_t[8] firsts = [1, -row, -row, -row - 1, -1, -1, row, 0]
    cdef Py_ssize_t[4] corners = [1, 0, 2, 3]
    cdef const Neighbor* ring = &sampler.neighbors[0]
    if sampler.points != 8 or sampler.interpolated != 0xAA:
        return False
    for p in range(8):
        if ring[p].corners[0] != firsts[p]:
            return False
        if p % 2 and not (
            fabs(ring[p].weights[corners[p // 2]] - 0.5) < 1e-14 and is_sure(sampler, &ring[p])
        ):
            return False
    return True


cdef bint suits_bytes(Sampler sampler, const Comparison* comparison) noexcept nogil:
    if sampler.itemsize > 1 or sampler.points > 8 or sampler.reach_frames or comparison.offset:
        return False
    return not sampler.interpolated or (comparison.rivals == NULL and is_unit_circle(sampler))


cdef inline void whole_signs(
    const int8_t* center, const Py_ssize_t* neighbors, const Py_ssize_t* rivals, Py_ssize_t points,
    bint opposed, uint8_t* codes,
) noexcept nogil:
    cdef uint8_t below[SPAN]
    cdef int8_t own[SPAN]
    cdef const int8_t* neighbor
    cdef const int8_t* rival
    cdef uint8_t flip = 0 if opposed else <uint8_t>all_ones(points), bit
    cdef Py_ssize_t p, x
    for x in range(SPAN):
        below[x], own[x] = 0, center[x]
    for p in range(points):
        neighbor, rival, bit = center + neighbors[p], center + rivals[p], <uint8_t>(1 << p)
        for x in range(SPAN):
            below[x] += bit if neighbor[x] < (rival[x] if opposed else own[x]) else <uint8_t>0
    for x in range(SPAN):
        codes[x] = below[x] ^ flip


cdef inline int16_t alternate(const int8_t* pixels, Py_ssize_t at, bint high) noexcept nogil:
    """One of the two bytes of a word. Unlike widening each byte, that needs no shuffle."""
    cdef int16_t word
    memcpy(&word, pixels + 2 * at, 2)
    return word >> 8 if high else <int16_t>(<uint16_t>word << 8) >> 8


cdef inline uint16_t diagonal_is_below(
    int16_t side, int16_t other_side, int16_t corner, int16_t center
) noexcept nogil:
    cdef int16_t share = (<int16_t>(side + other_side) * <int32_t>ROOT_TWO_LESS_ONE) >> 16
    return -(share < <int16_t>(center - corner))


cdef inline uint16_t diagonals_below(
    const int8_t* center, Py_ssize_t stride, Py_ssize_t x, bint high
) noexcept nogil:
    cdef const int8_t* up = center - stride
    cdef const int8_t* down = center + stride
    cdef int16_t own = alternate(center, x, high)
    cdef int16_t east = alternate(center + 1, x, high) - own, north = alternate(up, x, high) - own
    cdef int16_t west = alternate(center - 1, x, high) - own, south = alternate(down, x, high) - own
    cdef uint16_t bit = 0x200 if high else 2
    return (
        diagonal_is_below(east, north, alternate(up + 1, x, high), own) & bit
        | diagonal_is_below(west, north, alternate(up - 1, x, high), own) & <uint16_t>(bit << 2)
        | diagonal_is_below(west, south, alternate(down - 1, x, high), own) & <uint16_t>(bit << 4)
        | diagonal_is_below(east, south, alternate(down + 1, x, high), own) & <uint16_t>(bit << 6)
    )


cdef inline void unit_circle_signs(
    const int8_t* center, Py_ssize_t stride, uint8_t* codes
) noexcept nogil:
    cdef uint16_t pairs[WORD_LANES]
    cdef uint8_t below[SPAN]
    cdef Py_ssize_t x
    for x in range(WORD_LANES):
        pairs[x] = diagonals_below(center, stride, x, 0) | diagonals_below(center, stride, x, 1)
    memcpy(below, pairs, SPAN)
    for x in range(SPAN):
        below[x] |= (
            <uint8_t>-(center[x + 1] < center[x]) & 1
            | <uint8_t>-(center[x - stride] < center[x]) & 4
            | <uint8_t>-(center[x - 1] < center[x]) & 16
            | <uint8_t>-(center[x + stride] < center[x]) & 64
        )
    for x in range(SPAN):
        codes[x] = ~below[x]


cdef int scan_bytes(Sampler sampler, const Comparison* comparison, const Target* target) except -1:
    cdef Py_ssize_t neighbors[8]
    cdef Py_ssize_t rivals[8]
    cdef Py_ssize_t p, y, first, columns, points = target.points, stride = sampler.stride
    cdef Py_ssize_t pitch = rounded_up(sampler.most_columns, SPAN)
    cdef bint opposed = comparison.rivals != NULL, circle = sampler.interpolated != 0, direct
    for p in range(points):
        neighbors[p] = comparison.neighbors[p].corners[0]
        rivals[p] = comparison.rivals[p].corners[0] if opposed else 0
    cdef Scratch scratch = Scratch(pitch + sampler.size + SPAN)
    cdef uint8_t* plane = <uint8_t*>scratch.data
    cdef int8_t* tile = <int8_t*>plane + pitch
    cdef const int8_t* row
    cdef uint8_t* codes
    # The work is so quick that it pays to keep the tile in the first cache.
    sampler.most_rows = min(sampler.most_rows, max(2**14 // stride, 8 * sampler.reach_rows, 8))
    with nogil:
        while sampler.advance(tile):
            columns = sampler.columns
            for y in range(sampler.rows):
                # Plain codes go straight to their place. What overshoots a row, the next replaces.
                direct = (
                    target.mapping == CODES and target.itemsize == 1 and columns == sampler.width
                    and (sampler.rows - y) * columns >= pitch
                )
                codes = <uint8_t*>target.labels + sampler.place(0, y) if direct else plane
                row = tile + sampler.center(0, y)
                for first from 0 <= first < columns by SPAN:
                    if circle:
                        unit_circle_signs(row + first, stride, codes + first)
                    elif opposed:
                        whole_signs(row + first, neighbors, rivals, points, True, codes + first)
                    elif points == 8:
                        whole_signs(row + first, neighbors, rivals, 8, False, codes + first)
                    else:
                        whole_signs(row + first, neighbors, rivals, points, False, codes + first)
                if not direct:
                    store_codes(plane, pitch, columns, target, sampler.place(0, y))
    return 0
