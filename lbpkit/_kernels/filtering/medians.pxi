# Medians of squares. Each is built from its highest bit down: a bit stays set if over half of the
# square reaches the value so far. That takes only comparisons, for LANES squares at once.


def square_medians(
    const code_t[:, ::1] padded, Py_ssize_t side, int bits, code_t[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """`padded` has `side - 1` more rows than `out`, and `side - 1 + LANES` more columns."""
    cdef code_t median[LANES]
    cdef code_t trial[LANES]
    cdef code_t reached[LANES]
    cdef code_t half = <code_t>(side * side // 2)
    cdef const code_t* source
    cdef Py_ssize_t y, first, down, across, x
    cdef int bit
    with nogil:
        for y in range(start, stop):
            for first from 0 <= first < out.shape[1] by LANES:
                for x in range(LANES):
                    median[x] = 0
                for bit in range(bits - 1, -1, -1):
                    for x in range(LANES):
                        trial[x] = median[x] | <code_t>(<uint64_t>1 << bit)
                        reached[x] = 0
                    for down in range(side):
                        for across in range(side):
                            source = &padded[y + down, first + across]
                            for x in range(LANES):
                                reached[x] += source[x] >= trial[x]
                    for x in range(LANES):
                        median[x] = trial[x] if reached[x] > half else median[x]
                for x in range(min(LANES, out.shape[1] - first)):
                    out[y, first + x] = median[x]
