# Ranks within windows. A rank is a count of smaller pixels, and counting vectorizes across
# windows where sorting would not. sliding_ranks.pxi is quicker, but takes only a stride of 1.

ctypedef fused rank_t:
    uint8_t
    uint16_t

cdef enum:
    RANK_LANES = 128
    LARGEST_WINDOW = 64

ctypedef fused counter_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline void count_in(
    counter_t most, const pixel* values, const pixel* rivals, Py_ssize_t area, rank_t* ranks
) noexcept nogil:
    """Takes as many lanes at a time as stay in registers."""
    cdef counter_t rank[RANK_LANES]
    cdef pixel value[RANK_LANES]
    cdef Py_ssize_t first, i, j, x, lanes = max(RANK_LANES // <Py_ssize_t>sizeof(counter_t), LANES)
    for first from 0 <= first < RANK_LANES by lanes:
        for i in range(area):
            for x in range(lanes):
                value[x] = values[i * RANK_LANES + first + x]
                rank[x] = most
            for j in range(area):
                for x in range(lanes):
                    rank[x] -= rivals[j * RANK_LANES + first + x] >= value[x]
            for x in range(lanes):
                ranks[i * RANK_LANES + first + x] = <rank_t>rank[x]


cdef void count_smaller(
    const pixel* values, const pixel* rivals, Py_ssize_t area, rank_t* ranks
) noexcept nogil:
    # Counters as wide as the pixels take a comparison's result as it is.
    if pixel is double:
        count_in(<uint64_t>(area + 1), values, rivals, area, ranks)
    elif pixel is float:
        count_in(<uint32_t>(area + 1), values, rivals, area, ranks)
    elif pixel is uint16_t or rank_t is uint16_t:
        count_in(<uint16_t>(area + 1), values, rivals, area, ranks)
    else:
        count_in(<uint8_t>(area + 1), values, rivals, area, ranks)


cdef inline void retire_repeats(const pixel* values, Py_ssize_t area, pixel* rivals) noexcept nogil:
    """Copies the windows, with each repeat of a value made too large to raise any rank."""
    cdef pixel largest
    cdef pixel rival[RANK_LANES]
    cdef Py_ssize_t i, j, x
    if pixel is uint8_t or pixel is uint16_t:
        largest = <pixel>0xFFFF
    else:
        largest = INFINITY
    for i in range(area):
        for x in range(RANK_LANES):
            rival[x] = values[i * RANK_LANES + x]
        for j in range(i):
            for x in range(RANK_LANES):
                rival[x] = largest if values[j * RANK_LANES + x] == rival[x] else rival[x]
        for x in range(RANK_LANES):
            rivals[i * RANK_LANES + x] = rival[x]


cdef inline void gather_windows(
    const pixel* corner, Py_ssize_t width, Py_ssize_t size, Py_ssize_t stride, Py_ssize_t count,
    const pixel* end, pixel* values,
) noexcept nogil:
    """Lays `count` windows of one row side by side, a window to a lane."""
    cdef Py_ssize_t y, x, lane
    cdef const pixel* source
    for y in range(size):
        for x in range(size):
            source = corner + y * width + x
            if stride == 1 and end - source >= RANK_LANES:
                # The surplus lands in lanes that the next row of windows fills or nobody reads.
                memcpy(values, source, RANK_LANES * sizeof(pixel))
            else:
                for lane in range(count):
                    values[lane] = source[lane * stride]
            values += 2 * RANK_LANES


cdef inline void interleave_rows(const Vector* rows, Vector* mixed) noexcept nogil:
    """Four times over, this transposes each block of sixteen rows."""
    cdef Py_ssize_t i
    for i in range(8):
        mixed[2 * i] = interleave_low8(rows[i], rows[8 + i])
        mixed[2 * i + 1] = interleave_high8(rows[i], rows[8 + i])


cdef inline void scatter_bytes(
    const uint8_t* ranks, Py_ssize_t area, Py_ssize_t count, uint8_t* target
) noexcept nogil:
    """Sixteen ranks of each of up to a vector of windows."""
    cdef Vector rows[16]
    cdef Vector mixed[16]
    cdef uint8_t blocks[16][VECTOR_BYTES]
    cdef Py_ssize_t i, first
    for i in range(16):
        rows[i] = load(ranks + i * RANK_LANES)
    for i in range(2):
        interleave_rows(rows, mixed)
        interleave_rows(mixed, rows)
    for i in range(16):
        store(blocks[i], rows[i])
    for first from 0 <= first < count by 16:
        if count - first >= 16:
            for i in range(16):
                memcpy(target + (first + i) * area, &blocks[i][first], 16)
        else:
            for i in range(count - first):
                memcpy(target + (first + i) * area, &blocks[i][first], 16)


cdef inline void scatter_words(
    const rank_t* ranks, Py_ssize_t area, Py_ssize_t count, rank_t* target
) noexcept nogil:
    """A 64-bit word of ranks of each window."""
    cdef uint64_t words[RANK_LANES]
    cdef Py_ssize_t i, x, per_word = 8 // sizeof(rank_t)
    for x in range(RANK_LANES):
        for i in range(per_word):
            (<rank_t*>words)[x * per_word + i] = ranks[i * RANK_LANES + x]
    for x in range(count):
        memcpy(target + x * area, words + x, 8)


cdef void scatter_ranks(
    const rank_t* ranks, Py_ssize_t area, Py_ssize_t count, rank_t* target
) noexcept nogil:
    """Transposes lanes into rows, in as large pieces as fit. A last piece may overlap."""
    cdef Py_ssize_t i, x, at, done = 0, per_word = 8 // sizeof(rank_t)
    if rank_t is uint8_t:
        done = area if area % 16 > 2 and area > 16 else area & ~15
        for x from 0 <= x < count by VECTOR_BYTES:
            for i from 0 <= i < done by 16:
                at = min(i, area - 16)
                scatter_bytes(
                    ranks + at * RANK_LANES + x, area, min(count - x, VECTOR_BYTES),
                    target + x * area + at,
                )
    while area - done > 2 and area >= per_word:
        at = min(done, area - per_word)
        scatter_words(ranks + at * RANK_LANES, area, count, target + at)
        done = at + per_word
    for i in range(done, area):
        for x in range(count):
            target[x * area + i] = ranks[i * RANK_LANES + x]


def rank_windows(
    const pixel[:, :, ::1] images, Py_ssize_t size, Py_ssize_t stride, bint dense,
    rank_t[:, :, :, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Ranks the windows from `start` to `stop`, counted through the whole stack."""
    cdef Py_ssize_t area = size * size, rows = out.shape[1], columns = out.shape[2]
    cdef Scratch scratch = Scratch(area * RANK_LANES * (4 * sizeof(pixel) + sizeof(rank_t)))
    cdef pixel* gathered = <pixel*>scratch.data
    cdef pixel* values = gathered + 2 * area * RANK_LANES
    cdef pixel* rivals = values + area * RANK_LANES if dense else values
    cdef rank_t* ranks = <rank_t*>(values + 2 * area * RANK_LANES)
    cdef const pixel* end = &images[0, 0, 0] + images.shape[0] * images.shape[1] * images.shape[2]
    cdef Py_ssize_t first, count, lane, run, row, column, i
    with nogil:
        for first from start <= first < stop by RANK_LANES:
            count = min(RANK_LANES, stop - first)
            lane = 0
            while lane < count:
                row, column = (first + lane) // columns, (first + lane) % columns
                run = min(count - lane, columns - column)
                gather_windows(
                    &images[row // rows, row % rows * stride, column * stride], images.shape[2],
                    size, stride, run, end, gathered + lane,
                )
                lane += run
            for i in range(area):
                memcpy(
                    values + i * RANK_LANES, gathered + 2 * i * RANK_LANES,
                    RANK_LANES * sizeof(pixel),
                )
            if dense:
                retire_repeats(values, area, rivals)
            count_smaller(values, rivals, area, ranks)
            scatter_ranks(ranks, area, count, &out[0, 0, 0, 0] + first * area)
