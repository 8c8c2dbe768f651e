# Vectors of integers, as wide as the CPU's. A name ends in the width of its lanes. Bytes are
# unsigned and wider lanes signed, unless a comment says otherwise. A comparison gives all ones
# where it holds. Only packing moves a value out of its *block* of 16 bytes.

cdef extern from "vectors.h" nogil:
    enum:
        VECTOR_BYTES
        VECTOR_WORDS
        VECTOR_FLOATS

    ctypedef struct Vector:
        pass

    Vector load(const void* at)
    Vector load_block(const void* at)  # the same 16 bytes into every block
    void store(void* at, Vector a)
    Vector splat8(uint8_t value)
    Vector splat16(uint16_t value)
    Vector splat32(uint32_t value)
    Vector bits_and(Vector a, Vector b)
    Vector bits_or(Vector a, Vector b)
    Vector bits_xor(Vector a, Vector b)
    Vector bits_without(Vector a, Vector b)

    Vector add8(Vector a, Vector b)
    Vector sub8(Vector a, Vector b)
    Vector add8_capped(Vector a, Vector b)  # stops at 255
    Vector sub8_capped(Vector a, Vector b)  # stops at 0
    Vector min8(Vector a, Vector b)
    Vector average8(Vector a, Vector b)  # rounds up
    Vector equal8(Vector a, Vector b)
    Vector at_least8(Vector a, Vector b)
    bint any_equal8(Vector a, Vector b)
    Vector look_up8(Vector table, Vector indices)  # which are below 16
    Vector alternate8(Vector a, Vector b)  # the even lanes of a and the odd lanes of b
    Vector interleave_low8(Vector a, Vector b)  # from the first half of each block, in turn
    Vector interleave_high8(Vector a, Vector b)
    # Bytes times signed bytes, added in adjacent pairs. The sums must fit 16 bits.
    Vector byte_products(Vector a, Vector b)

    Vector add16(Vector a, Vector b)
    Vector sub16(Vector a, Vector b)
    Vector min16(Vector a, Vector b)
    Vector max16(Vector a, Vector b)
    Vector greater16(Vector a, Vector b)
    Vector alternate16(Vector a, Vector b)
    Vector shift_down16(Vector a, int bits)  # unsigned, by a constant
    Vector high_products(Vector a, Vector b)  # a·b / 2¹⁶, rounded down
    Vector word_products(Vector a, Vector b)  # added in adjacent pairs, in 32 bits
    Vector pack16(Vector a, Vector b)  # all of a and then all of b, clipped to half the width

    Vector add32(Vector a, Vector b)
    Vector sub32(Vector a, Vector b)
    Vector abs32(Vector a)
    Vector greater32(Vector a, Vector b)
    Vector shift_down32(Vector a, int bits)
    Vector shift_up32(Vector a, int bits)
    Vector pack32(Vector a, Vector b)
    Vector narrow32(Vector a, Vector b)  # quicker than that: it packs block by block

    Vector to_floats(Vector a)  # from 32-bit lanes
    Vector truncate_floats(Vector a)  # to 32-bit lanes, which they must fit
    Vector add_floats(Vector a, Vector b)
    Vector sub_floats(Vector a, Vector b)
    Vector multiply_floats(Vector a, Vector b)
    Vector doubles_at_most(Vector a, Vector b)
    Vector rough_reciprocals(Vector a)  # within 1.5·2⁻¹² of their size, and not alike on all CPUs


cdef inline Vector splat_float(float value) noexcept nogil:
    return splat32(float_bits(value))


cdef inline Vector low_nibbles(Vector a) noexcept nogil:
    return bits_and(a, splat8(15))


cdef inline Vector high_nibbles(Vector a) noexcept nogil:
    return low_nibbles(shift_down16(a, 4))


cdef inline Vector even_bytes(Vector a) noexcept nogil:
    """As 16-bit lanes. Unlike widening half a vector, that needs no shuffle."""
    return bits_and(a, splat16(255))


cdef inline Vector odd_bytes(Vector a) noexcept nogil:
    return shift_down16(a, 8)


cdef inline Vector with_next(Vector codes, Vector holds) noexcept nogil:
    """Moves the bits of each byte down, and makes a comparison the highest. Eight times at most."""
    return average8(codes, holds)


cdef inline Vector packed_bytes(const Vector* four) noexcept nogil:
    """From 32-bit lanes, clipped to signed bytes."""
    return pack16(pack32(four[0], four[1]), pack32(four[2], four[3]))
