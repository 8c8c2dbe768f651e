# Medians of squares. Each is built from its highest bit down: a bit stays set if over half of the
# square reaches the value so far. That takes only comparisons, for many squares at once.


def square_medians(
    const code_t[:, ::1] padded, Py_ssize_t side, int bits, code_t[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """`padded` has `side - 1` more rows and columns than `out`, and BYTE_LANES bytes to spare."""
    cdef code_t median[BYTE_LANES]
    cdef code_t trial[BYTE_LANES]
    cdef code_t reached[BYTE_LANES]
    cdef code_t half = <code_t>(side * side // 2)
    cdef const code_t* source
    cdef Py_ssize_t lanes = BYTE_LANES // sizeof(code_t), y, first, down, across, x
    cdef int bit
    with nogil:
        for y in range(start, stop):
            for first from 0 <= first < out.shape[1] by lanes:
                for x in range(lanes):
                    median[x] = 0
                for bit in range(bits - 1, -1, -1):
                    for x in range(lanes):
                        trial[x] = median[x] | <code_t>(<uint64_t>1 << bit)
                        reached[x] = 0
                    for down in range(side):
                        for across in range(side):
                            source = &padded[y + down, first + across]
                            for x in range(lanes):
                                reached[x] += source[x] >= trial[x]
                    for x in range(lanes):
                        median[x] = trial[x] if reached[x] > half else median[x]
                for x in range(min(lanes, out.shape[1] - first)):
                    out[y, first + x] = median[x]
