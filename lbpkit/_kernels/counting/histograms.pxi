# Histograms of a label image over boxes. The label `n_labels` marks a pixel that does not count.

ctypedef fused bin_t:
    uint8_t
    uint16_t
    uint32_t
    float

ctypedef fused tally_t:
    uint8_t
    uint32_t

cdef enum:
    COUNTS
    L1
    L2
    HELLINGER

NORMS = {None: COUNTS, "l1": L1, "l2": L2, "hellinger": HELLINGER}


cdef inline void write_histogram(
    const uint32_t* counts, Py_ssize_t n_labels, Py_ssize_t counted, int norm, bin_t* target
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float total = <float>max(counted, 1) if norm != COUNTS else <float>1
    cdef uint64_t squares = 0  # the counts sum to less than 2³², so this is exact
    if bin_t is not float:
        for i in range(n_labels):
            target[i] = <bin_t>counts[i]
    else:
        if norm == L2 and counted:
            for i in range(n_labels):
                squares += <uint64_t>counts[i] * counts[i]
            total = <float>sqrt(<double>squares)
        # Only signed integers convert in one instruction.
        if counted < 0x80000000U:
            for i in range(n_labels):
                target[i] = <float><int32_t>counts[i] / total
        else:
            for i in range(n_labels):
                target[i] = <float>counts[i] / total
        if norm == HELLINGER:
            for i in range(n_labels):
                target[i] = sqrtf(target[i])


cdef inline void count_in_turns(
    const label_t* corner, Py_ssize_t slice_step, Py_ssize_t row_step, Py_ssize_t depth,
    Py_ssize_t height, Py_ssize_t width, Py_ssize_t apart, tally_t* first,
) noexcept nogil:
    """A run of one label would wait on one counter, so pixels take turns among four tallies."""
    cdef Py_ssize_t x, z, _
    cdef const label_t* row
    cdef tally_t* second = first + apart
    cdef tally_t* third = second + apart
    cdef tally_t* fourth = third + apart
    for z in range(depth):
        row = corner + z * slice_step
        for _ in range(height):
            for x in range(0, width - 3, 4):
                first[row[x]] += 1
                second[row[x + 1]] += 1
                third[row[x + 2]] += 1
                fourth[row[x + 3]] += 1
            for x in range(width & ~3, width):
                first[row[x]] += 1
            row += row_step


cdef inline void count_box(
    const label_t* corner, Py_ssize_t slice_step, Py_ssize_t row_step, Py_ssize_t depth,
    Py_ssize_t height, Py_ssize_t width, Py_ssize_t bins, uint32_t* counts,
) noexcept nogil:
    cdef Py_ssize_t x, area = depth * height * width, apart = rounded_up(bins, LANES)
    cdef uint8_t* small = <uint8_t*>(counts + apart)
    # Tallies of bytes are quick to clear and to add up. The first takes what is left of each row.
    if bins < 2 * area and depth * height * (width // 4 + width % 4) < 256:
        memset(small, 0, 4 * apart)
        count_in_turns(corner, slice_step, row_step, depth, height, width, apart, small)
        for x in range(apart):
            counts[x] = <uint16_t>(
                small[x] + small[apart + x] + small[2 * apart + x] + small[3 * apart + x]
            )
        return
    apart = bins if area > 3 * bins else 0
    memset(counts, 0, (bins + 3 * apart) * sizeof(uint32_t))
    count_in_turns(corner, slice_step, row_step, depth, height, width, apart, counts)
    for x in range(apart):
        counts[x] += counts[apart + x] + counts[2 * apart + x] + counts[3 * apart + x]


cdef void count_stack(
    const label_t* labels, const Py_ssize_t* steps, const int64_t* boxes, Py_ssize_t axes, int norm,
    const Py_buffer* out, Py_ssize_t start, Py_ssize_t stop, uint32_t* counts,
) noexcept nogil:
    cdef Py_ssize_t image, box, front, depth, counted, n_labels = out.shape[2]
    cdef const int64_t* corner
    cdef const int64_t* sizes
    cdef char* target
    for image in range(out.shape[0]):
        for box in range(start, stop):
            corner = boxes + 2 * axes * box
            front = corner[0] if axes == 3 else 0
            depth = corner[3] if axes == 3 else 1
            corner += axes - 2
            sizes = corner + axes
            count_box(
                labels + image * steps[0] + front * steps[1] + corner[0] * steps[2] + corner[1],
                steps[1], steps[2], depth, sizes[0], sizes[1], n_labels + 1, counts,
            )
            counted = depth * sizes[0] * sizes[1] - counts[n_labels]
            target = <char*>out.buf + image * out.strides[0] + box * out.strides[1]
            if out.format[0] == b"f":
                write_histogram(counts, n_labels, counted, norm, <float*>target)
            elif out.itemsize == 1:
                write_histogram(counts, n_labels, counted, norm, <uint8_t*>target)
            elif out.itemsize == 2:
                write_histogram(counts, n_labels, counted, norm, <uint16_t*>target)
            else:
                write_histogram(counts, n_labels, counted, norm, <uint32_t*>target)


def count_boxes(labels, boxes, norm_name, out, Py_ssize_t start, Py_ssize_t stop):
    """Labels are (n, height, width) or (n, depth, height, width), with each row contiguous.

    A box is its corner and then its sizes. `out` is (n, boxes, labels), with each row contiguous.
    Only the boxes from `start` to `stop` are counted.
    """
    cdef View source = view_of(labels, PyBUF_STRIDED_RO), listed = view_of(boxes, PyBUF_CONTIG_RO)
    cdef View target = view_of(out, PyBUF_RECORDS)
    cdef int norm = NORMS[norm_name]
    cdef Py_ssize_t axes = source.buffer.ndim - 1, itemsize = source.buffer.itemsize
    cdef Py_ssize_t steps[3]
    steps[0] = source.buffer.strides[0] // itemsize
    steps[1] = source.buffer.strides[1] // itemsize
    steps[2] = source.buffer.strides[axes - 1] // itemsize
    cdef Scratch scratch = Scratch(4 * (target.buffer.shape[2] + LANES) * sizeof(uint32_t), False)
    cdef uint32_t* counts = <uint32_t*>scratch.data
    cdef const int64_t* corners = <const int64_t*>listed.buffer.buf
    cdef const void* data = source.buffer.buf
    cdef const Py_buffer* to = &target.buffer
    with nogil:
        if itemsize == 1:
            count_stack(<const uint8_t*>data, steps, corners, axes, norm, to, start, stop, counts)
        elif itemsize == 2:
            count_stack(<const uint16_t*>data, steps, corners, axes, norm, to, start, stop, counts)
        else:
            count_stack(<const uint32_t*>data, steps, corners, axes, norm, to, start, stop, counts)


def normalize_counts(const uint32_t[:, :, :] counts, norm_name, float[:, :, :] out):
    """The two may share their memory."""
    cdef int norm = NORMS[norm_name]
    cdef Py_ssize_t image, box, label, counted, n_labels = counts.shape[2]
    with nogil:
        for image in range(counts.shape[0]):
            for box in range(counts.shape[1]):
                counted = 0
                for label in range(n_labels):
                    counted += counts[image, box, label]
                write_histogram(
                    &counts[image, box, 0], n_labels, counted, norm, &out[image, box, 0]
                )


cdef inline void add_to_strips(
    const label_t* row, Py_ssize_t n_strips, Py_ssize_t strip, Py_ssize_t bins, uint32_t change,
    uint32_t* strips,
) noexcept nogil:
    cdef Py_ssize_t i, x
    for i in range(n_strips):
        for x in range(i * strip, (i + 1) * strip):
            strips[i * bins + row[x]] += change


def count_windows(
    const label_t[:, :, :] labels, (Py_ssize_t, Py_ssize_t) sizes, (Py_ssize_t, Py_ssize_t) strides,
    Py_ssize_t strip, norm_name, bin_t[:, :, :] out,
):
    """Overlapping windows, at a cost that does not depend on their size.

    Each column strip, whose width divides the windows' and their step across, keeps a histogram
    that slides down. A window's histogram slides right by gaining and losing whole strips.
    """
    cdef int norm = NORMS[norm_name]
    cdef Py_ssize_t n_labels = out.shape[2], bins = (n_labels + 8) // 8 * 8
    cdef Py_ssize_t size = sizes[0], stride = strides[0], area = sizes[0] * sizes[1]
    cdef Py_ssize_t rows = (labels.shape[1] - size) // stride + 1
    cdef Py_ssize_t columns = (labels.shape[2] - sizes[1]) // strides[1] + 1
    cdef Py_ssize_t span = sizes[1] // strip, step = strides[1] // strip
    cdef Py_ssize_t n_strips = (columns - 1) * step + span
    cdef Scratch scratch = Scratch((n_strips + 1) * bins * sizeof(uint32_t))
    cdef uint32_t* counts = <uint32_t*>scratch.data
    cdef uint32_t* strips = counts + bins
    cdef Py_ssize_t image, row, column, y, i, label
    with nogil:
        for image in range(labels.shape[0]):
            memset(strips, 0, n_strips * bins * sizeof(uint32_t))
            for row in range(rows):
                for y in range((row - 1) * stride + size if row else 0, row * stride + size):
                    add_to_strips(&labels[image, y, 0], n_strips, strip, bins, 1, strips)
                    if row:
                        add_to_strips(
                            &labels[image, y - size, 0], n_strips, strip, bins, 0xFFFFFFFFU, strips
                        )
                memset(counts, 0, bins * sizeof(uint32_t))
                for i in range(span):
                    for label in range(bins):
                        counts[label] += strips[i * bins + label]
                for column in range(columns):
                    if column:
                        for i in range((column - 1) * step, column * step):
                            for label in range(bins):
                                counts[label] += (
                                    strips[(i + span) * bins + label] - strips[i * bins + label]
                                )
                    write_histogram(
                        counts, n_labels, area - counts[n_labels], norm,
                        &out[image, row * columns + column, 0],
                    )
