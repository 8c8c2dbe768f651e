# The search over float vectors: each probe's least distance to each group of the gallery.

cdef enum:
    SLAB = 256


cdef inline real term(int metric, real a, real b) noexcept nogil:
    cdef real difference = a - b, total = a + b
    if metric == SQUARED:
        return difference * difference
    if metric == INTERSECTION:
        return difference if difference > 0 else <real>0
    return difference * (difference / (total if total > 0 else <real>1))


cdef inline void sum_terms(
    int metric, const real* probe, const real* block, Py_ssize_t bins, double* distances
) noexcept nogil:
    cdef real partial[LANES]
    cdef Py_ssize_t first, i, x
    for x in range(LANES):
        distances[x] = 0
    for first from 0 <= first < bins by SHORT_SUM:
        for x in range(LANES):
            partial[x] = 0
        for i in range(first, min(first + SHORT_SUM, bins)):
            for x in range(LANES):
                partial[x] += term(metric, probe[i], block[i * LANES + x])
        for x in range(LANES):
            distances[x] += partial[x]


cdef void direct_distances(
    int metric, const real* probe, const real* block, Py_ssize_t bins, double* distances
) noexcept nogil:
    cdef Py_ssize_t i, x
    # A constant metric in each call leaves the inlined loops without a branch.
    if metric == CHI2:
        sum_terms(CHI2, probe, block, bins, distances)
    elif metric == SQUARED:
        sum_terms(SQUARED, probe, block, bins, distances)
    else:
        sum_terms(INTERSECTION, probe, block, bins, distances)
    if real is float:
        for x in range(LANES):
            if not 1e-25 < distances[x] < INFINITY:  # float32 may have left its range
                distances[x] = 0
                for i in range(bins):
                    distances[x] += term[double](metric, probe[i], block[i * LANES + x])


cdef void sum_slab(
    int metric, Occupied* occupied, const real* values, const real* squares, const int32_t* rows,
    const real* block, Py_ssize_t stop, bint cold,
) noexcept nogil:
    if metric == CHI2:
        sum_occupied(CHI2, occupied, values, squares, rows, block, stop, cold)
    elif metric == SQUARED:
        sum_occupied(SQUARED, occupied, values, squares, rows, block, stop, cold)
    else:
        sum_occupied(INTERSECTION, occupied, values, squares, rows, block, stop, cold)


def search_reals(
    const real[:, ::1] probes, probe_positions, const real[:, :, ::1] blocks,
    const double[:, ::1] totals, positions, const int64_t[:, ::1] indices, int64_t first_index,
    const int64_t[:] groups, metric_name, double radius, double[:, ::1] best,
    int64_t[:, ::1] nearest, const uint32_t[:, :, ::1] reciprocals,
):
    """Lowers best[probe, group], and names the vector in `nearest` unless that is None.

    `reciprocals` may screen the blocks, if the metric is χ² and there is one group and no radius.
    """
    cdef Py_ssize_t n_probes = probes.shape[0], bins = probes.shape[1], room = bins + 4
    cdef int metric = METRICS[metric_name]
    cdef Vicinity vicinity = Vicinity(n_probes, probe_positions, positions, radius)
    cdef Scratch scratch = Scratch(
        n_probes * (sizeof(Occupied) + room * (4 + 2 * sizeof(real))), False
    )
    cdef Occupied* lists = <Occupied*>scratch.data
    cdef Occupied* occupied
    cdef Occupied* ahead
    cdef real* values = <real*>(lists + n_probes)
    cdef real* squares = values + n_probes * room
    cdef int32_t* rows = <int32_t*>(squares + n_probes * room)
    cdef double* distances
    cdef double direct[LANES]
    cdef int64_t lane_groups[LANES]
    cdef double* best_row
    cdef bint named = nearest is not None
    cdef int64_t index
    cdef Py_ssize_t n_blocks = blocks.shape[0], turn, block, probe, slab, stop, i, x, at = 0
    cdef bint screening = reciprocals is not None
    cdef Scratch screen = Scratch(screening * n_probes * (8 * (n_blocks + 1) + 4 * room), False)
    cdef const double* limits
    cdef double* least = <double*>screen.data
    cdef double* bounds = least + screening * n_probes
    cdef float* inverses = <float*>(bounds + screening * n_probes * n_blocks)
    with nogil:
        for probe in range(n_probes):
            occupied = &lists[probe]
            occupied.start = at
            list_occupied(
                metric, &probes[probe, 0], bins, occupied, values + at, squares + at, rows + at
            )
            at += max(occupied.count, 0)

        if screening:
            for i in range(at):
                inverses[i] = <float>(<real>1 / values[i]) if squares[i] > 0 else <float>1e30
            bound_blocks(lists, n_probes, inverses, rows, reciprocals, totals, bounds, least)

        # After screening, each probe first takes its likeliest block, and then any that are left.
        for turn in range(n_blocks * (1 + screening)):
            block = turn % n_blocks
            if screening:
                limits = least if turn < n_blocks else &best[0, 0]
                vicinity.count = shortlist(
                    bounds + block * n_probes, limits, &best[0, 0], n_probes, vicinity.probes
                )
            else:
                vicinity.visit(block)
            for x in range(LANES):
                lane_groups[x] = groups[first_index + indices[block, x]]
            # A long block is taken in slabs, each of which stays in the cache for all probes.
            slab = SLAB if vicinity.count > 4 else bins
            for stop from slab <= stop < bins + slab by slab:
                for i in range(vicinity.count):
                    occupied = &lists[vicinity.probes[i]]
                    if stop == slab:
                        start_sums(occupied)
                    # The lists of many probes do not fit the cache, and each run is short.
                    ahead = &lists[vicinity.probes[min(i + 1, vicinity.count - 1)]]
                    at = ahead.start + (ahead.done if stop > slab else 0)
                    for x from at <= x < at + (SLAB // 4 if bins > slab else 0) by 16:
                        prefetch(values + x)
                        prefetch(squares + x)
                        prefetch(rows + x)
                    at = occupied.start
                    sum_slab(
                        metric, occupied, values + at, squares + at, rows + at,
                        &blocks[block, 0, 0], stop, i < 8,
                    )

            for i in range(vicinity.count):
                probe = vicinity.probes[i]
                distances = lists[probe].sums
                if lists[probe].count < 0:
                    direct_distances(
                        metric, &probes[probe, 0], &blocks[block, 0, 0], bins, distances
                    )
                else:
                    if finish_shortcut(metric, &totals[block, 0], lists[probe].total, distances):
                        direct_distances(
                            metric, &probes[probe, 0], &blocks[block, 0, 0], bins, direct
                        )
                        for x in range(LANES):
                            distances[x] = direct[x] if distances[x] < 0 else distances[x]
                if vicinity.limited:
                    vicinity.exclude_far(probe, block, distances)

                best_row = &best[probe, 0]
                if not named:
                    for x in range(LANES):
                        best_row[lane_groups[x]] = min(best_row[lane_groups[x]], distances[x])
                    continue
                for x in range(LANES):
                    at = lane_groups[x]
                    index = first_index + indices[block, x]
                    if is_nearer(distances[x], index, best_row[at], nearest[probe, at]):
                        best_row[at], nearest[probe, at] = distances[x], index
