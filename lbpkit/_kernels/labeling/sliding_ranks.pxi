# Ranks within windows that lie one pixel apart, and so share most of their comparisons.
#
# For a pixel and each column within reach, a count says how many of that column's pixels are
# smaller, among the windows' rows. Going down, a count gains one row and loses one. Going across,
# the pixel's rank gains one count and loses one. So a window costs size² steps, and not size⁴.

cdef enum:
    RANK_BLOCK = 64  # lanes that stay in registers

ctypedef fused ordered_t:  # vectors compare signed integers in one step
    int8_t
    int16_t
    float
    double


cdef inline void count_afresh(
    const ordered_t** rows, const ordered_t* own, Py_ssize_t size, Py_ssize_t lanes, rank_t* counts
) noexcept nogil:
    cdef rank_t count[RANK_BLOCK]
    cdef const ordered_t* rivals
    cdef Py_ssize_t first, column, y, x
    for first from 0 <= first < lanes by RANK_BLOCK:
        for column in range(2 * size - 1):
            for x in range(RANK_BLOCK):
                count[x] = 0
            for y in range(size):
                rivals = rows[y] + first + column - (size - 1)
                for x in range(RANK_BLOCK):
                    count[x] += rivals[x] < own[first + x]
            for x in range(RANK_BLOCK):
                counts[column * RANK_LANES + first + x] = count[x]


cdef inline void move_down(
    const ordered_t* gained, const ordered_t* lost, const ordered_t* own, Py_ssize_t size,
    Py_ssize_t lanes, rank_t* counts,
) noexcept nogil:
    cdef ordered_t value[RANK_BLOCK]
    cdef rank_t count[RANK_BLOCK]
    cdef Py_ssize_t first, column, at, x
    for first from 0 <= first < lanes by RANK_BLOCK:
        for x in range(RANK_BLOCK):
            value[x] = own[first + x]
        for column in range(2 * size - 1):
            at = first + column - (size - 1)
            for x in range(RANK_BLOCK):
                count[x] = counts[column * RANK_LANES + first + x] + (
                    <rank_t>-(lost[at + x] < value[x]) - <rank_t>-(gained[at + x] < value[x])
                )
            for x in range(RANK_BLOCK):
                counts[column * RANK_LANES + first + x] = count[x]


cdef inline void move_across(
    const rank_t* counts, Py_ssize_t size, Py_ssize_t lanes, rank_t* ranks
) noexcept nogil:
    """One row of the windows, in lanes as `scatter_ranks` takes them."""
    cdef rank_t rank[RANK_BLOCK]
    cdef const rank_t* own
    cdef Py_ssize_t first, column, x
    # Lanes before the first window's spill into the end of the line before, which has no window.
    for first from 0 <= first < lanes by RANK_BLOCK:
        own = counts + (size - 1) * RANK_LANES + first
        for x in range(RANK_BLOCK):
            rank[x] = 1
        for column in range(size):
            for x in range(RANK_BLOCK):
                rank[x] += own[column * RANK_LANES + x]
        for column in range(size):
            if column:
                for x in range(RANK_BLOCK):
                    rank[x] += own[x - column * RANK_LANES] - own[(size - column) * RANK_LANES + x]
            for x in range(RANK_BLOCK):
                ranks[column * (RANK_LANES - 1) + first + x] = rank[x]


cdef void slide_strip(
    const pixel* corner, Py_ssize_t width, Py_ssize_t columns, Py_ssize_t size, Py_ssize_t n_rows,
    ordered_t* lines, rank_t* counts, rank_t* out,
) noexcept nogil:
    """The windows within so many `columns`, at most RANK_LANES."""
    cdef const ordered_t* rows[LARGEST_WINDOW + 1]  # the one that was lost, then the windows'
    cdef ordered_t* line
    cdef Py_ssize_t area = size * size, per_row = (2 * size - 1) * RANK_LANES, y, x, i
    cdef rank_t* ranks = counts + size * per_row
    cdef rank_t* own
    memset(rows, 0, sizeof(rows))
    for y in range(1 - size, n_rows):
        line = lines + (y + size) % (size + 1) * 2 * RANK_LANES
        for x in range(columns):
            if ordered_t is int8_t or ordered_t is int16_t:
                line[x] = <ordered_t>(<int32_t>corner[x] - (128 if ordered_t is int8_t else 32768))
            else:
                line[x] = corner[x]
        corner += width
        for i in range(size):
            rows[i] = rows[i + 1]
        rows[size] = line
        if y < 0:
            continue
        for i in range(size):
            own = counts + (y + i) % size * per_row
            if y == 0 or i == size - 1:
                count_afresh(&rows[1], rows[1 + i], size, columns, own)
            else:
                move_down(line, rows[0], rows[1 + i], size, columns, own)
            move_across(own, size, columns, ranks + i * size * RANK_LANES)
        scatter_ranks(ranks, area, columns - size + 1, out + y * (width - size + 1) * area)


def slide_ranks(
    const pixel[:, :, ::1] images, Py_ssize_t size, rank_t[:, :, :, ::1] out, Py_ssize_t start,
    Py_ssize_t stop,
):
    """Ranks the rows of windows from `start` to `stop`, counted through the whole stack."""
    cdef Py_ssize_t width = images.shape[2], rows = out.shape[1], i, top, n_rows, left, columns
    # The strips of a band write to the same memory while it is still in the cache.
    cdef Py_ssize_t band = max(2**21 // out.strides[1], 6 * size)
    cdef Scratch lines = Scratch((2 * size + 3) * RANK_LANES * sizeof(pixel))
    cdef Scratch scratch = Scratch(3 * size * size * RANK_LANES * sizeof(rank_t))
    cdef pixel* line = <pixel*>lines.data + RANK_LANES
    cdef rank_t* counts = <rank_t*>scratch.data
    cdef const pixel* corner
    cdef rank_t* target
    with nogil:
        while start < stop:
            i, top = start // rows, start % rows
            n_rows = min(band, rows - top, stop - start)
            start += n_rows
            for left from 0 <= left < out.shape[2] by RANK_LANES - size + 1:
                corner, target = &images[i, top, left], &out[i, top, left, 0]
                columns = min(RANK_LANES, width - left)
                if pixel is uint8_t:
                    slide_strip(corner, width, columns, size, n_rows, <int8_t*>line, counts, target)
                elif pixel is uint16_t:
                    slide_strip(
                        corner, width, columns, size, n_rows, <int16_t*>line, counts, target
                    )
                else:
                    slide_strip(corner, width, columns, size, n_rows, line, counts, target)
