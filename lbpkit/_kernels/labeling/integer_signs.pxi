# Bit codes of 8-bit and 16-bit pixels, interpolated with integer weights.
#
# A neighbor between four pixels v with weights w sets its bit when S = Σ w·(v − center) ≥ 0.
# operators/weights.py picks integers W that sum to a `scale` below 2¹⁵, with W ≈ scale·w, so that
#
#     T = Σ W·v − scale·center = scale·S + Σ e·v,    where e = W − scale·w and Σ e = 0
#
# takes two 16-bit dot products. As the errors e sum to zero, |Σ e·v| is at most the `drift` (the
# sum of the positive e) times the range of the four pixels. Beyond that bound, T has the sign of S.
#
# Take the diagonal at radius 1, with a = 1/√2. Its weights are (1 − a)², a − ½ twice, and ½. With d
# for a pixel less the center, S = (a − ½)·(d₁ + d₂) + d₃/2. The nearest pixel is the center itself.
# Since √2 is irrational, S = 0 only if d₁ + d₂ = d₃ = 0, and then T = 0 too. Otherwise, for bytes,
# S stays further from zero than the error can reach. Such a neighbor is *sure* up to a `safe_range`
# of pixels, and its bit is just T ≥ 0. Any other is *doubtful*: wherever |T| is within the bound,
# the tie rule takes a second look in float64.

cdef struct Member:
    int32_t corner
    uint32_t bit
    uint32_t weights[2]
    int32_t down, across  # the steps within its square
    Py_ssize_t bounds  # how far the bound on its error lies from the center

cdef struct ScaleGroup:  # members of one kind and one scale, such as mirrored neighbors
    const Member* stop
    uint32_t scales[2]
    uint32_t scaled_limit  # the word's limit times the scale

cdef struct Word:
    # Up to 16 neighbors, whose bits fill one 16-bit lane: whole ones, sure ones, doubtful ones.
    const Neighbor* neighbors
    int16_t offset
    uint16_t everyone
    uint16_t limit  # for `WithSizes`, in levels
    Py_ssize_t first_plane, n_planes
    Member members[16]
    ScaleGroup groups[16]
    const Member* whole_stop
    const ScaleGroup* sure_stop
    const ScaleGroup* doubtful_stop

# An argument of one of these types has the loop compiled for that case, with fewer registers.
cdef struct InImage:
    char unused

cdef struct InVolume:
    char unused

cdef struct WithSizes:  # in an image; a second code has the differences that reach the limit
    char unused

ctypedef fused case_t:
    InImage
    InVolume
    WithSizes


cdef inline bint is_sure(Sampler sampler, const Neighbor* neighbor) noexcept nogil:
    return neighbor.safe_range >= (BYTE_RANGE if sampler.itemsize == 1 else 65535)


cdef bint suits_integers(Sampler sampler, const Comparison* comparison) noexcept nogil:
    cdef Py_ssize_t p, pairs = sampler.points // 2
    cdef const Neighbor* rival
    if sampler.itemsize > 2 or not fabs(comparison.offset) < 32000 or comparison.offset % 1:
        return False
    if comparison.rivals != NULL and pairs > 16:  # their bits fill one 16-bit lane
        return False
    for p in range(pairs if comparison.rivals != NULL else 0):
        # Two squares differ over twice the range of one, and get no second look.
        rival = &comparison.rivals[p]
        if rival.safe_range < 2 * BYTE_RANGE or rival.scale != comparison.neighbors[p].scale:
            return False
    return sampler.itemsize == 1 or comparison.rivals == NULL


cdef Member* append_neighbors(
    Sampler sampler, const Neighbor* neighbors, uint32_t chosen, Member* member
) noexcept nogil:
    cdef Py_ssize_t p
    while chosen:
        p = lowest_bit(chosen)
        chosen &= chosen - 1
        member.corner, member.bit = <int32_t>neighbors[p].corners[0], 0x10001U << p
        memcpy(member.weights, neighbors[p].integers, sizeof(member.weights))
        member.down = <int32_t>sampler.down(neighbors[p].normal)
        member.across = <int32_t>sampler.across(neighbors[p].normal)
        member.bounds = member.corner + (1 + plane_of(sampler, &neighbors[p])) * sampler.size
        member += 1
    return member


