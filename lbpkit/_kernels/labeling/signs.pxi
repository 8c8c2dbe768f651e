# Bit codes from comparisons that rounding must never decide.


cdef int scan_signs(
    Sampler sampler, double offset, bint opposed, int mapping, View labels
) except -1:
    """With `opposed`, a bit is 1 where a neighbor exceeds its opposite by more than `offset`."""
    cdef const Neighbor* ring = &sampler.neighbors[0]
    cdef Py_ssize_t points = sampler.points // 2 if opposed else sampler.points
    cdef Comparison comparison = Comparison(ring, NULL, offset)
    cdef Target target
    init_target(&target, labels, points, mapping)
    if opposed:  # that is, where the opposite fails to reach the neighbor less the offset
        comparison = Comparison(ring + points, ring, -offset)
    if suits_bytes(sampler, &comparison):
        return scan_bytes(sampler, &comparison, &target)
    if suits_integers(sampler, &comparison):
        return scan_integers(sampler, &comparison, &target)
    return scan_reals(sampler, &comparison, &target)


def sign_codes(
    images, taps, bint reflect, int polarity, double offset, bint opposed, mapping, labels,
    Py_ssize_t start, Py_ssize_t stop,
):
    cdef Sampler sampler = open_sampler(images, taps, reflect, polarity, start, stop)
    scan_signs(sampler, offset, opposed, MAPPINGS[mapping], view_of(labels, PyBUF_CONTIG))
