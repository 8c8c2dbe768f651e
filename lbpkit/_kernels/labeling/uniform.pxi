# Writes bit codes as labels. Codes arrive a byte at a time, in separate planes, because a vector
# holds the most of those and can look each up in a table.

cdef enum:
    CODES
    U2
    RIU2
    ONES

MAPPINGS = {None: CODES, "u2": U2, "riu2": RIU2}

cdef enum:
    MOST_POINTS = 64
    MOST_PLANES = MOST_POINTS >> 3
    ONE_RUN = MOST_POINTS  # more than any turn
    MORE_RUNS = 2 * ONE_RUN
    BATCH = 1024  # labels that are written at a time

cdef struct EightTables:  # for codes of eight points, by their low and their high nibble
    # What its ones and a run that starts above its lowest bit add to the label.
    uint8_t shares[2][16]
    # Whether it allows a run to start at bit 0, at bit 4, within the low nibble, within the high.
    uint8_t allows[2][16]
    uint8_t starts[16]  # what the starts that both allow add
    uint8_t excess, other

cdef struct Target:
    char* labels  # a stack of unsigned integers
    Py_ssize_t itemsize, points, n_planes
    int mapping
    uint32_t last_bit  # of the last plane, in each byte
    # What a nibble's bits add to the label.
    uint8_t ones[16]
    # For each nibble of the bits at which a run of ones starts: ONE_RUN for each, and its turn.
    uint8_t starts[2 * MOST_PLANES][16]
    bint in_eights
    EightTables eight


cdef void init_eight(EightTables* tables, bint turns) noexcept nogil:
    cdef uint32_t nibble, half, inner, share
    tables.excess, tables.other = (7, 58) if turns else (0, 9)
    for nibble in range(16):
        inner = nibble & ~(2 * nibble + 1)
        for half in range(2):
            share = count_ones(nibble) * (8 if turns else 1)
            share += 8 - 4 * half - lowest_bit(inner) if turns and inner else 0
            tables.shares[half][nibble] = 255 if inner & (inner - 1) else share
            tables.allows[half][nibble] = (
                (nibble & 1) << half | (nibble < 8) << (1 - half) | (inner > 0) << (2 + half)
                | 8 >> half
            )
        tables.starts[nibble] = 255 if nibble & (nibble - 1) else 4 * (turns and nibble == 2)


cdef inline Vector label_eight(Vector codes, const EightTables* tables) noexcept nogil:
    """A second run of ones takes the sum to 255."""
    cdef Vector low = low_nibbles(codes), high = high_nibbles(codes)
    cdef Vector starts = bits_and(
        look_up8(load_block(tables.allows[0]), low),
        look_up8(load_block(tables.allows[1]), high),
    )
    cdef Vector total = add8_capped(
        look_up8(load_block(tables.shares[0]), low), look_up8(load_block(tables.shares[1]), high)
    )
    total = add8_capped(total, look_up8(load_block(tables.starts), starts))
    return min8(sub8_capped(total, splat8(tables.excess)), splat8(tables.other))


cdef inline void init_target(
    Target* target, View labels, Py_ssize_t points, int mapping
) noexcept nogil:
    init_target_at(target, labels.buffer.buf, labels.buffer.itemsize, points, mapping)


cdef void init_target_at(
    Target* target, void* labels, Py_ssize_t itemsize, Py_ssize_t points, int mapping
) noexcept nogil:
    cdef Py_ssize_t nibble, bit, value, start
    # Bytes have no vector product, so there the table does the multiplying.
    cdef Py_ssize_t weight = points if mapping == U2 and itemsize == 1 else 1
    target.labels, target.itemsize = <char*>labels, itemsize
    target.points, target.n_planes, target.mapping = points, (points + 7) // 8, mapping
    target.last_bit = 0x1010101U << (points - 1) % 8
    target.in_eights = points == 8 and (mapping == U2 or mapping == RIU2)
    if target.in_eights:
        init_eight(&target.eight, mapping == U2)
        return
    for value in range(16):
        target.ones[value] = <uint8_t>(weight * count_ones(<uint32_t>value))
    for nibble in range(2 * target.n_planes):
        target.starts[nibble][0] = 0
        for bit in range(4):
            start = 4 * nibble + bit
            start = ONE_RUN + (points - start if mapping == U2 and 0 < start < points else 0)
            for value in range(1 << bit):
                target.starts[nibble][(1 << bit) + value] = <uint8_t>min(
                    target.starts[nibble][value] + start, MORE_RUNS
                )


cdef inline void split_codes(
    const code_t* codes, Py_ssize_t count, Py_ssize_t n_planes, uint8_t* planes, Py_ssize_t pitch
) noexcept nogil:
    cdef Py_ssize_t plane, x
    for x in range(count):
        planes[x] = <uint8_t>codes[x]
    if code_t is uint16_t:  # a variable shift would be done in 32 bits
        if n_planes > 1:
            for x in range(count):
                planes[pitch + x] = codes[x] >> 8
    elif code_t is uint32_t:
        for plane in range(1, n_planes):
            for x in range(count):
                planes[plane * pitch + x] = <uint8_t>(codes[x] >> 8 * plane)


cdef inline void split_lanes(
    const uint32_t* codes, Py_ssize_t first_bit, const Target* target, uint8_t* planes,
    Py_ssize_t pitch,
) noexcept nogil:
    """Puts 32 bits of LANES codes, from `first_bit` on, into their planes."""
    cdef Py_ssize_t plane = first_bit // 8
    split_codes(codes, LANES, min(target.n_planes - plane, 4), planes + plane * pitch, pitch)


