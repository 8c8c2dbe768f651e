# Single passes over values, where NumPy would take several or convert them first.


cdef inline double size_bound(const real* values, Py_ssize_t count, bint signs) noexcept nogil:
    """Sums of magnitudes, which no value exceeds and which NaN and infinity spoil.

    With `signs`, a negative value spoils them too.
    """
    cdef real sums[LANES]
    cdef real value, largest = 0
    cdef Py_ssize_t first, x, body = count // LANES * LANES
    for x in range(LANES):
        sums[x] = 0
    for first from 0 <= first < body by LANES:
        for x in range(LANES):
            sums[x] += size_of(values[first + x], signs)
    for x in range(count - body):
        sums[x] += size_of(values[body + x], signs)
    for x in range(LANES):
        value = sums[x]
        largest = max(largest, value if value == value else <real>INFINITY)
    return largest


cdef inline real size_of(real value, bint signs) noexcept nogil:
    if signs:
        return <real>INFINITY if value < 0 else value
    return fabsf(value) if real is float else fabs(value)


def bound_sizes(values, bint signs):
    cdef View view = view_of(values, PyBUF_ANY_CONTIGUOUS)
    cdef const void* data = view.buffer.buf
    cdef Py_ssize_t count = view.buffer.len // view.buffer.itemsize
    cdef double bound
    with nogil:
        if view.buffer.itemsize == 4:
            bound = size_bound(<const float*>data, count, signs)
        else:
            bound = size_bound(<const double*>data, count, signs)
    return bound


def recover_bytes(const real[::1] values, real factor, real divisor, uint8_t[::1] out):
    """Whether each value is exactly `byte * factor / divisor`. Stops soon after one that is not."""
    cdef real levels[1024]
    cdef real scale = divisor / factor, level
    cdef real rounder = 2.0 ** (23 if real is float else 52)  # adding it leaves no fraction
    cdef const real* source
    cdef uint8_t* target
    cdef Py_ssize_t first, count, x
    cdef int64_t unlike = 0
    with nogil:
        for first from 0 <= first < values.shape[0] by 1024:
            source, target, count = &values[first], &out[first], min(1024, values.shape[0] - first)
            for x in range(count):
                level = min(max(source[x] * scale, <real>0), <real>255) + rounder - rounder
                unlike |= level * factor / divisor != source[x]
                levels[x] = level
            if unlike:
                break
            for x in range(count):
                target[x] = <uint8_t><int32_t>levels[x]
    return not unlike


cdef inline void unit_values(
    const pixel* source, Py_ssize_t count, double low, double high, float* target
) noexcept nogil:
    """`low` and `high` become 0 and 1. Masked pixels may lie beyond them, and are clipped."""
    cdef double span = high - low if high > low else 1
    cdef float short_low, short_span
    cdef Py_ssize_t x
    if pixel is uint8_t or pixel is uint16_t:
        # A quotient of two float32 values is the same, whether or not it passes through float64.
        if 0 <= low < high < 65536 and low == <int32_t>low and high == <int32_t>high:
            short_low, short_span = <float>low, <float>span
            for x in range(count):
                target[x] = min(max(source[x] - short_low, <float>0), short_span) / short_span
            return
    for x in range(count):
        target[x] = <float>min(max((source[x] - low) / span, 0.0), 1.0)


def scale_to_unit(const pixel[:, ::1] images, const double[:, :] ends, float[:, ::1] out):
    """ends[:, i] become 0 and 1 in image i."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(images.shape[0]):
            unit_values(&images[i, 0], images.shape[1], ends[0, i], ends[1, i], &out[i, 0])


cdef inline double total_of(const pixel* vector, Py_ssize_t bins, double origin) noexcept nogil:
    cdef double sums[LANES]
    cdef double total = 0
    cdef Py_ssize_t first, x, body = bins // LANES * LANES
    for x in range(LANES):
        sums[x] = 0
    for first from 0 <= first < body by LANES:
        for x in range(LANES):
            sums[x] += vector[first + x] - origin
    for x in range(bins - body):
        sums[x] += vector[body + x] - origin
    for x from 0 <= x < LANES by 8:  # a tree, where a chain would take longer than a short vector
        total += ((sums[x] + sums[x + 1]) + (sums[x + 2] + sums[x + 3])) + (
            (sums[x + 4] + sums[x + 5]) + (sums[x + 6] + sums[x + 7])
        )
    return total


def add_up(const pixel[:, ::1] images, double[::1] totals):
    cdef const pixel* source
    cdef uint32_t partial
    cdef Py_ssize_t i, first, x
    with nogil:
        for i in range(images.shape[0]):
            if pixel is float or pixel is double:
                totals[i] = total_of(&images[i, 0], images.shape[1], 0)
            else:
                totals[i] = 0
                for first from 0 <= first < images.shape[1] by 65536:  # so few that 32 bits will do
                    source, partial = &images[i, first], 0
                    for x in range(min(65536, images.shape[1] - first)):
                        partial += source[x]
                    totals[i] += partial
