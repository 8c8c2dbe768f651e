# The completed LBP of 8-bit and 16-bit pixels. Its signs and magnitudes share each neighbor's sum.


cdef void set_limits(Word* word, double threshold) noexcept nogil:
    cdef Py_ssize_t group
    word.limit = <uint16_t>ceil(threshold)
    for group in range(word.doubtful_stop - &word.groups[0]):
        word.groups[group].scaled_limit = <uint32_t>ceil(threshold * word.groups[group].scales[0])


cdef void join_parts(
    const int16_t* row, int16_t level, const code_t* signs, Py_ssize_t pitch, Py_ssize_t count,
    uint32_t n_codes, label_t* labels,
) noexcept nogil:
    """The magnitudes' codes lie `pitch` after the signs'."""
    cdef label_t weight = <label_t>n_codes, bright = <label_t>(n_codes * n_codes), dark = 0
    cdef Py_ssize_t x
    for x in range(count):
        labels[x] = (
            (bright if row[x] >= level else dark) + <label_t>(signs[pitch + x] * weight) + signs[x]
        )


def completed_labels(
    images, taps, bint reflect, const float[::1] thresholds, const uint16_t[::1] levels, mapping,
    uint32_t n_codes, labels, Py_ssize_t start, Py_ssize_t stop,
):
    """The joint labels of the completed LBP, from each image's threshold and level."""
    cdef Sampler sampler = open_sampler(images, taps, reflect, 1, start, stop)
    cdef View view = view_of(labels, PyBUF_CONTIG)
    cdef Word words[MOST_POINTS >> 4]
    cdef Py_ssize_t n_words = (sampler.points + 15) // 16, n_bounds = sort_words(sampler, 0, words)
    cdef Py_ssize_t pitch = sampler.most_columns, itemsize = view.buffer.itemsize
    cdef Py_ssize_t tiles = 2 * (1 + n_bounds) * sampler.size, i, y, image, count
    cdef Scratch scratch = Scratch((2 * MOST_PLANES + 4) * pitch + tiles)
    cdef uint8_t* planes = <uint8_t*>scratch.data
    cdef uint8_t* codes = planes + 2 * MOST_PLANES * pitch  # a row of signs, then one of magnitudes
    cdef int16_t* tile = <int16_t*>(codes + 4 * pitch)
    cdef const int16_t* row
    cdef char* out
    cdef int16_t level
    cdef Target target
    init_target_at(&target, codes, 1 if n_codes <= 256 else 2, sampler.points, MAPPINGS[mapping])
    with nogil:
        while sampler.advance(tile):
            image, count = sampler.top // sampler.height, sampler.columns
            level = <int16_t>(levels[image] ^ (0x8000 if sampler.itemsize == 2 else 0))
            for i in range(n_words):
                set_limits(&words[i], min(max(thresholds[image], 0), 65535))
            for i in range(n_bounds):
                bound_errors(sampler, i, tile, tile + (1 + i) * sampler.size)
            for y in range(sampler.rows):
                row = tile + sampler.center(0, y)
                for i in range(n_words):
                    integer_signs(<WithSizes*>NULL, row, count, &words[i], planes, pitch)
                for i in range(2):
                    store_codes(planes + i * MOST_PLANES * pitch, pitch, count, &target, i * pitch)
                out = <char*>view.buffer.buf + sampler.place(0, y) * itemsize
                if itemsize == 1:
                    join_parts(row, level, codes, pitch, count, n_codes, <uint8_t*>out)
                elif itemsize == 2:
                    join_parts(row, level, codes, pitch, count, n_codes, <uint16_t*>out)
                elif n_codes <= 256:
                    join_parts(row, level, codes, pitch, count, n_codes, <uint32_t*>out)
                else:
                    join_parts(row, level, <uint16_t*>codes, pitch, count, n_codes, <uint32_t*>out)