cdef inline void join_codes(
    const uint8_t* planes, Py_ssize_t pitch, Py_ssize_t n_planes, Py_ssize_t count, label_t* labels
) noexcept nogil:
    cdef Py_ssize_t plane, x
    for x in range(count):
        labels[x] = planes[x]
    for plane in range(1, <Py_ssize_t>sizeof(label_t)):
        if plane < n_planes:
            for x in range(count):
                labels[x] |= <label_t>(<label_t>planes[plane * pitch + x] << 8 * plane)


cdef inline Vector look_up_nibbles(
    const uint8_t* low, const uint8_t* high, Vector values
) noexcept nogil:
    """The sum of an entry for each nibble. It stops at 255."""
    return add8_capped(
        look_up8(load_block(low), low_nibbles(values)),
        look_up8(load_block(high), high_nibbles(values)),
    )


cdef inline void sum_up_runs(
    const uint8_t* planes, Py_ssize_t pitch, Py_ssize_t n_planes, const Target* target,
    uint8_t* ones, uint8_t* runs,
) noexcept nogil:
    """For a vector of codes, the sums of the tables `ones` and `starts`."""
    cdef Vector last = splat32(target.last_bit), total = splat8(0), starts = splat8(0), code, first
    cdef Vector follows = equal8(bits_and(load(planes + (n_planes - 1) * pitch), last), last)
    cdef Py_ssize_t plane
    for plane in range(n_planes):
        code = load(planes + plane * pitch)
        total = add8(total, look_up_nibbles(target.ones, target.ones, code))
        first = bits_without(code, sub8(add8(code, code), follows))
        follows = at_least8(code, splat8(128))
        starts = add8_capped(
            starts, look_up_nibbles(target.starts[2 * plane], target.starts[2 * plane + 1], first)
        )
    store(ones, total)
    store(runs, starts)


cdef inline label_t uniform_label(
    label_t ones, label_t runs, label_t low_bits, label_t excess, label_t other
) noexcept nogil:
    """A uniform code has at most one run of ones. Its length and its turn give the label."""
    cdef label_t label = <label_t>(ones + (runs & (ONE_RUN - 1)) - excess)
    label = label if <label_t>(runs | low_bits) else <label_t>0  # in bytes, `ones` may wrap to 0
    return other if runs >= MORE_RUNS else label


cdef void write_labels(
    const uint8_t* planes, Py_ssize_t pitch, Py_ssize_t count, const Target* target, label_t* labels
) noexcept nogil:
    cdef uint8_t ones[BATCH]
    cdef uint8_t runs[BATCH]
    cdef label_t points = <label_t>target.points, weight = points if target.mapping == U2 else 1
    cdef label_t excess = weight - 1, other = <label_t>(points * (weight - 1) + 2)
    cdef Py_ssize_t first, length, x
    if target.mapping != U2:
        other = points + 1
    for first from 0 <= first < count by BATCH:
        length = min(count - first, BATCH)
        if target.mapping == CODES:
            join_codes(planes + first, pitch, target.n_planes, length, labels + first)
            continue
        for x from 0 <= x < length by VECTOR_BYTES:
            sum_up_runs(planes + first + x, pitch, target.n_planes, target, ones + x, runs + x)
        for x in range(length):
            if label_t is uint32_t:
                labels[first + x] = ones[x]
            else:
                labels[first + x] = uniform_label[label_t](
                    <label_t>(ones[x] * (weight if label_t is uint16_t else 1)), runs[x],
                    planes[first + x], excess, other,
                )


cdef inline void write_eights(
    const uint8_t* codes, Py_ssize_t count, const EightTables* shared, uint8_t* labels
) noexcept nogil:
    cdef EightTables tables = shared[0]
    cdef uint8_t few[VECTOR_BYTES]
    cdef Py_ssize_t first, at
    if count < VECTOR_BYTES:
        store(few, label_eight(load(codes), &tables))
        memcpy(labels, few, count)
        return
    for first from 0 <= first < count by VECTOR_BYTES:
        at = min(first, count - VECTOR_BYTES)
        store(labels + at, label_eight(load(codes + at), &tables))


cdef void store_codes(
    const uint8_t* planes, Py_ssize_t pitch, Py_ssize_t count, const Target* target,
    Py_ssize_t place,
) noexcept nogil:
    """Labels of 32 bits hold CODES or ONES; narrower ones hold CODES, U2 or RIU2."""
    cdef char* labels = target.labels + place * target.itemsize
    if target.in_eights:
        write_eights(planes, count, &target.eight, <uint8_t*>labels)
    elif target.itemsize == 1:
        write_labels(planes, pitch, count, target, <uint8_t*>labels)
    elif target.itemsize == 2:
        write_labels(planes, pitch, count, target, <uint16_t*>labels)
    else:
        write_labels(planes, pitch, count, target, <uint32_t*>labels)


def uniform_labels(const code_t[::1] codes, Py_ssize_t points, mapping_name, labels):
    cdef int mapping = MAPPINGS[mapping_name]
    cdef View view = view_of(labels, PyBUF_CONTIG)
    cdef Scratch planes = Scratch(4 * 2048)
    cdef Target target
    cdef Py_ssize_t first, count
    with nogil:
        init_target(&target, view, points, mapping)
        for first from 0 <= first < codes.shape[0] by 2048:
            count = min(2048, codes.shape[0] - first)
            split_codes(&codes[first], count, target.n_planes, <uint8_t*>planes.data, 2048)
            store_codes(<uint8_t*>planes.data, 2048, count, &target, first)