cdef void sort_neighbors(
    Sampler sampler, Py_ssize_t first, double offset, Word* word
) noexcept nogil:
    cdef const Neighbor* neighbors = &sampler.neighbors[first]
    cdef Py_ssize_t p, other, count = min(sampler.points - first, 16)
    cdef ScaleGroup* group = &word.groups[0]
    cdef uint32_t waiting = <uint16_t>(sampler.interpolated >> first), alike
    cdef Member* member = &word.members[0]
    cdef int doubtful
    member = append_neighbors(sampler, neighbors, all_ones(count) & ~waiting, member)
    word.neighbors, word.offset = neighbors, <int16_t>offset
    word.n_planes, word.everyone = (count + 7) // 8, <uint16_t>all_ones(count)
    word.first_plane, word.whole_stop = first // 8, member
    for doubtful in range(2):
        word.sure_stop = group
        for p in range(count):
            if waiting >> p & 1 and (doubtful or is_sure(sampler, &neighbors[p])):
                alike = 0
                for other in range(p, count):
                    alike |= <uint32_t>(
                        neighbors[other].scale == neighbors[p].scale
                        and neighbors[other].safe_range == neighbors[p].safe_range
                    ) << other
                member = append_neighbors(sampler, neighbors, alike & waiting, member)
                waiting &= ~alike
                group.stop = member
                group.scales[0], group.scales[1] = neighbors[p].scale, neighbors[p].scale << 16
                group += 1
    word.doubtful_stop = group


cdef inline Py_ssize_t plane_of(Sampler sampler, const Neighbor* neighbor) noexcept nogil:
    """Weights that suit 8 bits have a plane of errors apart, which spares their many ties."""
    return neighbor.normal * sampler.itemsize + (neighbor.safe_range >= BYTE_RANGE)


cdef void bound_errors(
    Sampler sampler, Py_ssize_t plane, const int16_t* tile, int16_t* bounds
) noexcept nogil:
    """For each square, how far from zero a sum has to be for its sign to be right."""
    cdef int16_t least, most
    cdef uint16_t span, drift = 0, safe_range = 0xFFFF
    cdef const Neighbor* neighbor
    cdef Py_ssize_t i, normal = plane // sampler.itemsize
    cdef Py_ssize_t down = sampler.down(normal), across = sampler.across(normal)
    cdef Py_ssize_t count = (
        (sampler.frames + 2 * sampler.reach_frames - 1) * sampler.frame_stride
        + (sampler.rows + 2 * sampler.reach_rows) * sampler.stride
    )
    for i in range(sampler.points):
        neighbor = &sampler.neighbors[i]
        if plane_of(sampler, neighbor) == plane and not is_sure(sampler, neighbor):
            drift = max(drift, neighbor.drift)
            safe_range = min(safe_range, neighbor.safe_range)
    for i in range(count if drift else 0):
        least = min(min(tile[i], tile[i + across]), min(tile[i + down], tile[i + down + across]))
        most = max(max(tile[i], tile[i + across]), max(tile[i + down], tile[i + down + across]))
        span = <uint16_t>(most - least)
        bounds[i] = <int16_t>(<uint16_t>(<uint32_t>span * drift >> 16) + (span > safe_range))


