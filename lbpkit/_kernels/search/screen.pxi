# Lower bounds on χ², so that a search for the one nearest vector measures only a few blocks.
#
#   χ² = Σa + Σb − 4Σ 1 / (1/a + 1/b), over the probe's non-zero bins
#
# A copy of the gallery holds 1/b, rounded down to the upper 16 bits of a float32. That halves the
# memory that a probe waits on, and takes no division.
#
# The last sum is raised by 5e-4 of itself: 3.7e-4 for the rough reciprocal, and 3e-5 for adding up
# a slab in float32. The first two are lowered by 2e-5, twice what the exact search may err by.

cdef enum:
    PAIRS = LANES >> 1  # 32 bits hold lane x in their low half, and lane x + PAIRS in their high
    SCREEN_SLAB = 512


def pack_reciprocals(const real[:, :, ::1] blocks, uint32_t[:, :, ::1] words):
    cdef int32_t bits[LANES]
    cdef const real* values = &blocks[0, 0, 0]
    cdef uint32_t* target = &words[0, 0, 0]
    cdef int32_t low
    cdef Py_ssize_t _, x
    with nogil:
        for _ in range(blocks.shape[0] * blocks.shape[1]):
            for x in range(LANES):
                bits[x] = float_bits(<float>(<real>1 / max(values[x], <real>1e-30)))
            for x in range(PAIRS):
                # The high half is read with the low one as its last digits.
                low = bits[x] >> 16
                target[x] = max(bits[PAIRS + x] - low, 0) & ~0xFFFF | low
            values += LANES
            target += PAIRS


cdef inline Vector two_harmonic_terms(
    Vector one, Vector other, const float* reciprocals
) noexcept nogil:
    return add_floats(
        rough_reciprocals(add_floats(one, splat_float(reciprocals[0]))),
        rough_reciprocals(add_floats(other, splat_float(reciprocals[1]))),
    )


cdef void sum_harmonic_terms(
    Occupied* occupied, const float* reciprocals, const int32_t* rows, const uint32_t* words,
    Py_ssize_t stop,
) noexcept nogil:
    """Adds to the last sum until the bins reach `stop`."""
    cdef Vector lows[4]
    cdef Vector highs[4]
    cdef float partial[LANES]
    cdef Vector one, other
    cdef const char* block = <const char*>words
    cdef Py_ssize_t v, x, i = occupied.done, count = occupied.count
    for v in range(PAIRS // VECTOR_FLOATS):
        lows[v] = highs[v] = splat32(0)
    while i < count and rows[i] < stop * LANES:
        x = min(i + 128, count - 2)
        prefetch(block + 2 * <Py_ssize_t>rows[x])
        prefetch(block + 2 * <Py_ssize_t>rows[x + 1])
        for v in range(PAIRS // VECTOR_FLOATS):
            one = load(block + 2 * <Py_ssize_t>rows[i] + v * VECTOR_BYTES)
            other = load(block + 2 * <Py_ssize_t>rows[i + 1] + v * VECTOR_BYTES)
            highs[v] = add_floats(highs[v], two_harmonic_terms(one, other, reciprocals + i))
            one, other = shift_up32(one, 16), shift_up32(other, 16)
            lows[v] = add_floats(lows[v], two_harmonic_terms(one, other, reciprocals + i))
        i += 2
    occupied.done = i
    for v in range(PAIRS // VECTOR_FLOATS):
        store(<char*>partial + v * VECTOR_BYTES, lows[v])
        store(<char*>(partial + PAIRS) + v * VECTOR_BYTES, highs[v])
    for x in range(LANES):
        occupied.sums[x] += partial[x]


cdef void bound_blocks(
    Occupied* lists, Py_ssize_t n_probes, const float* reciprocals, const int32_t* rows,
    const uint32_t[:, :, ::1] words, const double[:, ::1] totals, double* bounds, double* least,
) noexcept nogil:
    """For each block and probe, a distance below that of every lane; and each probe's least."""
    cdef Occupied* occupied
    cdef double bound
    cdef Py_ssize_t block, stop, probe, at, x
    cdef Py_ssize_t share = (SCREEN_SLAB + n_probes - 1) // n_probes if n_probes >= 16 else 0
    for block in range(words.shape[0]):
        for probe in range(n_probes):
            start_sums(&lists[probe])
        for stop from SCREEN_SLAB <= stop < words.shape[1] + SCREEN_SLAB by SCREEN_SLAB:
            for probe in range(n_probes):
                # The lists of many probes do not fit the cache, and each run is short.
                occupied = &lists[min(probe + 1, n_probes - 1)]
                at = occupied.start + occupied.done
                for x from at <= x < at + SCREEN_SLAB // 4 by 16:
                    prefetch(reciprocals + x)
                    prefetch(rows + x)
                # Many probes need most of the next slab between them, so each fetches a share.
                for x in range(probe * share, (probe + 1) * share):
                    prefetch(&words[block, 0, 0] + (stop + x) * PAIRS)
                x = lists[probe].start
                sum_harmonic_terms(
                    &lists[probe], reciprocals + x, rows + x, &words[block, 0, 0], stop
                )
        for probe in range(n_probes):
            occupied = &lists[probe]
            bound = INFINITY if occupied.count > 0 else 0
            for x in range(LANES if occupied.count > 0 else 0):
                bound = min(
                    bound, 0.99998 * (totals[block, x] + occupied.total) - 4.002 * occupied.sums[x]
                )
            bounds[block * n_probes + probe] = bound
            least[probe] = min(least[probe], bound) if block else bound


cdef Py_ssize_t shortlist(
    double* bounds, const double* limits, const double* best, Py_ssize_t n_probes,
    Py_ssize_t* probes,
) noexcept nogil:
    """The probes whose bound on a block is within their limit and their best. Each comes once."""
    cdef Py_ssize_t probe, count = 0
    for probe in range(n_probes):
        if bounds[probe] <= limits[probe] and bounds[probe] <= best[probe]:
            probes[count], bounds[probe] = probe, NAN
            count += 1
    return count
