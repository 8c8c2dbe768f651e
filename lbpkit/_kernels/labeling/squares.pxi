# Weighted sums of 2×2 squares of 16-bit pixels, for a vector of squares. The product adds adjacent
# lanes, so the even and the odd squares go separately. All four pixels are read, whatever their
# weights, which sum to less than 2¹⁵.

cdef struct SquareSums:
    Vector even, odd


cdef inline SquareSums scaled(Vector pixels, const uint32_t* scales) noexcept nogil:
    """`scales` has the scale in the low half of a word, and then in the high half."""
    cdef SquareSums sums
    sums.even = word_products(pixels, splat32(scales[0]))
    sums.odd = word_products(pixels, splat32(scales[1]))
    return sums


cdef inline Vector row_sums(const int16_t* row, Py_ssize_t across, uint32_t pair) noexcept nogil:
    cdef Vector pixels = load(row)
    if across != 1:
        pixels = alternate16(pixels, load(row + across - 1))
    return word_products(pixels, splat32(pair))


cdef inline SquareSums weighed(
    const int16_t* top, Py_ssize_t down, Py_ssize_t across, const uint32_t* weights
) noexcept nogil:
    """A square's second row lies `down` from its first, and its second column `across`."""
    cdef SquareSums sums
    sums.even = add32(row_sums(top, across, weights[0]), row_sums(top + down, across, weights[1]))
    top += 1
    sums.odd = add32(row_sums(top, across, weights[0]), row_sums(top + down, across, weights[1]))
    return sums


cdef inline Vector are_below(SquareSums sums, SquareSums levels) noexcept nogil:
    return alternate16(greater32(levels.even, sums.even), greater32(levels.odd, sums.odd))


cdef inline Vector excesses(SquareSums sums, SquareSums levels) noexcept nogil:
    """Clipped to 16 bits."""
    return look_up8(
        narrow32(sub32(sums.even, levels.even), sub32(sums.odd, levels.odd)),
        load_block(<const char*>b"\0\1\10\11\2\3\12\13\4\5\14\15\6\7\16\17"),  # in turn
    )


cdef inline SquareSums sizes_of(SquareSums sums, SquareSums levels) noexcept nogil:
    sums.even, sums.odd = abs32(sub32(sums.even, levels.even)), abs32(sub32(sums.odd, levels.odd))
    return sums


cdef inline Vector are_near(SquareSums sums, SquareSums levels, uint32_t limit) noexcept nogil:
    cdef SquareSums limits
    limits.even = limits.odd = splat32(limit)
    return are_below(sizes_of(sums, levels), limits)


cdef inline Vector apart16(Vector a, Vector b) noexcept nogil:
    """Unsigned."""
    return sub16(max16(a, b), min16(a, b))


cdef inline Vector with_bit(Vector codes, Vector holds, uint32_t bit) noexcept nogil:
    """`bit` is repeated in each lane of its 32 bits."""
    return bits_or(codes, bits_and(holds, splat32(bit)))
