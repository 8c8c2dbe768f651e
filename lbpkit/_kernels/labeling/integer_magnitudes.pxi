# The sizes of the differences to the neighbors, for 8-bit and 16-bit pixels. A neighbor is taken
# with the integer weights of integer_signs.pxi, so it errs by drift / scale of its square's range.


cdef inline void add_to_sums(float* sums, const Vector* sizes, Vector unit) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(2):
        store(sums, add_floats(load(sums), multiply_floats(sizes[v], unit)))
        sums += VECTOR_FLOATS


cdef void add_whole_sizes(
    const int16_t* row, Py_ssize_t columns, const Word* word, float* evens, float* odds
) noexcept nogil:
    """To the sums of the even and of the odd pixels."""
    cdef Vector even[2]
    cdef Vector odd[2]
    cdef Vector size
    cdef const Member* member
    cdef Py_ssize_t x, v
    for x from 0 <= x < (columns + 1) // 2 by VECTOR_WORDS:
        member = &word.members[0]
        even[0] = even[1] = odd[0] = odd[1] = splat32(0)
        while member != word.whole_stop:
            for v in range(2):
                size = apart16(
                    load(row + member.corner + v * VECTOR_WORDS), load(row + v * VECTOR_WORDS)
                )
                even[v], odd[v] = add32(even[v], size), add32(odd[v], shift_down32(size, 16))
            member += 1
        for v in range(2):  # so far, the even sums hold the odd ones too
            even[v], odd[v] = to_floats(sub32(even[v], shift_up32(odd[v], 16))), to_floats(odd[v])
        add_to_sums(evens + x, even, splat_float(1))
        add_to_sums(odds + x, odd, splat_float(1))
        row += VECTOR_BYTES


cdef void add_group_sizes(
    const int16_t* row, Py_ssize_t columns, const Member* start, const ScaleGroup* group,
    float* evens, float* odds,
) noexcept nogil:
    cdef Vector even[2]
    cdef Vector odd[2]
    cdef SquareSums levels[2]
    cdef SquareSums sums
    cdef Vector unit = splat_float(<float>(1.0 / group.scales[0]))
    cdef const Member* member
    cdef Py_ssize_t x, v, down = start.down
    for x from 0 <= x < (columns + 1) // 2 by VECTOR_WORDS:
        member = start
        for v in range(2):
            levels[v] = scaled(load(row + v * VECTOR_WORDS), group.scales)
            even[v] = odd[v] = splat32(0)
        while member != group.stop:
            for v in range(2):
                sums = weighed(row + member.corner + v * VECTOR_WORDS, down, 1, member.weights)
                sums = sizes_of(sums, levels[v])
                even[v] = add_floats(even[v], to_floats(sums.even))
                odd[v] = add_floats(odd[v], to_floats(sums.odd))
            member += 1
        add_to_sums(evens + x, even, unit)
        add_to_sums(odds + x, odd, unit)
        row += VECTOR_BYTES


cdef inline void add_sizes(
    const int16_t* row, Py_ssize_t columns, const Word* word, float* evens, float* odds
) noexcept nogil:
    cdef const Member* start = word.whole_stop
    cdef const ScaleGroup* group = &word.groups[0]
    add_whole_sizes(row, columns, word, evens, odds)
    while group != word.doubtful_stop:
        add_group_sizes(row, columns, start, group, evens, odds)
        start = group.stop
        group += 1


def add_up_magnitudes(
    images, taps, bint reflect, const uint8_t[:, :, ::1] counted, double[:, ::1] totals,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Adds to each row's total the mean sizes of its pixels, or of those that are `counted`."""
    cdef Sampler sampler = open_sampler(images, taps, reflect, 1, start, stop)
    cdef Word words[MOST_POINTS >> 4]
    cdef Py_ssize_t n_words = (sampler.points + 15) // 16, pitch = sampler.most_columns
    cdef Py_ssize_t i, y, x, columns
    cdef Scratch scratch = Scratch(4 * pitch + 2 * sampler.size)
    cdef float* evens = <float*>scratch.data
    cdef float* odds = evens + pitch // 2
    cdef int16_t* tile = <int16_t*>(evens + pitch)
    cdef const uint8_t* kept
    cdef bint masked = counted is not None
    with nogil:
        sort_words(sampler, 0, words)
        while sampler.advance(tile):
            columns = sampler.columns
            for y in range(sampler.rows):
                memset(evens, 0, pitch * sizeof(float))
                for i in range(n_words):
                    add_sizes(tile + sampler.center(0, y), columns, &words[i], evens, odds)
                if masked:
                    kept = &counted[0, 0, 0] + sampler.place(0, y)
                    for x in range(columns):
                        (odds if x & 1 else evens)[x >> 1] *= kept[x]
                (&totals[0, 0])[sampler.top + y] += (
                    total_of(evens, (columns + 1) // 2, 0) + total_of(odds, columns // 2, 0)
                ) / sampler.points
