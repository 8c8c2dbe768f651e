# The gallery's layout, and the position limit that both searches share.
#
# A block holds a few vectors transposed, one to a lane, so a probe's value meets the same bin of
# all of them in one instruction, and the bins that a probe lacks are never read.

ctypedef fused stored_t:
    uint8_t
    float
    double

cdef enum:
    CHI2
    SQUARED  # the Euclidean distance, before its square root
    INTERSECTION

METRICS = {"chi2": CHI2, "euclidean": SQUARED, "intersection": INTERSECTION}


def pack_blocks(
    const stored_t[:, ::1] vectors, const int64_t[:, ::1] order, stored_t[:, :, ::1] blocks,
    double[:, ::1] totals,
):
    cdef Py_ssize_t bins = vectors.shape[1], lanes = order.shape[1], block, lane, i, x
    cdef const stored_t* sources[8]
    cdef stored_t* target
    with nogil:
        for block in range(order.shape[0]):
            for lane in range(0, lanes, 8):
                for x in range(8):
                    sources[x] = &vectors[order[block, lane + x], 0]
                    if stored_t is not uint8_t:
                        totals[block, lane + x] = total_of(sources[x], bins, 0)
                for i in range(bins):
                    target = &blocks[block, i, lane]
                    for x in range(8):
                        target[x] = sources[x][i]


@cython.final
cdef class Vicinity:
    """Tells which probes are within the search radius of a block, and of which of its lanes."""

    cdef const double[:, ::1] probe_positions
    cdef const double[:, :, ::1] positions
    cdef double radius_squared
    cdef bint limited
    cdef Py_ssize_t n_axes  # two, or three for volumes
    cdef double bounds[6]
    cdef Scratch scratch
    cdef Py_ssize_t* probes
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t n_probes, probe_positions, positions, double radius):
        cdef Py_ssize_t probe
        self.scratch = Scratch((n_probes + 1) * sizeof(Py_ssize_t))
        self.probes = <Py_ssize_t*>self.scratch.data
        self.count = n_probes
        self.limited = radius < INFINITY
        self.radius_squared = radius * radius
        self.bounds[0] = INFINITY
        if self.limited:
            self.probe_positions = probe_positions
            self.positions = positions
            self.n_axes = self.positions.shape[1]
        for probe in range(n_probes):
            self.probes[probe] = probe

    cdef void visit(self, Py_ssize_t block) noexcept nogil:
        """Lists the probes within reach of the block's bounding box."""
        cdef double least, most, squares
        cdef bint same = True
        cdef Py_ssize_t axis, lane, probe, count = 0
        if not self.limited:
            return
        for axis in range(self.n_axes):
            least = most = self.positions[block, axis, 0]
            for lane in range(self.positions.shape[2]):
                least = min(least, self.positions[block, axis, lane])
                most = max(most, self.positions[block, axis, lane])
            same &= least == self.bounds[2 * axis] and most == self.bounds[2 * axis + 1]
            self.bounds[2 * axis], self.bounds[2 * axis + 1] = least, most
        if same:
            return
        for probe in range(self.probe_positions.shape[0]):
            squares = self.gap_to_box(probe, 0) + self.gap_to_box(probe, 1)
            if self.n_axes == 3:
                squares += self.gap_to_box(probe, 2)
            self.probes[count] = probe
            count += squares <= self.radius_squared
        self.count = count

    cdef inline double gap_to_box(self, Py_ssize_t probe, Py_ssize_t axis) noexcept nogil:
        """Squared, along one axis."""
        cdef double gap = self.probe_positions[probe, axis]
        gap -= min(max(gap, self.bounds[2 * axis]), self.bounds[2 * axis + 1])
        return gap * gap

    cdef inline bint reaches(
        self, Py_ssize_t probe, Py_ssize_t block, Py_ssize_t lane
    ) noexcept nogil:
        cdef double down = self.positions[block, 0, lane] - self.probe_positions[probe, 0]
        cdef double across = self.positions[block, 1, lane] - self.probe_positions[probe, 1]
        cdef double deep = 0
        if self.n_axes == 3:
            deep = self.positions[block, 2, lane] - self.probe_positions[probe, 2]
        return down * down + across * across + deep * deep <= self.radius_squared

    cdef inline void exclude_far(
        self, Py_ssize_t probe, Py_ssize_t block, double* distances
    ) noexcept nogil:
        """Makes infinite the distances of those LANES vectors that the probe does not reach."""
        cdef double squares[LANES]
        cdef double center, limit = self.radius_squared
        cdef const double* along
        cdef Py_ssize_t axis, x
        for x in range(LANES):
            squares[x] = 0
        for axis in range(self.n_axes):
            along, center = &self.positions[block, axis, 0], self.probe_positions[probe, axis]
            for x in range(LANES):
                squares[x] += (along[x] - center) * (along[x] - center)
        for x in range(LANES):
            distances[x] += 0.0 if squares[x] <= limit else INFINITY


cdef inline bint is_nearer(
    double distance, int64_t index, double best, int64_t best_index
) noexcept nogil:
    # Blocks are sorted by position, so the order of fitting has to be asked for.
    return distance < best or (distance == best and index < best_index)
