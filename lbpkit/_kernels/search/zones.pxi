# Mahalanobis distances, where each row has its own choice among a few Gaussians.


def zone_distances(
    const float[:, ::1] rows, const uint8_t[::1] zones, const float[:, :, ::1] maps, float[::1] out
):
    """The length of `[*row, 1] @ maps[zone]`. Each map has LANES columns."""
    cdef float sums[LANES]
    cdef const float* source
    cdef Py_ssize_t i, k, x, width = rows.shape[1]
    with nogil:
        for i in range(rows.shape[0]):
            source = &maps[zones[i], 0, 0]
            for x in range(LANES):
                sums[x] = source[width * LANES + x]
            for k in range(width):
                for x in range(LANES):
                    sums[x] += rows[i, k] * source[k * LANES + x]
            for x in range(LANES // 2):
                sums[x] = sums[x] * sums[x] + sums[LANES // 2 + x] * sums[LANES // 2 + x]
            for x in range(4):
                sums[x] = (sums[x] + sums[4 + x]) + (sums[8 + x] + sums[12 + x])
            out[i] = sqrtf((sums[0] + sums[1]) + (sums[2] + sums[3]))
