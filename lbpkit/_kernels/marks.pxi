# From bytes of 0 or 1 to the places of the ones, eight at a time and without a branch.

cdef int32_t PLACES_OF_BITS[256][8]
cdef uint8_t ONES_OF_BITS[256]


cdef void tabulate_bits() noexcept:
    cdef int32_t bits, place
    for bits in range(256):
        ONES_OF_BITS[bits] = 0
        for place in range(8):
            PLACES_OF_BITS[bits][ONES_OF_BITS[bits]] = place
            ONES_OF_BITS[bits] += bits >> place & 1


tabulate_bits()


cdef inline Py_ssize_t list_marks(
    const uint8_t* marks, Py_ssize_t size, int32_t first, int32_t* places
) noexcept nogil:
    """Places count from `first`. There must be room for `size` of them."""
    cdef int32_t found[8]
    cdef uint64_t eight
    cdef Py_ssize_t at, x, count = 0
    for at from 0 <= at < size - 7 by 8:
        memcpy(&eight, marks + at, 8)
        eight = eight * 0x0102040810204080ULL >> 56  # a bit from each byte
        for x in range(8):
            found[x] = PLACES_OF_BITS[eight][x] + <int32_t>(first + at)
        memcpy(places + count, found, sizeof(found))
        count += ONES_OF_BITS[eight]
    for at in range(size & ~7, size):
        places[count] = <int32_t>(first + at)
        count += marks[at]
    return count
