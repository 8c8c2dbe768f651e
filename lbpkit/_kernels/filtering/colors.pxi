# From RGB to gray, YCbCr or HSV. Integers fill their own range, and floats run from 0 to 1.

cdef enum:
    GRAY
    YCBCR
    HSV

SPACES = {"gray": GRAY, "ycbcr": YCBCR, "hsv": HSV}


cdef inline int32_t rounded_level(float value, int32_t full) noexcept nogil:
    # Adding 1.5·2²³ rounds to the nearest even, and leaves the integer in the low bits.
    return min(max(float_bits(value + <float>12582912) - 0x4B400000, 0), full)


cdef inline uint32_t rounded_byte(float value) noexcept nogil:
    """Of a value that is not negative. The two bytes above it are zero, but not the highest."""
    return min(float_bits(value + <float>8388608), 0x4B0000FF)


cdef inline void convert_color(
    real red, real green, real blue, int space, real full, real* out
) noexcept nogil:
    cdef real value, span, hue, middle = (full + 1) / 2 if full > 1 else 0
    if space == HSV:
        value = max(max(red, green), blue)
        span = value - min(min(red, green), blue)
        hue = blue - red + (span + span) if value == green else red - green + <real>4 * span
        hue = green - blue if value == red else hue
        hue /= <real>6 * span if span != 0 else <real>1
        out[0] = (hue + <real>1 if hue < 0 else hue) * full
        out[1], out[2] = span / (value if value != 0 else <real>1) * full, value
    else:
        # ITU-R BT.601, as in Pillow and JPEG. Measured from green, a gray pixel keeps its value.
        out[0] = green + <real>0.299 * (red - green) + <real>0.114 * (blue - green)
        out[1] = (blue - out[0]) / <real>(2 - 2 * 0.114) + middle
        out[2] = (red - out[0]) / <real>(2 - 2 * 0.299) + middle


cdef inline void convert_bytes(
    const uint8_t* block, Py_ssize_t channels, bint bgr, int space, uint8_t* out
) noexcept nogil:
    cdef uint32_t words[WORD_LANES]
    cdef uint8_t grays[WORD_LANES]
    cdef float made[3]
    cdef int32_t red, green, blue, to_red = 16 if bgr else 0, to_blue = 16 - to_red
    cdef Py_ssize_t x
    if channels == 3:
        spread_triples(block, words)
    else:
        for x in range(WORD_LANES):
            words[x] = block[4 * x] | block[4 * x + 1] << 8 | block[4 * x + 2] << 16
    for x in range(WORD_LANES):
        red, green, blue = words[x] >> to_red & 255, words[x] >> 8 & 255, words[x] >> to_blue & 255
        if space == GRAY:  # Pillow's sum, and so the very gray that reading a file gives
            grays[x] = <uint8_t>((19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16)
        else:
            convert_color[float](<float>red, <float>green, <float>blue, space, 255, made)
            words[x] = (
                rounded_byte(made[0]) | rounded_byte(made[1]) << 8 | rounded_byte(made[2]) << 16
            )
    if space == GRAY:
        for x in range(WORD_LANES):
            out[x] = grays[x]
    else:
        pack_triples(words, out)


cdef inline void convert_block(
    const pixel* block, Py_ssize_t channels, bint bgr, int space, pixel* out
) noexcept nogil:
    cdef pixel given[3][WORD_LANES]
    cdef pixel first, last
    cdef float rough[3]
    cdef double fine[3]
    cdef Py_ssize_t x, at, width = 1 if space == GRAY else 3
    cdef float full = 65535 if pixel is uint16_t else 1
    if pixel is uint8_t:
        convert_bytes(block, channels, bgr, space, out)
    else:
        for x in range(WORD_LANES):
            first, last = block[channels * x], block[channels * x + 2]
            given[0][x], given[1][x] = last if bgr else first, block[channels * x + 1]
            given[2][x] = first if bgr else last
        for x in range(WORD_LANES):
            if pixel is double:
                convert_color[double](given[0][x], given[1][x], given[2][x], space, full, fine)
                for at in range(width):
                    out[width * x + at] = fine[at]
            else:
                convert_color[float](given[0][x], given[1][x], given[2][x], space, full, rough)
                for at in range(width):
                    if pixel is float:
                        out[width * x + at] = rough[at]
                    else:
                        out[width * x + at] = <pixel>rounded_level(rough[at], 65535)


cdef void convert_pixels(
    const pixel* source, Py_ssize_t count, Py_ssize_t channels, bint bgr, int space, pixel* out
) noexcept nogil:
    # The last pixels go through buffers, which have room for whole vectors.
    cdef pixel last_given[4 * WORD_LANES]
    cdef pixel last_made[4 * WORD_LANES]
    cdef const pixel* block
    cdef pixel* target
    cdef Py_ssize_t first, some, width = 1 if space == GRAY else 3
    memset(last_given, 0, sizeof(last_given))
    for first from 0 <= first < count by WORD_LANES:
        block, target = source + first * channels, out + first * width
        some = min(count - first, WORD_LANES) if count - first < WORD_LANES + TRIPLES_SLACK else 0
        if some:
            block = <pixel*>memcpy(last_given, block, some * channels * sizeof(pixel))
            target = last_made
        # Each space gets a loop of its own, which then vectorizes.
        if space == GRAY:
            convert_block(block, channels, bgr, GRAY, target)
        elif space == YCBCR:
            convert_block(block, channels, bgr, YCBCR, target)
        else:
            convert_block(block, channels, bgr, HSV, target)
        if some:
            memcpy(out + first * width, last_made, some * width * sizeof(pixel))


def convert_colors(pixels, bint bgr, space_name, out, Py_ssize_t start, Py_ssize_t stop):
    """Convert these rows of `pixels`, which have 3 or 4 channels, into those of `out`."""
    cdef View source = view_of(pixels, PyBUF_CONTIG_RO), target = view_of(out, PyBUF_CONTIG)
    cdef int space = SPACES[space_name]
    cdef Py_ssize_t size = source.buffer.itemsize, channels = source.buffer.shape[1]
    cdef Py_ssize_t count = stop - start
    cdef char* given = <char*>source.buffer.buf + start * channels * size
    cdef char* made = <char*>target.buffer.buf + start * (1 if space == GRAY else 3) * size
    with nogil:
        if size == 1:
            convert_pixels(<uint8_t*>given, count, channels, bgr, space, <uint8_t*>made)
        elif size == 2:
            convert_pixels(<uint16_t*>given, count, channels, bgr, space, <uint16_t*>made)
        elif size == 4:
            convert_pixels(<float*>given, count, channels, bgr, space, <float*>made)
        else:
            convert_pixels(<double*>given, count, channels, bgr, space, <double*>made)
