# Labels that take a table or a search: from bit codes, or from real values.


cdef inline uint32_t count_ones(uint32_t bits) noexcept nogil:
    # Shifts and masks vectorize everywhere; a popcount does not.
    bits = bits - ((bits >> 1) & 0x55555555U)
    bits = (bits & 0x33333333U) + ((bits >> 2) & 0x33333333U)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0FU
    bits = bits + (bits >> 8)
    return (bits + (bits >> 16)) & 63


cdef inline uint32_t all_ones(Py_ssize_t points) noexcept nogil:
    return <uint32_t>((<uint64_t>1 << points) - 1)


def look_up(const code_t[::1] codes, const label_t[::1] table, label_t[::1] labels):
    cdef const code_t* source = &codes[0]
    cdef const label_t* entries = &table[0]
    cdef label_t* target = &labels[0]
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            target[i] = entries[source[i]]


def nearest_patterns(const uint32_t[::1] codes, const uint32_t[::1] patterns, uint32_t[::1] labels):
    """The index of the first pattern at the least Hamming distance from each code."""
    cdef const uint32_t* candidates = &patterns[0]
    cdef uint32_t best, index, count = <uint32_t>patterns.shape[0]
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            best = 0xFFFFFFFFU
            for index in range(count):
                best = min(best, count_ones(codes[i] ^ candidates[index]) << 16 | index)
            labels[i] = best & 0xFFFF


cdef inline uint32_t next_necklace(uint32_t code, int points) noexcept nogil:
    """The next larger code that is its own smallest rotation (Fredricksen, Kessler, Maiorana)."""
    cdef int period, filled
    while True:
        period = points - <int>count_ones(code & ~(code + 1))
        code += 1
        filled = period
        while filled < points:
            code |= code >> filled
            filled *= 2
        if points % period == 0:
            return code


def list_necklaces(int points, Py_ssize_t step, uint32_t[::1] marks):
    """Every `step`-th smallest rotation, in order."""
    cdef uint32_t code = 0
    cdef Py_ssize_t i, _
    with nogil:
        marks[0] = 0
        for i in range(1, marks.shape[0]):
            for _ in range(step):
                code = next_necklace(code, points)
            marks[i] = code


def rotation_ranks(
    const uint32_t[::1] codes, int points, const uint32_t[::1] marks, Py_ssize_t step,
    uint32_t[::1] labels,
):
    cdef uint32_t least[256]
    cdef uint32_t turned[256]
    cdef uint32_t lows[256]
    cdef uint32_t necklace, half, full = all_ones(points)
    cdef Py_ssize_t first, count, x, span, rank, _
    with nogil:
        # Many codes take each step together, so that none waits for the memory of the last.
        for first from 0 <= first < codes.shape[0] by 256:
            count = min(codes.shape[0] - first, 256)
            for x in range(count):
                least[x] = turned[x] = codes[first + x]
                lows[x] = 0
            for _ in range(1, points):
                for x in range(count):
                    turned[x] = (turned[x] >> 1 | turned[x] << (points - 1)) & full
                    least[x] = min(least[x], turned[x])
            span = marks.shape[0]
            while span > 1:
                half = <uint32_t>(span // 2)
                for x in range(count):
                    lows[x] += half & -<uint32_t>(marks[lows[x] + half] <= least[x])
                span -= half
            for x in range(count):
                necklace, rank = marks[lows[x]], lows[x] * step
                while necklace < least[x]:
                    necklace = next_necklace(necklace, points)
                    rank += 1
                labels[first + x] = <uint32_t>rank


def count_edges(const float[::1] values, const float[::1] edges, label_t[::1] labels):
    """How many of the edges each value reaches."""
    cdef float lanes[LANES]
    cdef uint32_t reached[LANES]
    cdef float value[LANES]
    cdef float least
    cdef const float* source
    cdef label_t* target
    cdef Py_ssize_t first, count, edge, x
    memset(lanes, 0, sizeof(lanes))
    with nogil:
        for first from 0 <= first < values.shape[0] by LANES:
            count = min(LANES, values.shape[0] - first)
            source, target = &values[first], &labels[first]
            if count < LANES:
                source = <float*>memcpy(lanes, source, count * sizeof(float))
            for x in range(LANES):
                reached[x] = 0
                value[x] = source[x]
            for edge in range(edges.shape[0]):
                least = edges[edge]
                for x in range(LANES):
                    reached[x] += value[x] >= least
            for x in range(count):
                target[x] = <label_t>reached[x]
