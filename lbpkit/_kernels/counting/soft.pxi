# Histograms on a grid in which each pixel is shared among the four cells with the nearest middles.
#
# All pixels between the same four middles add to the same four counts, so those lie side by side
# and a pixel costs one vector addition. After a strip of rows they are dealt out to their cells.


cdef void count_strip(
    const label_t* labels, Py_ssize_t row_step, Py_ssize_t height, const float* downs,
    Py_ssize_t width, const int32_t* order, const int32_t* starts, const float* sides, float* table,
) noexcept nogil:
    cdef float vertical[4]
    cdef float sums[4]
    cdef float* counts
    cdef Py_ssize_t y, x, corner
    for y in range(height):
        vertical[0] = vertical[1] = 1 - downs[y]
        vertical[2] = vertical[3] = downs[y]
        for x in range(width):
            counts = table + starts[x] + 4 * <Py_ssize_t>labels[order[x]]
            for corner in range(4):
                sums[corner] = counts[corner] + vertical[corner] * sides[4 * x + corner]
            memcpy(counts, sums, sizeof(sums))
        labels += row_step


cdef inline void deal_out(
    const float* counts, Py_ssize_t n_labels, float* first, float* second, float* third,
    float* fourth,
) noexcept nogil:
    cdef Py_ssize_t label
    for label in range(n_labels):
        first[label] += counts[4 * label]
        second[label] += counts[4 * label + 1]
        third[label] += counts[4 * label + 2]
        fourth[label] += counts[4 * label + 3]


def count_softly(
    const label_t[:, :, ::1] labels, const int32_t[:, ::1] strips, const float[::1] downs,
    const int32_t[::1] order, const int32_t[::1] lefts, const float[:, ::1] sides,
    float[:, :, :, :] out,
):
    """Adds to `out`, (images, rows, columns, labels). The label past the last is not counted.

    A strip is its first row, the row after its last, and its upper row of cells. `downs` has each
    row's share in the lower one. Columns are taken in `order`; for each, `lefts` has the left cell,
    and `sides` the shares of the left and the right one, twice.
    """
    cdef Py_ssize_t n_labels = out.shape[3], size = 4 * (n_labels + 1), width = labels.shape[2]
    cdef Py_ssize_t last_row = out.shape[1] - 1, last_column = out.shape[2] - 1
    cdef Py_ssize_t n_blocks = max(last_column, 1), i, strip, top, row, below, x, right
    cdef Scratch scratch = Scratch(4 * (n_blocks * size + width))
    cdef float* table = <float*>scratch.data
    cdef int32_t* starts = <int32_t*>(table + n_blocks * size)
    with nogil:
        for x in range(width):
            starts[x] = lefts[x] * size
        for i in range(labels.shape[0]):
            for strip in range(strips.shape[0]):
                top, row = strips[strip, 0], strips[strip, 2]
                count_strip(
                    &labels[i, top, 0], width, strips[strip, 1] - top, &downs[top], width,
                    &order[0], starts, &sides[0, 0], table,
                )
                below = min(row + 1, last_row)
                for x in range(n_blocks):
                    right = min(x + 1, last_column)
                    deal_out(
                        table + x * size, n_labels, &out[i, row, x, 0], &out[i, row, right, 0],
                        &out[i, below, x, 0], &out[i, below, right, 0],
                    )
                memset(table, 0, n_blocks * size * sizeof(float))
