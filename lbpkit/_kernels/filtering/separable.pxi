# Sums of separable filters whose factors are even or odd, with a reflected border.


cdef inline void fold(
    const float** lines, Py_ssize_t at, const float* taps, Py_ssize_t reach, bint odd,
    Py_ssize_t n_terms, Py_ssize_t n_vectors, float* target, Py_ssize_t pitch,
) noexcept nogil:
    """Symmetry halves the products: `taps` run from the center outward. Terms share their pairs."""
    cdef Vector totals[8]
    cdef Vector ahead, behind, pair
    cdef Py_ssize_t term, k, v, step = 2 * (reach + 1)
    for v in range(n_vectors):
        pair = load(lines[0] + at + v * VECTOR_FLOATS)
        for term in range(n_terms):
            totals[term * n_vectors + v] = multiply_floats(splat_float(taps[term * step]), pair)
    for k in range(1, reach + 1):
        for v in range(n_vectors):
            ahead = load(lines[k] + at + v * VECTOR_FLOATS)
            behind = load(lines[-k] + at + v * VECTOR_FLOATS)
            pair = sub_floats(ahead, behind) if odd else add_floats(ahead, behind)
            for term in range(n_terms):
                totals[term * n_vectors + v] = add_floats(
                    totals[term * n_vectors + v],
                    multiply_floats(splat_float(taps[term * step + k]), pair),
                )
    for term in range(n_terms):
        for v in range(n_vectors):
            store(target + term * pitch + at + v * VECTOR_FLOATS, totals[term * n_vectors + v])


cdef inline void fold_taps(
    const float** lines, Py_ssize_t at, const float* taps, Py_ssize_t reach, bint odd, float* target
) noexcept nogil:
    """LANES outputs of one term."""
    if odd:
        fold(lines, at, taps, reach, True, 1, LANES // VECTOR_FLOATS, target, 0)
    else:
        fold(lines, at, taps, reach, False, 1, LANES // VECTOR_FLOATS, target, 0)


cdef inline Py_ssize_t fold_columns(
    const float** rows, Py_ssize_t width, const float[:, :, ::1] taps, const uint8_t[:, ::1] odd,
    Py_ssize_t term, float* lines, Py_ssize_t pitch,
) noexcept nogil:
    """A line for this term, and for the next two if they are of its kind. Returns how many."""
    cdef Py_ssize_t x, at, reach = taps.shape[2] - 1
    cdef const float* factors = &taps[term, 0, 0]
    cdef bint is_odd = odd[term, 0]
    if term + 2 >= taps.shape[0] or not is_odd == odd[term + 1, 0] == odd[term + 2, 0]:
        for x from 0 <= x < width by LANES:
            fold_taps(rows, min(x, width - LANES), factors, reach, is_odd, lines)
        return 1
    for x from 0 <= x < width by 2 * VECTOR_FLOATS:
        at = min(x, width - 2 * VECTOR_FLOATS)
        if is_odd:
            fold(rows, at, factors, reach, True, 3, 2, lines, pitch)
        else:
            fold(rows, at, factors, reach, False, 3, 2, lines, pitch)
    return 3


cdef inline void reflect_line(
    float* line, Py_ssize_t columns, Py_ssize_t n_channels, Py_ssize_t reach
) noexcept nogil:
    cdef Py_ssize_t channel, k, at, last = columns - 1
    if n_channels == 1 and reach < columns:
        for k in range(1, reach + 1):
            line[-k] = line[k]
        for k in range(1, reach + 1):
            line[last + k] = line[last - k]
        return
    for channel in range(n_channels):
        for k in range(1, reach + 1):
            at = reflected(k, columns)
            line[channel - k * n_channels] = line[channel + at * n_channels]
            line[channel + (last + k) * n_channels] = line[channel + (last - at) * n_channels]


cdef void mix_terms(
    const float* terms, Py_ssize_t pitch, const float* weights, Py_ssize_t n_terms,
    Py_ssize_t width, float* out,
) noexcept nogil:
    cdef Vector totals[8]
    cdef float few[LANES]
    cdef float* target = out if width >= LANES else &few[0]
    cdef const float* values
    cdef Py_ssize_t first, at, term, v
    for first from 0 <= first < width by LANES:
        at = max(min(first, width - LANES), 0)
        for v in range(LANES // VECTOR_FLOATS):
            totals[v] = splat_float(0)
        for term in range(n_terms):
            values = terms + term * pitch + at
            if weights[term] != 0:
                for v in range(LANES // VECTOR_FLOATS):
                    totals[v] = add_floats(totals[v], multiply_floats(
                        splat_float(weights[term]), load(values + v * VECTOR_FLOATS)
                    ))
        for v in range(LANES // VECTOR_FLOATS):
            store(target + at + v * VECTOR_FLOATS, totals[v])
    if width < LANES:
        memcpy(out, few, width * sizeof(float))


def filter_image(
    const float[:, ::1] image, const float[:, :, ::1] taps, const uint8_t[:, ::1] odd,
    const float[:, ::1] mix, Py_ssize_t n_channels, float[:, :, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out[f] = Σ over terms t of mix[f, t] · (taps[t, 0] down columns, taps[t, 1] along rows).

    A pixel's channels lie side by side. A narrow image is padded to LANES; `out` is not.
    """
    cdef Py_ssize_t height = out.shape[1], width = out.shape[2], reach = taps.shape[2] - 1
    cdef Py_ssize_t margin = rounded_up(reach * n_channels, LANES), span = 2 * reach + 1
    cdef Py_ssize_t room = rounded_up(width, LANES) + 2 * margin, n_terms = taps.shape[0]
    cdef Scratch buffer = Scratch((3 + n_terms) * room * sizeof(float))
    cdef Scratch pointers = Scratch(2 * span * sizeof(float*))
    cdef float* lines = <float*>buffer.data + margin
    cdef float* terms = lines + 3 * room
    cdef const float** rows = <const float**>pointers.data + reach
    cdef const float** shifts = rows + span
    cdef float* target
    cdef Py_ssize_t y, x, at, k, term, f, first, ready
    with nogil:
        for k in range(-reach, reach + 1):
            shifts[k] = lines + k * n_channels
        for y in range(start, stop):
            for k in range(-reach, reach + 1):
                rows[k] = &image[reflected(y + k, height), 0]
            first = ready = 0
            for term in range(n_terms):
                if term == ready:
                    first = term
                    ready += fold_columns(rows, image.shape[1], taps, odd, term, lines, room)
                    for k in range(ready - first):
                        reflect_line(lines + k * room, width // n_channels, n_channels, reach)
                at, target = (term - first) * room, terms + term * room
                for x from at <= x < at + width by LANES:
                    fold_taps(shifts, x, &taps[term, 1, 0], reach, odd[term, 1], target - at)
            for f in range(out.shape[0]):
                mix_terms(terms, room, &mix[f, 0], n_terms, width, &out[f, y, 0])
