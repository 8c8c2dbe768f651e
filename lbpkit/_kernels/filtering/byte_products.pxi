# Dot products with rows of signed bytes, which take a quarter of the memory traffic of floats.

cdef enum:
    LARGEST_WORD = 8191
    TERMS_AT_ONCE = 2048  # so many products of a byte and such a word fit 32 bits


cdef float to_words(const float* vector, Py_ssize_t length, int16_t* words) noexcept nogil:
    """Returns the size of one step. The vector is finite."""
    cdef int32_t bits = 0
    cdef float largest, factor
    cdef Py_ssize_t x
    for x in range(length):
        bits = max(bits, float_bits(vector[x]) & 0x7FFFFFFF)
    memcpy(&largest, &bits, 4)
    largest = max(largest, <float>1e-30)
    factor = LARGEST_WORD / largest
    for x in range(length):
        words[x] = <int16_t><int32_t>(vector[x] * factor + copysignf(0.5, vector[x]))
    return largest / LARGEST_WORD


cdef inline void add_byte_products(
    const int8_t** rows, const int16_t** vectors, Py_ssize_t n_vectors, Py_ssize_t start,
    Py_ssize_t stop, int64_t* totals,
) noexcept nogil:
    cdef int32_t sums[3][4]
    cdef Py_ssize_t x, i, k
    memset(sums, 0, sizeof(sums))
    for x in range(start, stop):
        for k in range(n_vectors):
            for i in range(4):
                sums[k][i] += <int16_t>rows[i][x] * vectors[k][x]
    for k in range(n_vectors):
        for i in range(4):
            totals[4 * k + i] += sums[k][i]


def dot_bytes(const float[:, ::1] vectors, const int8_t[:, ::1] rows, float[:, ::1] out):
    """out = vectors @ rows.T, with each vector rounded to 14 bits. The sums are then exact."""
    cdef Py_ssize_t length = rows.shape[1], n_rows = rows.shape[0], first, count, row, start, i, k
    cdef Py_ssize_t pitch = rounded_up(length, LANES), stop
    cdef Scratch scratch = Scratch(3 * pitch * sizeof(int16_t))
    cdef const int16_t* words[3]
    cdef const int8_t* sources[4]
    cdef float steps[3]
    cdef int64_t totals[12]
    with nogil:
        for k in range(3):
            words[k] = <int16_t*>scratch.data + k * pitch
        for first from 0 <= first < vectors.shape[0] by 3:
            count = min(vectors.shape[0] - first, 3)
            for k in range(count):
                steps[k] = to_words(&vectors[first + k, 0], length, <int16_t*>words[k])
            for row from 0 <= row < n_rows by 4:
                for i in range(4):
                    sources[i] = &rows[min(row + i, n_rows - 1), 0]
                memset(totals, 0, sizeof(totals))
                for start from 0 <= start < length by TERMS_AT_ONCE:
                    stop = min(start + TERMS_AT_ONCE, length)
                    if count == 1:  # a constant count lets the sums stay in registers
                        add_byte_products(sources, words, 1, start, stop, totals)
                    else:
                        add_byte_products(sources, words, 3, start, stop, totals)
                for k in range(count):
                    for i in range(min(n_rows - row, 4)):
                        out[first + k, row + i] = totals[4 * k + i] * steps[k]
