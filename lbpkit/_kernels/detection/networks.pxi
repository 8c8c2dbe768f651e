# The product of a patch's histograms with a matrix, as a sum of one row for each pixel.

cdef enum:
    CELL_SIDE = 4
    # The signed bytes of so many cells add up within 16 bits.
    CELLS_PER_WORD = 16


def sum_rows(
    const uint8_t[:, ::1] labels, Py_ssize_t width, const int64_t[:, ::1] corners,
    const int8_t[:, :, :, ::1] table, float[:, ::1] out,
):
    """Patches of this width lie side by side, and their cells begin at `corners`.

    Each label in a cell adds table[part, cell, label] to a part of LANES of the patch's sums.
    """
    cdef int16_t words[LANES]
    cdef int32_t totals[LANES]
    cdef const int8_t* rows
    cdef const int8_t* a
    cdef const int8_t* b
    cdef const int8_t* c
    cdef const int8_t* d
    cdef const uint8_t* own
    cdef Py_ssize_t part, patch, first, cell, y, x, count = corners.shape[0]
    with nogil:
        for part in range(table.shape[0]):
            for patch in range(out.shape[0]):
                for x in range(LANES):
                    totals[x] = 0
                for first from 0 <= first < count by CELLS_PER_WORD:
                    for x in range(LANES):
                        words[x] = 0
                    for cell in range(first, min(first + CELLS_PER_WORD, count)):
                        rows = &table[part, cell, 0, 0]
                        own = &labels[corners[cell, 0], patch * width + corners[cell, 1]]
                        for y in range(CELL_SIDE):
                            a, b = rows + own[0] * LANES, rows + own[1] * LANES
                            c, d = rows + own[2] * LANES, rows + own[3] * LANES
                            for x in range(LANES):
                                words[x] += <int16_t>(a[x] + b[x]) + <int16_t>(c[x] + d[x])
                            own += labels.shape[1]
                    for x in range(LANES):
                        totals[x] += words[x]
                for x in range(LANES):
                    out[patch, part * LANES + x] = totals[x]
