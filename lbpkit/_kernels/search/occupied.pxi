# Shortcuts that read only a probe's non-zero bins, which in histograms are few.
#
#   χ²            Σb − 3Σa + 4Σ a² / (a + b)
#   squared       Σb² + Σa² − 2Σ ab
#   intersection  Σ max(a − b, 0)

# float32 adds no more terms than this before handing them to a float64 total.
cdef enum:
    SHORT_SUM = 32

cdef struct Occupied:
    # A probe's non-zero bins, as a run in the shared lists. The count is -1 if it has no shortcut.
    Py_ssize_t start, count, done
    double total
    double sums[LANES]


cdef inline void start_sums(Occupied* occupied) noexcept nogil:
    cdef Py_ssize_t x
    occupied.done = 0
    for x in range(LANES):
        occupied.sums[x] = 0


cdef inline Py_ssize_t list_nonzero(
    const real* values, Py_ssize_t size, int32_t* places
) noexcept nogil:
    cdef uint8_t marks[1024]
    cdef Py_ssize_t first, length, x, count = 0
    for first from 0 <= first < size by 1024:
        length = min(size - first, 1024)
        for x in range(length):
            marks[x] = values[first + x] != 0
        count += list_marks(marks, length, <int32_t>first, places + count)
    return count


cdef void list_occupied(
    int metric, const real* probe, Py_ssize_t bins, Occupied* occupied, real* values, real* squares,
    int32_t* rows,
) noexcept nogil:
    """Lists a probe's non-zero bins, in fours, unless the shortcut could leave its range."""
    cdef Py_ssize_t i, count
    cdef bint unsafe = False
    occupied.count = -1
    if bins >= 0x7FFFFFFF // LANES:
        return
    count = list_nonzero(probe, bins, rows)
    # With few bins to skip, squares gain little, and are often so alike that they cancel.
    if metric == SQUARED and 3 * count > 2 * bins:
        return
    for i in range(count):
        values[i] = probe[rows[i]]
    for i in range(count):
        squares[i] = values[i] * values[i]
        unsafe |= (squares[i] < <real>1e-24) | (squares[i] > <real>1e24)
        rows[i] *= LANES
    occupied.total = total_of(squares if metric == SQUARED else values, count, 0)
    while count % 4:
        values[count], squares[count], rows[count] = metric == CHI2, 0, 0
        count += 1
    occupied.count = -1 if unsafe else count


cdef inline real two_terms(
    int metric, const real* values, const real* squares, real first, real second
) noexcept nogil:
    if metric == SQUARED:
        return values[0] * first + values[1] * second
    if metric == INTERSECTION:
        return max(values[0] - first, <real>0) + max(values[1] - second, <real>0)
    first, second = values[0] + first, values[1] + second
    return (squares[0] * second + squares[1] * first) / (first * second)  # one division for both


cdef inline void sum_occupied(
    int metric, Occupied* occupied, const real* values, const real* squares, const int32_t* rows,
    const real* block, Py_ssize_t stop, bint cold,
) noexcept nogil:
    """Adds to the shortcut's last sum until the bins reach `stop`."""
    cdef real partial[LANES]
    cdef const real* a
    cdef const real* b
    cdef const real* c
    cdef const real* d
    cdef Py_ssize_t i, x, first = occupied.done, count = occupied.count
    while first < count and rows[first] < stop * LANES:
        for x in range(LANES):
            partial[x] = 0
        for i in range(first, min(first + SHORT_SUM, count), 4):
            if cold and i + SHORT_SUM < count:
                for x in range(8):
                    prefetch(block + rows[i + SHORT_SUM + x // 2] + x % 2 * (LANES // 2))
            a, b = block + rows[i], block + rows[i + 1]
            c, d = block + rows[i + 2], block + rows[i + 3]
            for x in range(LANES):
                partial[x] += (
                    two_terms(metric, values + i, squares + i, a[x], b[x])
                    + two_terms(metric, values + i + 2, squares + i + 2, c[x], d[x])
                )
        for x in range(LANES):
            occupied.sums[x] += partial[x]
        first += SHORT_SUM
    occupied.done = first


cdef inline bint finish_shortcut(
    int metric, const double* totals, double probe_total, double* distances
) noexcept nogil:
    """Marks with -1, and reports, lanes that cancel too much.

    The last sum carries at most 16 roundings, 1e-6 of the size of its terms, so a result of at
    least a tenth of that size is right to 1e-5. A square root halves the error.
    """
    cdef double size, distance
    cdef int64_t failed = 0, sound
    cdef Py_ssize_t x
    if metric == INTERSECTION:
        return False
    for x in range(LANES):
        if metric == CHI2:
            size = 4 * distances[x]
            distance = (totals[x] - 3 * probe_total) + size
        else:
            size = (totals[x] + probe_total) / 2
            distance = 2 * (size - distances[x])
        sound = (10 * distance >= size) & (totals[x] < (1e12 if metric == CHI2 else 1e24))
        distances[x] = distance if sound else -1.0
        failed |= sound ^ 1
    return failed != 0
