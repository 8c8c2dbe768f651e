# Bit codes of 8-bit pixels, a byte to a lane, for rings of up to eight neighbors.
#
# On the diagonals of a circle, the weights are rational in √2. A small multiple of such a neighbor
# is then A + μ·B, where A and B are sums of its pixels with whole weights. As the center is whole,
# μ·B may be rounded down, and the high half of a 16-bit product gives exactly that.
# operators/weights.py finds these numbers, and checks the product for every B.
#
# At radius 1 the center is one of the four pixels, which leaves less to do: twice the neighbor,
# less twice the center, is corner − center + (√2 − 1)·(side₁ + side₂ − 2·center).

cdef enum:
    ROOT_TWO_LESS_ONE = 27146  # in units of 2⁻¹⁶

cdef struct ByteRing:
    Py_ssize_t points, stride
    Py_ssize_t corners[8]
    Py_ssize_t rivals[8]
    ByteWeights weights[8]
    uint32_t bits[8]  # in each byte of a word
    uint32_t interpolated, scale
    bint opposed

# An argument of one of these types has the loop compiled for that kind of ring.
cdef struct UnitCircle:
    char unused

cdef struct EightWhole:
    char unused

cdef struct EightCircle:
    char unused

cdef struct AnyRing:
    char unused

ctypedef fused ring_t:
    UnitCircle
    EightWhole
    EightCircle
    AnyRing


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


cdef bint is_mirrored_circle(const ByteRing* ring) noexcept nogil:
    cdef Py_ssize_t p, row
    cdef bint alike = ring.points == 8 and ring.interpolated == 0xAA
    for p in range(1, 4, 2):
        alike &= ring.weights[p].fraction == ring.weights[8 - p].fraction
        for row in range(2):
            alike &= ring.weights[p].wholes[row] == ring.weights[8 - p].wholes[1 - row]
            alike &= ring.weights[p].parts[row] == ring.weights[8 - p].parts[1 - row]
    return alike


cdef bint suits_bytes(Sampler sampler, const Comparison* comparison) noexcept nogil:
    cdef Py_ssize_t p
    cdef uint32_t scale
    if sampler.itemsize > 1 or sampler.points > 8 or sampler.reach_frames or comparison.offset:
        return False
    if not sampler.interpolated:
        return True
    scale = sampler.neighbors[lowest_bit(<uint32_t>sampler.interpolated)].bytes.scale
    for p in range(sampler.points):
        if sampler.interpolated >> p & 1 and sampler.neighbors[p].bytes.scale != scale:
            return False
    return scale > 0 and comparison.rivals == NULL


cdef inline Vector diagonal_exceeds(
    Vector sides, Vector other_side, Vector corner, Vector level
) noexcept nogil:
    cdef Vector share = high_products(add16(sides, other_side), splat16(ROOT_TWO_LESS_ONE))
    return greater16(add16(share, corner), level)


cdef inline Vector unit_diagonal(
    const Vector* sides, const uint8_t* row, bint east, const Vector* levels
) noexcept nogil:
    """`sides` and `levels` are those of the even and of the odd pixels."""
    cdef Vector left = load(row - 1), right = load(row + 1)
    cdef Vector evens = odd_bytes(left), odds = even_bytes(right)
    return alternate8(
        diagonal_exceeds(sides[0], evens, odds if east else even_bytes(left), levels[0]),
        diagonal_exceeds(sides[1], odds, odd_bytes(right) if east else evens, levels[1]),
    )


