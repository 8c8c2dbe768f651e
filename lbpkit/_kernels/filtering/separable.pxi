# Sums of separable filters whose factors are even or odd, with a reflected border.


cdef inline void fold_taps(
    const float** lines, Py_ssize_t at, const float* taps, Py_ssize_t reach, bint odd, float* target
) noexcept nogil:
    """LANES outputs. Symmetry halves the products: `taps` run from the center outward."""
    cdef float total[LANES]
    cdef const float* ahead
    cdef const float* behind
    cdef Py_ssize_t k, x
    for x in range(LANES):
        total[x] = taps[0] * lines[0][at + x]
    if odd:
        for k in range(1, reach + 1):
            ahead, behind = lines[k] + at, lines[-k] + at
            for x in range(LANES):
                total[x] += taps[k] * (ahead[x] - behind[x])
    else:
        for k in range(1, reach + 1):
            ahead, behind = lines[k] + at, lines[-k] + at
            for x in range(LANES):
                total[x] += taps[k] * (ahead[x] + behind[x])
    for x in range(LANES):
        target[at + x] = total[x]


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
    cdef Py_ssize_t columns = width // n_channels, last = columns - 1
    cdef Py_ssize_t room = rounded_up(width, LANES) + margin
    cdef Scratch buffer = Scratch(2 * room * sizeof(float))
    cdef Scratch pointers = Scratch(2 * span * sizeof(float*))
    cdef float* line = <float*>buffer.data + margin
    cdef float* term_row = line + room
    cdef const float** rows = <const float**>pointers.data + reach
    cdef const float** shifts = rows + span
    cdef float* target
    cdef float weight
    cdef Py_ssize_t y, x, at, k, term, f
    with nogil:
        for k in range(-reach, reach + 1):
            shifts[k] = line + k * n_channels
        for y in range(start, stop):
            for k in range(-reach, reach + 1):
                rows[k] = &image[reflected(y + k, height), 0]
            for f in range(out.shape[0]):
                memset(&out[f, y, 0], 0, width * sizeof(float))
            for term in range(taps.shape[0]):
                for x from 0 <= x < width by LANES:
                    at = min(x, image.shape[1] - LANES)
                    fold_taps(rows, at, &taps[term, 0, 0], reach, odd[term, 0], line)
                for x in range(n_channels):
                    target = line + x
                    for k in range(1, reach + 1):
                        at = reflected(k, columns)
                        target[-k * n_channels] = target[at * n_channels]
                        target[(last + k) * n_channels] = target[(last - at) * n_channels]
                for x from 0 <= x < width by LANES:
                    fold_taps(shifts, x, &taps[term, 1, 0], reach, odd[term, 1], term_row)
                for f in range(out.shape[0]):
                    weight, target = mix[f, term], &out[f, y, 0]
                    if weight != 0:
                        for x in range(width):
                            target[x] += weight * term_row[x]
