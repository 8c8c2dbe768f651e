# The neighbor sampler that all circular and square operators share.
#
# It copies a stack of images, tile by tile, into a padded buffer that fits the cache. There a
# neighbor is a constant offset from its center, so no operator's loop has a border case. If some
# neighbors lie in other frames, the images are the frames of volumes, and a tile holds several.

cdef enum:
    BYTE_RANGE = 255
    TILE_ROWS = 32
    TILE_COLUMNS = 1024
    VOLUME_TILE_FRAMES = 16
    VOLUME_TILE_ROWS = 16
    VOLUME_TILE_COLUMNS = 512

cdef struct Tap:  # a row of Neighborhood.taps
    double corner[3]  # the frame, row and column of its square's first pixel
    double normal  # the one of those axes that the square does not span
    double weights[4]
    double drift, safe_range
    double integers[4]
    double byte_scale, fraction
    double wholes[4]
    double parts[4]

cdef struct ByteWeights:  # for `byte_products`: the top row's pair, then the bottom row's
    uint32_t wholes[2]
    uint32_t parts[2]
    uint32_t fraction, scale

cdef struct Neighbor:
    Py_ssize_t corners[4]
    Py_ssize_t normal
    double weights[4]
    float across, down, twist  # the weights of the slopes
    # operators/weights.py explains the rest.
    uint32_t integers[2]  # two to a row of the square
    int32_t scale  # their sum, which is 0 for a neighbor that falls on a pixel
    uint16_t drift, safe_range  # the drift in units of 2⁻¹⁶
    ByteWeights bytes

ctypedef fused sample_t:
    uint8_t
    int16_t
    float
    double