cdef inline Vector unit_circle_codes(const uint8_t* center, Py_ssize_t stride) noexcept nogil:
    cdef Vector own = load(center), left = load(center - 1), right = load(center + 1)
    cdef Vector center_first = splat16(0x01FE), center_last = splat16(0xFE01)  # −2 and 1
    cdef Vector easts[2]
    cdef Vector wests[2]
    cdef Vector levels[2]
    easts[0], easts[1] = byte_products(own, center_first), byte_products(right, center_first)
    wests[0], wests[1] = byte_products(left, center_last), byte_products(own, center_last)
    levels[0], levels[1] = sub16(even_bytes(own), splat16(1)), sub16(odd_bytes(own), splat16(1))
    cdef Vector codes = with_next(splat8(0), at_least8(right, own))
    codes = with_next(codes, unit_diagonal(easts, center - stride, True, levels))
    codes = with_next(codes, at_least8(load(center - stride), own))
    codes = with_next(codes, unit_diagonal(wests, center - stride, False, levels))
    codes = with_next(codes, at_least8(left, own))
    codes = with_next(codes, unit_diagonal(wests, center + stride, False, levels))
    codes = with_next(codes, at_least8(load(center + stride), own))
    return with_next(codes, unit_diagonal(easts, center + stride, True, levels))


cdef inline Vector weigh_pairs(Vector top, Vector bottom, const uint32_t* weights) noexcept nogil:
    return add16(
        byte_products(top, splat32(weights[0])), byte_products(bottom, splat32(weights[1]))
    )


cdef inline Vector squares_exceed(
    const uint8_t* corner, Py_ssize_t down, const ByteWeights* weights, Vector level
) noexcept nogil:
    """For every other square."""
    cdef Vector top = load(corner), bottom = load(corner + down)
    cdef Vector parts = weigh_pairs(top, bottom, weights.parts)
    cdef Vector share = high_products(parts, splat32(weights.fraction))
    return greater16(add16(weigh_pairs(top, bottom, weights.wholes), share), level)


cdef inline Vector squares_reach(
    const uint8_t* center, const ByteRing* ring, Py_ssize_t p, bint mirrored
) noexcept nogil:
    """If `mirrored`, the weights are those of neighbor 8 − p, upside down. That spares loads."""
    cdef Vector even_level = sub16(byte_products(load(center), splat16(ring.scale)), splat16(1))
    cdef Vector odd_level = sub16(byte_products(load(center), splat16(ring.scale << 8)), splat16(1))
    cdef const uint8_t* corner = center + ring.corners[p] + (ring.stride if mirrored else 0)
    cdef const ByteWeights* weights = &ring.weights[8 - p if mirrored else p]
    cdef Py_ssize_t down = -ring.stride if mirrored else ring.stride
    return alternate8(
        squares_exceed(corner, down, weights, even_level),
        squares_exceed(corner + 1, down, weights, odd_level),
    )


cdef inline Vector eight_codes(
    const ring_t* _kind, const uint8_t* center, const ByteRing* ring
) noexcept nogil:
    cdef Vector own = load(center), codes = splat8(0)
    cdef Py_ssize_t p
    for p from 0 <= p < 8 by 2:
        codes = with_next(codes, at_least8(load(center + ring.corners[p]), own))
        if ring_t is EightCircle:
            codes = with_next(codes, squares_reach(center, ring, p + 1, p >= 4))
        else:
            codes = with_next(codes, at_least8(load(center + ring.corners[p + 1]), own))
    return codes


cdef inline Vector any_codes(const uint8_t* center, const ByteRing* ring) noexcept nogil:
    cdef Vector codes = splat8(0), holds
    cdef Py_ssize_t p
    for p in range(ring.points):
        if ring.interpolated >> p & 1:
            holds = squares_reach(center, ring, p, False)
        else:
            holds = at_least8(load(center + ring.corners[p]), load(center + ring.rivals[p]))
        codes = with_bit(codes, holds, ring.bits[p])
    return bits_xor(codes, splat8(all_ones(ring.points) if ring.opposed else 0))


