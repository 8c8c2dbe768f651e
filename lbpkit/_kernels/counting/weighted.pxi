# Histograms in which a pixel does not simply count once: by a weight, or shared between bins.


def weigh_boxes(
    const label_t[:, :, ::1] labels, const float[:, :, ::1] weights, const int64_t[:, ::1] boxes,
    float[:, :, :] out, Py_ssize_t start, Py_ssize_t stop,
):
    """Each label's weight over the pixels that count. The label past the last marks the others."""
    cdef Py_ssize_t n_labels = out.shape[2], i, box, y, x, counted
    cdef Scratch scratch = Scratch((n_labels + 1) * sizeof(double))
    cdef double* sums = <double*>scratch.data
    cdef double share
    cdef const label_t* row
    cdef const float* weight
    cdef float* target
    with nogil:
        for i in range(labels.shape[0]):
            for box in range(start, stop):
                counted = 0
                for y in range(boxes[box, 0], boxes[box, 0] + boxes[box, 2]):
                    row, weight = &labels[i, y, boxes[box, 1]], &weights[i, y, boxes[box, 1]]
                    for x in range(boxes[box, 3]):
                        sums[row[x]] += weight[x]
                        counted += row[x] < n_labels
                target, share = &out[i, box, 0], 1.0 / max(counted, 1)
                for x in range(n_labels):
                    target[x], sums[x] = <float>(sums[x] * share), 0


def count_values(
    const float[:, :, :, :] values, const uint8_t[:, :, :] mask, const int64_t[:, ::1] boxes,
    Py_ssize_t step, float low, float high, bint rooted, Py_ssize_t bins, float[:, :, :] out,
):
    """Joint histograms of up to three channels, from every `step`-th row and column of each box.

    The bins' centers run from `low` to `high`. A value is shared linearly between the two nearest.
    """
    cdef Py_ssize_t n_channels = values.shape[3], size = out.shape[2]
    cdef Py_ssize_t i, box, y, first, count, x, channel, corner, at, counted
    cdef Scratch scratch = Scratch(2 * size * sizeof(double))
    cdef double* sums = <double*>scratch.data
    cdef float places[3][LANES]
    cdef int32_t lowers[3][LANES]
    cdef float value, scale = <float>(bins - 1) / (high - low), last = <float>(bins - 1)
    cdef bint masked = mask is not None
    memset(places, 0, sizeof(places))
    with nogil:
        for i in range(values.shape[0]):
            for box in range(boxes.shape[0]):
                counted = 0
                for y from boxes[box, 0] <= y < boxes[box, 0] + boxes[box, 2] by step:
                    for first from 0 <= first < boxes[box, 3] by step * LANES:
                        count = 0
                        for x from first <= x < min(first + step * LANES, boxes[box, 3]) by step:
                            for channel in range(n_channels):
                                places[channel][count] = values[i, y, boxes[box, 1] + x, channel]
                            count += not (masked and mask[i, y, boxes[box, 1] + x])
                        counted += count
                        for channel in range(n_channels):
                            for x in range(LANES):
                                value = places[channel][x]
                                if rooted:
                                    value = copysignf(sqrtf(fabsf(value)), value)
                                value = min(max((value - low) * scale, <float>0), last)
                                lowers[channel][x] = min(<int32_t>value, <int32_t>bins - 2)
                                places[channel][x] = value - <float>lowers[channel][x]
                        if n_channels == 1:
                            # Pixels side by side share bins, so they take turns between two sums.
                            for x in range(count):
                                at = lowers[0][x] + (x & 1) * size
                                sums[at] += 1 - places[0][x]
                                sums[at + 1] += places[0][x]
                            continue
                        for corner in range(1 << n_channels):
                            for x in range(count):
                                at, value = 0, 1
                                for channel in range(n_channels):
                                    at = at * bins + lowers[channel][x] + (corner >> channel & 1)
                                    value *= (
                                        places[channel][x] if corner >> channel & 1
                                        else 1 - places[channel][x]
                                    )
                                sums[at + (x & 1) * size] += value
                for at in range(size):
                    out[i, box, at] = <float>((sums[at] + sums[size + at]) / max(counted, 1))
                    sums[at] = sums[size + at] = 0
