# Histograms of a label image over objects of any shape.
#
# The image of objects is read once, into runs of pixels that lie in one object. A hash table finds
# the objects that exist, however large their numbers. Counting then skips the background.

ctypedef fused index_t:
    uint32_t
    uint64_t

cdef struct Run:  # a row of an int64 array
    int64_t start, stop  # as indices into the flattened image
    uint64_t owner  # its object's number, until `tally_objects` makes that a place in the table

cdef struct Tally:  # likewise
    uint64_t number
    int64_t area

cdef enum:
    EDGE_BLOCK = 2048
    BIN_BLOCK = 2048
    EDGES_AT_ONCE = 4


cdef inline Py_ssize_t find_edges(
    const number_t* objects, Py_ssize_t count, uint16_t* edges
) noexcept nogil:
    """Lists the pixels, of up to EDGE_BLOCK, that differ from the next one."""
    cdef uint8_t differs[EDGE_BLOCK + LANES]
    cdef uint64_t eight
    cdef uint32_t bits
    cdef Py_ssize_t first, x, total, found = 0
    for x in range(count):
        differs[x] = objects[x] != objects[x + 1]
    for x in range(LANES):
        differs[count + x] = 0
    for first from 0 <= first < count by LANES:
        bits = 0
        for x in range(LANES // 8):
            eight = little_endian_word(differs + first + 8 * x)
            # The product gathers the lowest bits of eight bytes in its top byte.
            bits |= <uint32_t>(eight * 0x0102040810204080ULL >> 56) << 8 * x
        # Writing a few too many spares a branch that could not be predicted.
        total = found + count_ones(bits)
        while bits:
            for x in range(EDGES_AT_ONCE):
                edges[found + x] = <uint16_t>(first + lowest_bit(bits))
                bits &= bits - 1
            found += EDGES_AT_ONCE
        found = total
    return found


cdef inline uint64_t little_endian_word(const uint8_t* at) noexcept nogil:
    # Compilers make one load of this.
    return (
        <uint64_t>at[0] | <uint64_t>at[1] << 8 | <uint64_t>at[2] << 16 | <uint64_t>at[3] << 24
        | <uint64_t>at[4] << 32 | <uint64_t>at[5] << 40 | <uint64_t>at[6] << 48
        | <uint64_t>at[7] << 56
    )


def find_runs(const number_t[::1] objects, int64_t first, int64_t[:, ::1] runs):
    """Lists the runs of nonzero pixels, the first of which has the index `first`; says how many.

    `runs` has a row for each pixel.
    """
    cdef Run* run = <Run*>&runs[0, 0]
    cdef uint16_t edges[EDGE_BLOCK + EDGES_AT_ONCE]
    cdef Py_ssize_t block, i, n_edges, last = objects.shape[0] - 1
    cdef int64_t start = first
    with nogil:
        for block from 0 <= block <= last by EDGE_BLOCK:
            n_edges = find_edges(&objects[block], min(EDGE_BLOCK, last - block), edges)
            if last - block < EDGE_BLOCK:
                edges[n_edges] = <uint16_t>(last - block)
                n_edges += 1
            for i in range(n_edges):
                run.start, run.owner = start, objects[block + edges[i]]
                run.stop = start = first + block + edges[i] + 1
                run += run.owner != 0
    return run - <Run*>&runs[0, 0]


cdef inline Tally* find_tally(Tally* table, int shift, uint64_t number) noexcept nogil:
    """The object's place, or a free one, in a table of 2⁶⁴ >> `shift` places."""
    # Folding the high half in first spreads numbers that differ only there, as floats' bits do.
    cdef uint64_t at = (number ^ number >> 32) * 0x9E3779B97F4A7C15ULL >> shift
    while table[at].number != number and table[at].number != 0:
        at = (at + 1) & (~<uint64_t>0 >> shift)
    return table + at


def tally_objects(int64_t[:, ::1] runs, int64_t[:, ::1] tallies):
    """Adds up each object's area in a zeroed table, whose length is a power of two.

    If that would get over half full, it returns False and leaves the runs as they were.
    """
    cdef Run* listed = <Run*>&runs[0, 0]
    cdef Tally* table = <Tally*>&tallies[0, 0]
    cdef Tally* tally
    cdef Py_ssize_t i = 0, free = tallies.shape[0] // 2
    cdef int shift = 65 - int(tallies.shape[0]).bit_length()
    with nogil:
        while i < runs.shape[0] and free:
            tally = find_tally(table, shift, listed[i].owner)
            free -= tally.number == 0
            tally.number, listed[i].owner = listed[i].owner, tally - table
            tally.area += listed[i].stop - listed[i].start
            i += 1
        while i and not free:
            i -= 1
            listed[i].owner = table[listed[i].owner].number
    return free > 0


cdef inline void add_bins(const index_t* bins, Py_ssize_t count, uint32_t* counts) noexcept nogil:
    # Adjacent pixels often share a bin and would wait on its counter, so distant ones alternate.
    cdef Py_ssize_t i, part, quarter = count // 4
    cdef index_t at
    for i in range(quarter):
        for part in range(4):
            at = bins[part * quarter + i]
            if at != <index_t>-1:
                counts[at] += 1
    for i in range(4 * quarter, count):
        if bins[i] != <index_t>-1:
            counts[bins[i]] += 1


cdef void add_runs(
    const label_t* labels, Py_ssize_t size, int64_t first, const Run* run, const Run* last,
    const int64_t* rows, Py_ssize_t step, uint32_t n_labels, index_t* bins, uint32_t* counts,
) noexcept nogil:
    # Runs are short and of any length, so a loop over each would mispredict its end. Their bins are
    # first listed by whole vectors, which overwrite each other's excess, and then counted together.
    cdef Py_ssize_t x, start, stop, listed = 0
    cdef index_t row
    cdef label_t label
    while run < last:
        start, stop = max(run.start - first, 0), min(run.stop - first, size)
        row = <index_t>(rows[run.owner] * step)
        while start < stop:
            if start + LANES <= size:
                for x in range(LANES):
                    label = labels[start + x]
                    bins[listed + x] = (row + label) | -<index_t>(label >= n_labels)
            else:
                for x in range(stop - start):
                    label = labels[start + x]
                    bins[listed + x] = (row + label) | -<index_t>(label >= n_labels)
            listed += min(stop - start, LANES)
            start += LANES
            if listed >= BIN_BLOCK:
                add_bins(bins, listed, counts)
                listed = 0
        run += 1
    add_bins(bins, listed, counts)


def count_runs(
    const label_t[::1] labels, int64_t first, const int64_t[:, ::1] runs, const int64_t[::1] rows,
    uint32_t[:, :] counts,
):
    """Adds the labels of the pixels from index `first` on, all of whose runs are among these.

    `rows` gives the row of `counts` for each place in the table. Each row is contiguous.
    """
    cdef const Run* listed = <const Run*>&runs[0, 0]
    cdef Py_ssize_t step = counts.strides[0] // sizeof(uint32_t)
    cdef uint32_t narrow[BIN_BLOCK + LANES]
    cdef uint64_t wide[BIN_BLOCK + LANES]
    with nogil:
        if counts.shape[0] * step < 0xFFFFFFFFLL:
            add_runs(
                &labels[0], labels.shape[0], first, listed, listed + runs.shape[0], &rows[0], step,
                <uint32_t>counts.shape[1], &narrow[0], &counts[0, 0],
            )
        else:
            add_runs(
                &labels[0], labels.shape[0], first, listed, listed + runs.shape[0], &rows[0], step,
                <uint32_t>counts.shape[1], &wide[0], &counts[0, 0],
            )
