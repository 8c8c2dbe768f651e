# From pixels to smoothed 16-bit levels in one pass: the sums of `scale_to_unit` and `filter_image`,
# on strips so narrow that the rows in use stay in the first cache.

cdef enum:
    STRIP_COLUMNS = 512


def smooth_to_levels(
    const pixel[:, :, ::1] images, const double[:, :] ends, const float[::1] taps,
    uint16_t[:, :, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """ends[:, i] become 0 and 65,535 in image i. The rows count through the whole stack."""
    cdef Py_ssize_t height = images.shape[1], width = images.shape[2], reach = taps.shape[0] - 1
    cdef Py_ssize_t span = 2 * reach + 1, kept = min(span, height)
    cdef Py_ssize_t strip = min(max(STRIP_COLUMNS, 4 * reach), width)
    cdef Py_ssize_t room = rounded_up(strip + 2 * reach, LANES) + LANES + 16
    cdef Scratch buffer = Scratch((kept + 2) * room * sizeof(float))
    cdef Scratch pointers = Scratch(2 * span * sizeof(float*))
    cdef float* line = <float*>buffer.data
    cdef float* smoothed = line + room
    cdef float* ring = smoothed + room
    cdef const float** rows = <const float**>pointers.data + reach
    cdef const float** shifts = rows + span
    cdef float* by_column
    cdef uint16_t* target
    cdef Py_ssize_t i, top, bottom, left, columns, first, last, loaded, y, x, k
    with nogil:
        for k in range(-reach, reach + 1):
            shifts[k] = line + reach + k
        for i in range(start // height, (stop + height - 1) // height):
            top, bottom = max(start - i * height, 0), min(stop - i * height, height)
            for left from 0 <= left < width by strip:
                columns, loaded = min(strip, width - left), max(top - reach, 0)
                first, last = max(left - reach, 0), min(left + columns + reach, width)
                by_column = line + reach - left
                for y in range(top, bottom):
                    while loaded < min(y + reach + 1, height):
                        unit_values(
                            &images[i, loaded, first], last - first, ends[0, i], ends[1, i],
                            ring + loaded % kept * room,
                        )
                        loaded += 1
                    for k in range(-reach, reach + 1):
                        if y > top and k < reach:
                            rows[k] = rows[k + 1]
                        else:
                            rows[k] = ring + reflected(y + k, height) % kept * room
                    for x from 0 <= x < last - first by LANES:
                        fold_taps(rows, x, &taps[0], reach, False, by_column + first)
                    for x in range(left - reach, first):
                        by_column[x] = by_column[reflected(x, width)]
                    for x in range(last, left + columns + reach):
                        by_column[x] = by_column[reflected(x, width)]
                    for x from 0 <= x < columns by LANES:
                        fold_taps(shifts, x, &taps[0], reach, False, smoothed)
                    target = &out[i, y, left]
                    for x in range(columns):
                        target[x] = <uint16_t>rounded_level(smoothed[x] * <float>65535, 65535)
