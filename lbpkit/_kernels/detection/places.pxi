# Windows at any place, size and angle in an image: cutting them out, and dropping duplicates.

# As PLACE in lbpkit/detection/places.py.
ctypedef struct Place:
    double x, y, along_x, along_y, score
    int64_t image


def halve(const uint8_t[:, ::1] image, uint8_t[:, ::1] out):
    """The rounded means of 2×2 squares."""
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef uint8_t* row
    cdef Py_ssize_t y, x, width = out.shape[1]
    with nogil:
        for y in range(out.shape[0]):
            upper, lower, row = &image[2 * y, 0], &image[2 * y + 1, 0], &out[y, 0]
            for x in range(width):
                row[x] = <uint16_t>(
                    upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2
                ) >> 2


def cut_patches(pixels, planes, firsts, places, double zoom, out):
    """Put a patch for each place into `out`, side by side.

    A plane is its start in `pixels`, its height and its width. The planes of image i run from
    firsts[i] to firsts[i + 1], each half the size of the one before.
    """
    cdef View source = view_of(pixels, PyBUF_CONTIG_RO), target = view_of(out, PyBUF_RECORDS)
    cdef View listed = view_of(planes, PyBUF_CONTIG_RO), starts = view_of(firsts, PyBUF_CONTIG_RO)
    cdef View wanted = view_of(places, PyBUF_CONTIG_RO)
    cdef const int64_t* first = <const int64_t*>starts.buffer.buf
    cdef const int64_t* plane
    cdef const Place* place
    cdef Py_ssize_t at, octave, count = wanted.buffer.shape[0], height = target.buffer.shape[0]
    cdef Py_ssize_t width = target.buffer.shape[1] // max(count, 1)
    cdef double scale, cosine, sine, middle_x = (width - 1) / 2.0, middle_y = (height - 1) / 2.0
    cdef float matrix[6]
    with nogil:
        for at in range(count):
            place = <const Place*>wanted.buffer.buf + at
            octave, scale = first[place.image], 1
            cosine, sine = zoom * place.along_x, zoom * place.along_y
            while cosine * cosine + sine * sine > 3.99 and octave + 1 < first[place.image + 1]:
                octave, scale, cosine, sine = octave + 1, scale / 2, cosine / 2, sine / 2
            matrix[0], matrix[1], matrix[3], matrix[4] = cosine, sine, -sine, cosine
            matrix[2] = scale * place.y - 0.5 - cosine * middle_y - sine * middle_x
            matrix[5] = scale * place.x - 0.5 + sine * middle_y - cosine * middle_x
            plane = <const int64_t*>listed.buffer.buf + 3 * octave
            warp[uint8_t](
                <const uint8_t*>source.buffer.buf + plane[0], plane[1], plane[2], matrix,
                <uint8_t*>target.buffer.buf + at * width, height, width, target.buffer.strides[0],
            )


def suppress(places, double height, double width, double reach, uint8_t[::1] kept):
    """Keep each place unless an earlier one that is kept lies near.

    Near is within `reach` of the larger window's side. With a reach below a quarter, the two must
    also be alike in size and angle.
    """
    cdef View view = view_of(places, PyBUF_CONTIG_RO)
    cdef const Place* given = <const Place*>view.buffer.buf
    cdef Scratch scratch = Scratch(kept.shape[0] * sizeof(Place), False)
    cdef Place* chosen = <Place*>scratch.data
    cdef const Place* one
    cdef const Place* other
    cdef Py_ssize_t at, earlier, count = 0
    cdef double x, y, size, most = (reach * max(height, width)) ** 2
    with nogil:
        for at in range(kept.shape[0]):
            one, kept[at] = given + at, True
            for earlier in range(count):
                other = chosen + earlier
                size = max(
                    one.along_x * one.along_x + one.along_y * one.along_y,
                    other.along_x * other.along_x + other.along_y * other.along_y,
                )
                x, y = one.x - other.x, one.y - other.y
                if x * x + y * y > most * size:
                    continue
                if (
                    fabs(x * other.along_x + y * other.along_y) > reach * width * size
                    or fabs(y * other.along_x - x * other.along_y) > reach * height * size
                ):
                    continue
                x, y = one.along_x - other.along_x, one.along_y - other.along_y
                if reach >= 0.25 or x * x + y * y <= 4 * reach * reach * size:
                    kept[at] = False
                    break
            if kept[at]:
                chosen[count] = one[0]
                count += 1