cdef inline void convert_row(
    const pixel* source, Py_ssize_t count, int polarity, sample_t* target
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t flip
    if sample_t is uint8_t:
        if pixel is uint8_t:
            flip = 0 if polarity > 0 else 0xFF
            for x in range(count):
                target[x] = source[x] ^ <uint8_t>flip
    elif sample_t is not int16_t:
        for x in range(count):
            target[x] = <sample_t>polarity * <sample_t>source[x]
    elif pixel is uint8_t or pixel is uint16_t:
        # Only differences count, so 16-bit pixels may move down into the signed range.
        flip = 0 if polarity > 0 else <pixel>0xFFFF
        flip ^= 0x8000 if pixel is uint16_t else 0
        for x in range(count):
            target[x] = <int16_t>(source[x] ^ flip)


@cython.final
cdef class Sampler:
    cdef Neighbor neighbors[MOST_POINTS]
    cdef Py_ssize_t points, reach_frames, reach_rows, reach_columns
    cdef uint64_t interpolated  # a bit for each neighbor that falls between pixels
    cdef bint reflect
    cdef int polarity  # -1 loads the image's negative

    cdef View images
    cdef Py_ssize_t itemsize, depth, height, width

    # Rows count through the whole stack. The tile is `rows` by `columns` at (`top`, `left`), in
    # that row's frame and the next `frames - 1`.
    cdef Py_ssize_t top, left, frames, rows, columns, stop
    cdef Py_ssize_t most_frames, most_rows, most_columns, margin, frame_stride, stride, size

    cdef bint advance(self, sample_t* tile) noexcept nogil:
        """Loads the next tile, or returns False after the last."""
        self.left += self.columns
        if self.left == self.width or self.rows == 0:
            self.left = 0
            self.top += self.rows
            if self.frames > 1 and self.top % self.height == 0:
                self.top += (self.frames - 1) * self.height
            if self.top >= self.stop:
                return False
            self.frames = 1 if self.reach_frames == 0 else min(
                self.most_frames,
                self.stop // self.height - self.top // self.height,
                self.depth - self.top // self.height % self.depth,
            )
            self.rows = min(
                self.most_rows, self.stop - self.top, self.height - self.top % self.height
            )
        self.columns = min(self.most_columns, self.width - self.left)
        if self.itemsize == 1:
            load_tile(self, <const uint8_t*>self.images.buffer.buf, tile)
        elif self.itemsize == 2:
            load_tile(self, <const uint16_t*>self.images.buffer.buf, tile)
        elif self.itemsize == 4:
            load_tile(self, <const float*>self.images.buffer.buf, tile)
        else:
            load_tile(self, <const double*>self.images.buffer.buf, tile)
        return True

    cdef inline Py_ssize_t center(self, Py_ssize_t z, Py_ssize_t y) noexcept nogil:
        """Where row `y` of the tile's frame `z` starts in its buffer."""
        return (
            (z + self.reach_frames) * self.frame_stride + (y + self.reach_rows) * self.stride
            + self.margin
        )

    cdef inline Py_ssize_t place(self, Py_ssize_t z, Py_ssize_t y) noexcept nogil:
        """Where that row starts in the stack, and so in the output."""
        return (self.top + z * self.height + y) * self.width + self.left

    cdef inline Py_ssize_t down(self, Py_ssize_t normal) noexcept nogil:
        """The step in the buffer from a square's first row to its second."""
        return self.frame_stride if normal else self.stride

    cdef inline Py_ssize_t across(self, Py_ssize_t normal) noexcept nogil:
        """The step from a square's first column to its second."""
        return self.stride if normal == 2 else 1


cdef void load_tile(Sampler sampler, const pixel* images, sample_t* tile) noexcept nogil:
    cdef Py_ssize_t z, frame = sampler.top // sampler.height, own = frame % sampler.depth
    for z in range(own - sampler.reach_frames, own + sampler.frames + sampler.reach_frames):
        load_frame(
            sampler,
            images + (frame - own + reflected(z, sampler.depth)) * sampler.height * sampler.width,
            tile,
        )
        tile += sampler.frame_stride


cdef void load_frame(Sampler sampler, const pixel* image, sample_t* tile) noexcept nogil:
    cdef Py_ssize_t y, x, width = sampler.width, first_row = sampler.top % sampler.height
    cdef Py_ssize_t first = sampler.left - sampler.reach_columns
    cdef Py_ssize_t last = sampler.left + sampler.columns + sampler.reach_columns
    cdef Py_ssize_t start = max(first, 0), stop = min(last, width)
    cdef int polarity = sampler.polarity
    cdef bint reflect = sampler.reflect
    cdef const pixel* source
    cdef pixel nothing = 0
    cdef sample_t zero = 0
    convert_row(&nothing, 1, polarity, &zero)
    tile += sampler.margin - sampler.reach_columns
    for y in range(first_row - sampler.reach_rows, first_row + sampler.rows + sampler.reach_rows):
        source = image + reflected(y, sampler.height) * width
        if reflect or 0 <= y < sampler.height:
            convert_row(source + start, stop - start, polarity, tile + start - first)
            for x in range(first, start):
                tile[x - first] = tile[reflected(x, width) - first] if reflect else zero
            for x in range(stop, last):
                tile[x - first] = tile[reflected(x, width) - first] if reflect else zero
        else:
            for x in range(last - first):
                tile[x] = zero
        tile += sampler.stride


cdef void plan_tiles(Sampler sampler, const Tap* taps) noexcept:
    cdef Py_ssize_t reach[3]
    cdef Py_ssize_t p, axis, first, side, rows = TILE_ROWS, columns = TILE_COLUMNS
    reach[0] = reach[1] = reach[2] = 0
    for p in range(sampler.points):
        side = 2  # the corners 2 and 1 lie a step along the square's first and second axis
        for axis in range(3):
            first = <Py_ssize_t>taps[p].corner[axis]
            if axis != taps[p].normal:
                reach[axis] = max(reach[axis], -first, first + (taps[p].weights[side] > 0))
                side -= 1
    sampler.reach_frames, sampler.reach_rows, sampler.reach_columns = reach[0], reach[1], reach[2]
    sampler.depth = sampler.most_frames = 1
    # Tiles grow with the radius, so that loading the padding never outweighs the work.
    if reach[0]:
        sampler.depth = sampler.images.buffer.shape[sampler.images.buffer.ndim - 3]
        sampler.most_frames = min(max(VOLUME_TILE_FRAMES, 2 * reach[0]), sampler.depth)
        rows, columns = VOLUME_TILE_ROWS, VOLUME_TILE_COLUMNS
    sampler.most_rows = min(max(rows, 2 * reach[1]), sampler.height)
    sampler.most_columns = rounded_up(min(max(columns, 2 * reach[2]), sampler.width), WORD_LANES)
    # The margin keeps rows of centers aligned.
    sampler.margin = rounded_up(reach[2], WORD_LANES >> 1)
    sampler.stride = sampler.most_columns + 2 * sampler.margin
    sampler.frame_stride = (sampler.most_rows + 2 * reach[1]) * sampler.stride
    # Loops read whole squares and whole vectors. A spare frame and two rows keep those inside.
    sampler.size = (
        (sampler.most_frames + 2 * reach[0] + (reach[0] > 0)) * sampler.frame_stride
        + 2 * sampler.stride
    )


cdef inline uint32_t word_pair(double first, double second) noexcept:
    return <uint16_t><int32_t>first | <uint32_t><uint16_t><int32_t>second << 16


cdef inline uint32_t byte_pairs(const double* pair) noexcept:
    return 0x10001U * (<uint8_t><int32_t>pair[0] | <uint32_t><uint8_t><int32_t>pair[1] << 8)


cdef void pack_weights(const Tap* tap, Neighbor* neighbor) noexcept:
    """Repeated to fill 32 bits, weights are spread over a vector by the load itself."""
    cdef Py_ssize_t row
    for row in range(2):
        neighbor.integers[row] = word_pair(tap.integers[2 * row], tap.integers[2 * row + 1])
        neighbor.bytes.wholes[row] = byte_pairs(&tap.wholes[2 * row])
        neighbor.bytes.parts[row] = byte_pairs(&tap.parts[2 * row])
    neighbor.bytes.fraction = word_pair(tap.fraction, tap.fraction)
    neighbor.bytes.scale = <uint32_t>tap.byte_scale


cdef Sampler open_sampler(
    images, neighborhood, bint reflect, int polarity, Py_ssize_t start, Py_ssize_t stop
):
    """In volumes, which are always reflected, the rows `start` and `stop` each begin a frame."""
    cdef Sampler sampler = Sampler.__new__(Sampler)
    cdef View view = view_of(neighborhood, PyBUF_CONTIG_RO)
    cdef const Tap* taps = <const Tap*>view.buffer.buf
    cdef Neighbor* neighbor
    cdef Py_ssize_t p, corner
    sampler.points = view.buffer.shape[0]
    sampler.reflect = reflect
    sampler.polarity = polarity
    sampler.images = view_of(images, PyBUF_CONTIG_RO)
    sampler.itemsize = sampler.images.buffer.itemsize
    sampler.height = sampler.images.buffer.shape[sampler.images.buffer.ndim - 2]
    sampler.width = sampler.images.buffer.shape[sampler.images.buffer.ndim - 1]
    sampler.top = start
    sampler.stop = stop
    plan_tiles(sampler, taps)

    for p in range(sampler.points):
        neighbor = &sampler.neighbors[p]
        neighbor.normal = <Py_ssize_t>taps[p].normal
        neighbor.drift = <uint16_t>(taps[p].drift * 65536 + 1)
        neighbor.safe_range = <uint16_t>taps[p].safe_range
        neighbor.across = <float>(taps[p].weights[1] + taps[p].weights[3])
        neighbor.down = <float>(taps[p].weights[2] + taps[p].weights[3])
        neighbor.twist = <float>taps[p].weights[3]
        pack_weights(&taps[p], neighbor)
        for corner in range(4):
            neighbor.weights[corner] = taps[p].weights[corner]
            neighbor.scale += <int32_t>taps[p].integers[corner]
            neighbor.corners[corner] = (
                <Py_ssize_t>taps[p].corner[0] * sampler.frame_stride
                + <Py_ssize_t>taps[p].corner[1] * sampler.stride + <Py_ssize_t>taps[p].corner[2]
            )
            if neighbor.weights[corner] > 0:
                neighbor.corners[corner] += (
                    (corner >> 1) * sampler.down(neighbor.normal)
                    + (corner & 1) * sampler.across(neighbor.normal)
                )
        sampler.interpolated |= <uint64_t>(neighbor.scale != 0) << p
    return sampler