cdef void byte_signs(
    const ring_t* kind, const uint8_t* row, Py_ssize_t rows, Py_ssize_t columns,
    const ByteRing* shared, uint8_t* target, Py_ssize_t pitch, const uint8_t* ahead,
    Py_ssize_t width,
) noexcept nogil:
    """There is at least a whole vector of columns. The rows `ahead` are fetched meanwhile."""
    cdef ByteRing ring = shared[0]  # no code can overwrite a copy
    cdef Vector codes
    cdef Py_ssize_t first, at, _
    for _ in range(rows):
        for first from 0 <= first < columns by VECTOR_BYTES:
            at = min(first, columns - VECTOR_BYTES)
            prefetch(ahead + at)
            if ring_t is UnitCircle:
                codes = unit_circle_codes(row + at, ring.stride)
            elif ring_t is AnyRing:
                codes = any_codes(row + at, &ring)
            else:
                codes = eight_codes(kind, row + at, &ring)
            store(target + at, codes)
        row += ring.stride
        target += pitch
        ahead += width


cdef void init_ring(
    ByteRing* ring, Sampler sampler, const Comparison* comparison, const Target* target
) noexcept nogil:
    cdef Py_ssize_t p
    memset(ring, 0, sizeof(ByteRing))
    ring.points, ring.stride = target.points, sampler.stride
    ring.interpolated, ring.opposed = <uint32_t>sampler.interpolated, comparison.rivals != NULL
    for p in range(ring.points):
        ring.bits[p] = 0x1010101U << p
        ring.corners[p] = comparison.neighbors[p].corners[0]
        ring.rivals[p] = comparison.rivals[p].corners[0] if ring.opposed else 0
        ring.weights[p] = comparison.neighbors[p].bytes
        ring.scale = max(ring.scale, ring.weights[p].scale)


cdef int scan_bytes(Sampler sampler, const Comparison* comparison, const Target* target) except -1:
    cdef ByteRing ring
    init_ring(&ring, sampler, comparison, target)
    # The work is so quick that it pays to keep the tile in the first cache.
    sampler.most_rows = min(sampler.most_rows, max(2**14 // ring.stride, 8 * sampler.reach_rows, 8))
    cdef Py_ssize_t y, place, rows, columns, pitch, width = sampler.width
    cdef Py_ssize_t size = sampler.most_rows * sampler.most_columns
    cdef Scratch scratch = Scratch(size + sampler.margin + sampler.size)
    cdef uint8_t* plane = <uint8_t*>scratch.data
    cdef uint8_t* tile = plane + size + sampler.margin  # two margins are whole vectors
    cdef uint8_t* to
    cdef const uint8_t* row = tile + sampler.center(0, 0)
    cdef const uint8_t* ahead
    cdef bint plain = target.mapping == CODES and target.itemsize == 1, direct
    cdef bint unit = is_unit_circle(sampler), circle = is_mirrored_circle(&ring)
    with nogil:
        while sampler.advance(tile):
            place, rows = sampler.place(0, 0), sampler.rows
            columns = max(sampler.columns, VECTOR_BYTES)
            ahead = <const uint8_t*>sampler.images.buffer.buf + place
            ahead += (rows + sampler.reach_rows) * width
            direct = plain and columns == sampler.columns
            to = <uint8_t*>target.labels + place if direct else plane
            pitch = width if direct else columns
            if unit:
                byte_signs(<UnitCircle*>NULL, row, rows, columns, &ring, to, pitch, ahead, width)
            elif ring.points == 8 and ring.interpolated == 0:
                byte_signs(<EightWhole*>NULL, row, rows, columns, &ring, to, pitch, ahead, width)
            elif circle:
                byte_signs(<EightCircle*>NULL, row, rows, columns, &ring, to, pitch, ahead, width)
            else:
                byte_signs(<AnyRing*>NULL, row, rows, columns, &ring, to, pitch, ahead, width)
            if direct:
                continue
            if pitch == width:
                store_codes(plane, 0, rows * width, target, place)
            else:
                for y in range(rows):
                    store_codes(plane + y * pitch, 0, sampler.columns, target, place + y * width)
    return 0
