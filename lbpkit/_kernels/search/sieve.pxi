# The exact search over byte vectors, for any distance that is a sum over bins.
#
# Byte values fall into 16 cells. One table look-up then bounds a bin's cost from below for a whole
# register of vectors, and only those whose bound does not exceed the best so far are measured.

cdef enum:
    CELLS = 16
    BINS_PER_CHECK = 8

cdef struct Step:
    uint32_t cells  # where the bin's cells start in the block
    uint32_t table  # where the bounds for the probe's value start in a scale's tables

cdef struct BoundTable:
    const uint8_t* tables
    uint8_t limit


cdef inline BoundTable choose_table(
    double best, const double[::1] units, const uint8_t[:, :, ::1] tables
) noexcept nogil:
    """The finest scale on which the best distance so far still fits a byte."""
    cdef BoundTable table
    cdef int exponent
    frexp(min(best / (250 * units[0]), 1e30) ** 2, &exponent)  # units grow by √2
    cdef Py_ssize_t scale = min(max(exponent, 0), units.shape[0] - 1)
    table.tables = &tables[scale, 0, 0]
    table.limit = <uint8_t>min(best / units[scale] + 1e-6, 255)
    return table


cdef inline void plan_steps(
    const uint8_t* probe, const int32_t* bin_order, Py_ssize_t bins, Py_ssize_t n_steps, Step* steps
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_steps):
        steps[i].cells = bin_order[i] * BYTE_LANES if i < bins else 0
        steps[i].table = CELLS * (probe[bin_order[i]] if i < bins else 256)


cdef inline bint sift(
    const Step* steps, Py_ssize_t n_steps, BoundTable table, const uint8_t* cells, uint8_t* bounds
) noexcept nogil:
    cdef ByteSums sums
    cdef Py_ssize_t first, i
    clear_sums(&sums)
    for first from 0 <= first < n_steps by BINS_PER_CHECK:
        for i in range(BINS_PER_CHECK):
            add_looked_up(&sums, table.tables + steps[i].table, cells + steps[i].cells)
        if not any_at_most(&sums, table.limit):
            return False
        steps += BINS_PER_CHECK
    store_sums(bounds, &sums)
    return True


