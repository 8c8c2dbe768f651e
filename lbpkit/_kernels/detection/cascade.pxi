# A boosted cascade on planes of 4-bit codes. Each feature looks one code up in a table of
# penalties, and a window is rejected once their sum passes its stage's limit.

cdef enum:
    MOST_PENALTY = 31
    # So many penalties add up within a byte.
    GROUP_SIZE = 8
    STAGE_SIZE = 32
    # Above every limit, with room for one more stage's penalties.
    REJECTED = 0x4000


cdef void scan_windows(
    const uint8_t* planes, const int64_t* offsets, const uint8_t* tables, const int16_t* limits,
    Py_ssize_t n_stages, int16_t* penalties,
) noexcept nogil:
    """Sum up BYTE_LANES windows. Window i reads planes[i + offsets]."""
    cdef ByteSums sums
    cdef uint8_t group_sums[BYTE_LANES]
    cdef int16_t totals[BYTE_LANES]
    cdef int16_t least, limit
    cdef Py_ssize_t stage, group, at, x
    for x in range(BYTE_LANES):
        totals[x] = 0
    for stage in range(n_stages):
        for group from stage * STAGE_SIZE <= group < (stage + 1) * STAGE_SIZE by GROUP_SIZE:
            clear_sums(&sums)
            for at in range(GROUP_SIZE):
                add_looked_up(&sums, tables + 16 * (group + at), planes + offsets[group + at])
            store_sums(group_sums, &sums)
            for x in range(BYTE_LANES):
                totals[x] += group_sums[x]
        least, limit = REJECTED, limits[stage]
        for x in range(BYTE_LANES):
            totals[x] = totals[x] if totals[x] <= limit else <int16_t>REJECTED
            least = min(least, totals[x])
        if least == REJECTED:
            break
    memcpy(penalties, totals, sizeof(totals))


def find_windows(
    const uint8_t[::1] planes, const int64_t[::1] offsets, const uint8_t[:, ::1] tables,
    const int16_t[::1] limits, const uint8_t[::1] owners, Py_ssize_t pitch, bint only_best,
    int32_t[:, ::1] found,
):
    """List each window that has an owner and passes, with its penalty, and count them.

    There are whole blocks of BYTE_LANES. With `only_best`, each also beats its four neighbors.
    """
    cdef Py_ssize_t first, at, count = 0, size = owners.shape[0]
    cdef Scratch scratch = Scratch((size + 2 * pitch) * sizeof(int16_t), False)
    cdef int16_t* sums = <int16_t*>scratch.data + pitch
    cdef int16_t* block
    cdef const uint8_t* owned
    cdef int16_t least, own
    cdef uint8_t any_owner
    with nogil:
        for at in range(pitch):
            sums[at - pitch] = sums[size + at] = REJECTED
        for first from 0 <= first < size by BYTE_LANES:
            any_owner, block, owned = 0, sums + first, &owners[first]
            for at in range(BYTE_LANES):
                any_owner |= owned[at]
            scan_windows(
                &planes[first], &offsets[0], &tables[0, 0], &limits[0],
                limits.shape[0] if any_owner else 0, block,
            )
            for at in range(BYTE_LANES):
                block[at] = max(block[at], <int16_t>(0 if owned[at] else REJECTED))
        for first from 0 <= first < size by BYTE_LANES:
            least, block = REJECTED, sums + first
            for at in range(BYTE_LANES):
                least = min(least, block[at])
            for at in range(first, first + BYTE_LANES if least < REJECTED else first):
                own = sums[at]
                if own < REJECTED and not (only_best and (
                    own >= min(sums[at - 1], sums[at - pitch])
                    or own > min(sums[at + 1], sums[at + pitch])
                )):
                    found[count, 0], found[count, 1] = at, own
                    count += 1
    return count


def weigh_codes(
    const uint8_t[:, ::1] codes, const int64_t[::1] chosen, const float[::1] weights,
    float[:, ::1] out,
):
    """For each chosen row of `codes`, the total weight of the examples that have each code."""
    # Neighbors often share a code, and would wait for each other on a single total.
    cdef float totals[4][16]
    cdef const uint8_t* row
    cdef Py_ssize_t feature, first, at, count = weights.shape[0]
    with nogil:
        for feature in range(chosen.shape[0]):
            row = &codes[chosen[feature], 0]
            memset(totals, 0, sizeof(totals))
            for first from 0 <= first < count - 3 by 4:
                for at in range(4):
                    totals[at][row[first + at] & 15] += weights[first + at]
            for at in range(count - count % 4, count):
                totals[0][row[at] & 15] += weights[at]
            for at in range(16):
                out[feature, at] = totals[0][at] + totals[1][at] + totals[2][at] + totals[3][at]
