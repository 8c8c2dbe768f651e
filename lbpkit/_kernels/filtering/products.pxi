# Small matrix products on the caller's thread. BLAS would share each among threads of its own,
# which on busy cores takes tens of times longer, and its limit can only be set for the process.

cdef enum:
    ROWS_AT_ONCE = 3  # their sums just fit AVX2's registers


def multiply(const float[:, ::1] left, const float[:, ::1] right, float[:, ::1] out):
    """out = left @ right."""
    cdef float sums[ROWS_AT_ONCE][LANES]
    cdef const float* factors[ROWS_AT_ONCE]
    cdef const float* source
    cdef Py_ssize_t row, start, stop, first, at, i, k, x, last = out.shape[0] - 1
    cdef float factor
    cdef float* target
    if last == 0 or out.shape[1] < LANES:  # the same sums in the same order, a row at a time
        with nogil:
            for row in range(last + 1):
                target = &out[row, 0]
                for x in range(out.shape[1]):
                    target[x] = 0
                for k in range(left.shape[1]):
                    source, factor = &right[k, 0], left[row, k]
                    for x in range(out.shape[1]):
                        target[x] += factor * source[x]
        return
    with nogil:
        for row from 0 <= row <= last by ROWS_AT_ONCE:
            # A pooling matrix is zero outside a band.
            start, stop = left.shape[1], 0
            for i in range(ROWS_AT_ONCE):
                factors[i] = &left[min(row + i, last), 0]
                for k in range(start):
                    if factors[i][k]:
                        start = k
                        break
                for k in range(left.shape[1], stop, -1):
                    if factors[i][k - 1]:
                        stop = k
                        break
            for first from 0 <= first < out.shape[1] by LANES:
                at = min(first, out.shape[1] - LANES)
                for i in range(ROWS_AT_ONCE):
                    for x in range(LANES):
                        sums[i][x] = 0
                for k in range(start, stop):
                    source = &right[k, at]
                    for i in range(ROWS_AT_ONCE):
                        for x in range(LANES):
                            sums[i][x] += factors[i][k] * source[x]
                for i in range(ROWS_AT_ONCE):
                    for x in range(LANES):
                        out[min(row + i, last), at + x] = sums[i][x]


def dot_rows(const float[:, ::1] rows, const float[::1] vector, float[::1] out):
    """out = rows @ vector."""
    cdef float sums[ROWS_AT_ONCE][LANES]
    cdef const float* factors[ROWS_AT_ONCE]
    cdef float total
    cdef Py_ssize_t row, first, i, x, last = out.shape[0] - 1
    cdef Py_ssize_t body = vector.shape[0] // LANES * LANES
    with nogil:
        for row from 0 <= row <= last by ROWS_AT_ONCE:
            for i in range(ROWS_AT_ONCE):
                factors[i] = &rows[min(row + i, last), 0]
                for x in range(LANES):
                    sums[i][x] = 0
            for first from 0 <= first < body by LANES:
                for i in range(ROWS_AT_ONCE):
                    for x in range(LANES):
                        sums[i][x] += factors[i][first + x] * vector[first + x]
            for i in range(ROWS_AT_ONCE):
                total = 0
                for x in range(LANES):
                    total += sums[i][x]
                for x in range(body, vector.shape[0]):
                    total += factors[i][x] * vector[x]
                out[min(row + i, last)] = total