cdef inline Py_ssize_t list_survivors(
    const uint8_t* bounds, uint8_t limit, uint8_t* survivors
) noexcept nogil:
    cdef uint8_t alive[BYTE_LANES]
    cdef uint64_t eight
    cdef uint32_t pending = 0
    cdef Py_ssize_t x, first, count = 0
    for x in range(BYTE_LANES):
        alive[x] = bounds[x] <= limit
    # Few survive, so most lanes are passed over eight at a time.
    for x in range(BYTE_LANES // 8):
        memcpy(&eight, alive + 8 * x, 8)
        pending |= <uint32_t>(eight != 0) << x
    while pending:
        first = 8 * lowest_bit(pending)
        pending &= pending - 1
        for x in range(first, first + 8):
            survivors[count] = <uint8_t>x
            count += alive[x]
    return count


cdef inline double byte_distance(
    const uint8_t* probe, const uint8_t* lane, Py_ssize_t bins, const double* costs
) noexcept nogil:
    """Squared differences are summed as integers; χ² terms come from a table."""
    cdef int64_t squares = 0
    cdef double total = 0
    cdef Py_ssize_t i
    if costs == NULL:
        for i in range(bins):
            squares += (probe[i] - lane[i * BYTE_LANES]) * (probe[i] - lane[i * BYTE_LANES])
        return <double>squares
    for i in range(bins):
        total += costs[256 * probe[i] + lane[i * BYTE_LANES]]
    return total


cdef inline void assign_cells(
    const uint8_t* values, Py_ssize_t bins, const uint8_t[::1] edges, uint8_t* cells
) noexcept nogil:
    cdef uint8_t cell[BYTE_LANES]
    cdef uint8_t value[BYTE_LANES]
    cdef uint8_t highest
    cdef Py_ssize_t i, edge, x
    for i in range(bins):
        for x in range(BYTE_LANES):
            cell[x] = 15
            value[x] = values[i * BYTE_LANES + x]
        for edge in range(edges.shape[0]):
            highest = edges[edge]
            for x in range(BYTE_LANES):
                cell[x] += <uint8_t>255 if value[x] <= highest else <uint8_t>0
        for x in range(BYTE_LANES):
            cells[i * BYTE_LANES + x] = cell[x]


def search_bytes(
    const uint8_t[:, ::1] probes, const int32_t[:, ::1] bin_orders, probe_positions,
    const uint8_t[:, :, ::1] blocks, positions, const int64_t[:, ::1] indices, int64_t first_index,
    metric, const double[:, ::1] costs, const uint8_t[::1] edges, const double[::1] units,
    const uint8_t[:, :, ::1] tables, double radius, double[:, ::1] best, int64_t[:, ::1] nearest,
):
    """Lowers best[probe, 0], and names the vector in nearest[probe, 0].

    tables[scale, value, cell] is the least cost between the value and the cell, rounded down to
    the scale's unit. Row 256 is zero. Each probe takes its bins in its own order, the most
    telling first, so that a block is given up early.
    """
    cdef Py_ssize_t n_probes = probes.shape[0], bins = probes.shape[1]
    cdef Py_ssize_t n_steps = rounded_up(bins, BINS_PER_CHECK)
    cdef Vicinity vicinity = Vicinity(n_probes, probe_positions, positions, radius)
    cdef Scratch scratch = Scratch(
        bins * BYTE_LANES + n_probes * (sizeof(BoundTable) + n_steps * sizeof(Step)), False
    )
    cdef uint8_t* cells = <uint8_t*>scratch.data
    cdef BoundTable* chosen = <BoundTable*>(cells + bins * BYTE_LANES)
    cdef Step* steps = <Step*>(chosen + n_probes)
    cdef Step* step
    cdef const double* chi2_costs = &costs[0, 0] if METRICS[metric] == CHI2 else NULL
    cdef uint8_t bounds[BYTE_LANES]
    cdef uint8_t survivors[BYTE_LANES]
    cdef double distance
    cdef int64_t index
    cdef Py_ssize_t block, probe, i, lane, survivor
    with nogil:
        memset(chosen, 0, n_probes * sizeof(BoundTable))
        for block in range(blocks.shape[0]):
            vicinity.visit(block)
            if vicinity.count:
                assign_cells(&blocks[block, 0, 0], bins, edges, cells)
            for i in range(vicinity.count):
                probe = vicinity.probes[i]
                step = steps + vicinity.probes[min(i + 2, vicinity.count - 1)] * n_steps
                for lane in range(3):
                    prefetch(step + min(8 * lane, n_steps - 1))
                step = steps + probe * n_steps
                if chosen[probe].tables == NULL:
                    chosen[probe] = choose_table(best[probe, 0], units, tables)
                    plan_steps(&probes[probe, 0], &bin_orders[probe, 0], bins, n_steps, step)
                if not sift(step, n_steps, chosen[probe], cells, bounds):
                    continue
                for survivor in range(list_survivors(bounds, chosen[probe].limit, survivors)):
                    lane = survivors[survivor]
                    index = first_index + indices[block, lane]
                    if not is_nearer(0, index, best[probe, 0], nearest[probe, 0]):
                        continue
                    if vicinity.limited and not vicinity.reaches(probe, block, lane):
                        continue
                    distance = byte_distance(
                        &probes[probe, 0], &blocks[block, 0, lane], bins, chi2_costs
                    )
                    if is_nearer(distance, index, best[probe, 0], nearest[probe, 0]):
                        best[probe, 0], nearest[probe, 0] = distance, index
                        chosen[probe] = choose_table(distance, units, tables)