cdef void look_again(
    const int16_t* center, const Word* word, const uint16_t* doubts, uint16_t* codes
) noexcept nogil:
    cdef uint32_t pending = 0, doubt
    cdef uint64_t four
    cdef Py_ssize_t x, p, first
    # A bit for every four pixels spares most of the hard-to-predict branches.
    for x in range(VECTOR_BYTES // 4):
        memcpy(&four, doubts + 4 * x, 8)
        pending |= <uint32_t>(four != 0) << x
    while pending:
        first = 4 * lowest_bit(pending)
        pending &= pending - 1
        for x in range(first, first + 4):
            doubt = doubts[x]
            codes[x] &= ~doubts[x]
            while doubt:
                p = lowest_bit(doubt)
                doubt &= doubt - 1
                codes[x] |= reaches(center + x, &word.neighbors[p], center[x] + word.offset) << p


cdef void integer_signs(
    const case_t* _case, const int16_t* row, Py_ssize_t columns, const Word* word,
    uint8_t* planes, Py_ssize_t pitch,
) noexcept nogil:
    """Two vectors of pixels at a time, whose codes fill a vector of each plane."""
    cdef Vector reference[2]
    cdef Vector below[2]
    cdef Vector doubt[2]
    cdef Vector near[2]
    cdef SquareSums levels[2]
    cdef uint16_t codes[VECTOR_BYTES]
    cdef uint16_t doubts[VECTOR_BYTES]
    cdef Vector excess, negative, unsure, small, everyone = splat16(word.everyone)
    cdef Vector whole_limit = splat16(word.limit ^ 0x8000)  # the comparison is signed
    cdef SquareSums sums
    cdef const int16_t* center
    cdef const int16_t* at
    cdef const Member* member
    cdef const ScaleGroup* group
    cdef Py_ssize_t first, v, n_planes = word.n_planes
    cdef Py_ssize_t down = word.members[0].down, across = 1  # in an image, all squares are alike
    planes += word.first_plane * pitch
    for first from 0 <= first < columns by VECTOR_BYTES:
        center = row + first
        member = &word.members[0]
        group = &word.groups[0]
        for v in range(2):
            reference[v], below[v] = load(center + v * VECTOR_WORDS), splat16(0)
            if case_t is WithSizes:
                near[v] = splat16(0)
        if case_t is not WithSizes and word.offset:
            for v in range(2):
                excess, reference[v] = reference[v], add16(reference[v], splat16(word.offset))
                below[v] = bits_and(everyone, greater16(excess, reference[v]))  # past the top level
        while member != word.whole_stop:
            for v in range(2):
                at = center + member.corner + v * VECTOR_WORDS
                below[v] = with_bit(below[v], greater16(reference[v], load(at)), member.bit)
                if case_t is WithSizes:
                    excess = bits_xor(apart16(load(at), reference[v]), splat16(0x8000))
                    near[v] = with_bit(near[v], greater16(whole_limit, excess), member.bit)
            member += 1

        while group != word.sure_stop:
            for v in range(2):
                levels[v] = scaled(reference[v], group.scales)
            while member != group.stop:
                if case_t is InVolume:
                    down, across = member.down, member.across
                for v in range(2):
                    at = center + member.corner + v * VECTOR_WORDS
                    sums = weighed(at, down, across, member.weights)
                    below[v] = with_bit(below[v], are_below(sums, levels[v]), member.bit)
                    if case_t is WithSizes:
                        small = are_near(sums, levels[v], group.scaled_limit)
                        near[v] = with_bit(near[v], small, member.bit)
                member += 1
            group += 1

        doubt[0] = doubt[1] = splat16(0)
        while group != word.doubtful_stop:
            for v in range(2):
                levels[v] = scaled(reference[v], group.scales)
            while member != group.stop:
                if case_t is InVolume:
                    down, across = member.down, member.across
                for v in range(2):
                    at = center + v * VECTOR_WORDS
                    sums = weighed(at + member.corner, down, across, member.weights)
                    excess = excesses(sums, levels[v])
                    negative = greater16(splat16(0), excess)
                    unsure = greater16(load(at + member.bounds), bits_xor(excess, negative))
                    below[v] = with_bit(below[v], negative, member.bit)
                    doubt[v] = with_bit(doubt[v], unsure, member.bit)
                    if case_t is WithSizes:
                        small = are_near(sums, levels[v], group.scaled_limit)
                        near[v] = with_bit(near[v], small, member.bit)
                member += 1
            group += 1

        for v in range(2):
            store(codes + v * VECTOR_WORDS, bits_xor(below[v], everyone))
        if any_equal8(min8(bits_or(doubt[0], doubt[1]), splat8(1)), splat8(1)):
            for v in range(2):
                store(doubts + v * VECTOR_WORDS, doubt[v])
            look_again(center, word, doubts, codes)
        split_codes(&codes[0], VECTOR_BYTES, n_planes, planes + first, pitch)
        if case_t is WithSizes:
            for v in range(2):
                store(codes + v * VECTOR_WORDS, bits_xor(near[v], everyone))
            split_codes(
                &codes[0], VECTOR_BYTES, n_planes, planes + MOST_PLANES * pitch + first, pitch
            )


cdef void opposed_signs(
    const int16_t* row, Py_ssize_t columns, Py_ssize_t stride, const Comparison* comparison,
    const Target* target, uint8_t* planes, Py_ssize_t pitch,
) noexcept nogil:
    cdef Vector below[2]
    cdef uint16_t codes[VECTOR_BYTES]
    cdef Vector holds, extra
    cdef SquareSums levels
    cdef int16_t offset = <int16_t>comparison.offset
    cdef const Neighbor* neighbor
    cdef const Neighbor* rival
    cdef const int16_t* top
    cdef const int16_t* other
    cdef Py_ssize_t first, p, v
    for first from 0 <= first < columns by VECTOR_BYTES:
        below[0] = below[1] = splat16(0)
        for p in range(target.points):
            neighbor, rival = &comparison.neighbors[p], &comparison.rivals[p]
            extra = splat32(offset * rival.scale)
            for v in range(2):
                top = row + first + v * VECTOR_WORDS + neighbor.corners[0]
                other = row + first + v * VECTOR_WORDS + rival.corners[0]
                if neighbor.scale == 0:
                    holds = greater16(add16(load(other), splat16(offset)), load(top))
                else:
                    levels = weighed(other, stride, 1, rival.integers)
                    levels.even, levels.odd = add32(levels.even, extra), add32(levels.odd, extra)
                    holds = are_below(weighed(top, stride, 1, neighbor.integers), levels)
                below[v] = with_bit(below[v], holds, 0x10001U << p)
        for v in range(2):
            store(codes + v * VECTOR_WORDS, below[v])
        split_codes(&codes[0], VECTOR_BYTES, target.n_planes, planes + first, pitch)


cdef Py_ssize_t sort_words(Sampler sampler, double offset, Word* words) noexcept nogil:
    """Returns how many planes of bounds they need."""
    cdef Py_ssize_t i, n_bounds = 0
    for i in range((sampler.points + 15) // 16):
        sort_neighbors(sampler, 16 * i, offset, &words[i])
        if words[i].doubtful_stop != words[i].sure_stop:
            n_bounds = sampler.itemsize * (3 if sampler.reach_frames else 1)
    return n_bounds


cdef int scan_integers(
    Sampler sampler, const Comparison* comparison, const Target* target
) except -1:
    cdef Word words[MOST_POINTS >> 4]
    cdef Py_ssize_t n_words = (sampler.points + 15) // 16 if comparison.rivals == NULL else 0
    cdef Py_ssize_t n_bounds = sort_words(sampler, comparison.offset, words) if n_words else 0
    cdef Py_ssize_t pitch = sampler.most_columns, columns, z, y, i
    cdef bint volume = sampler.reach_frames > 0
    cdef Scratch scratch = Scratch(MOST_PLANES * pitch + 2 * (1 + n_bounds) * sampler.size)
    cdef uint8_t* planes = <uint8_t*>scratch.data
    cdef int16_t* tile = <int16_t*>(planes + MOST_PLANES * pitch)
    cdef const int16_t* row
    with nogil:
        while sampler.advance(tile):
            for i in range(n_bounds):
                bound_errors(sampler, i, tile, tile + (1 + i) * sampler.size)
            for z in range(sampler.frames):
                for y in range(sampler.rows):
                    row, columns = tile + sampler.center(z, y), sampler.columns
                    if comparison.rivals != NULL:
                        opposed_signs(
                            row, columns, sampler.stride, comparison, target, planes, pitch
                        )
                    for i in range(n_words):
                        if volume:
                            integer_signs(<InVolume*>NULL, row, columns, &words[i], planes, pitch)
                        else:
                            integer_signs(<InImage*>NULL, row, columns, &words[i], planes, pitch)
                    store_codes(planes, pitch, columns, target, sampler.place(z, y))
    return 0
