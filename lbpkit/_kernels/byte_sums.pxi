# BYTE_LANES sums of table entries, which stay in registers and stop at 255.

cdef struct ByteSums:
    Vector vectors[8]  # as many as the narrowest vectors need


cdef inline void clear_sums(ByteSums* sums) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(BYTE_LANES // VECTOR_BYTES):
        sums.vectors[v] = splat8(0)


cdef inline void add_looked_up(
    ByteSums* sums, const uint8_t* table, const uint8_t* cells
) noexcept nogil:
    """sums[lane] += table[cells[lane]]. The table has 16 entries."""
    cdef Py_ssize_t v
    for v in range(BYTE_LANES // VECTOR_BYTES):
        sums.vectors[v] = add8_capped(
            sums.vectors[v], look_up8(load_block(table), load(cells + v * VECTOR_BYTES))
        )


cdef inline bint any_at_most(const ByteSums* sums, uint8_t limit) noexcept nogil:
    cdef Vector least = sums.vectors[0]
    cdef Py_ssize_t v
    for v in range(1, BYTE_LANES // VECTOR_BYTES):
        least = min8(least, sums.vectors[v])
    return any_equal8(min8(least, splat8(limit)), least)


cdef inline void store_sums(uint8_t* target, const ByteSums* sums) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(BYTE_LANES // VECTOR_BYTES):
        store(target + v * VECTOR_BYTES, sums.vectors[v])
