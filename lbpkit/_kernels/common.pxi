# Types and scratch memory that every kernel uses.

import numpy

cimport cython
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS, PyBUF_CONTIG, PyBUF_CONTIG_RO, PyBUF_RECORDS, PyBUF_STRIDED_RO,
    PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, NAN, ceil, copysignf, fabs, fabsf, frexp, sqrt, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset


cdef extern from "simd.h" nogil:
    enum:
        BYTE_LANES
        WORD_LANES
        TRIPLES_SLACK

    int cpu_level()
    void spread_triples(const uint8_t* triples, uint32_t* words)
    void pack_triples(const uint32_t* words, uint8_t* triples)
    Py_ssize_t lowest_bit(uint32_t bits)
    void prefetch(const void* at)


ctypedef fused pixel:
    uint8_t
    uint16_t
    float
    double

ctypedef fused real:
    float
    double

ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused label_t:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused number_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

# Inner loops run over this many values. A constant count lets the compiler vectorize them with no
# remainder loop and keep their small arrays in registers.
cdef enum:
    LANES = 32


def best_level():
    return cpu_level()


@cython.final
@cython.no_gc
cdef class Scratch:
    """Memory, aligned to a cache line, that lives as long as this object."""

    cdef void* allocation
    cdef void* data
    cdef object array

    def __cinit__(self, Py_ssize_t size, bint zeroed=True):
        cdef size_t start
        if size >= 2**22:  # NumPy asks for huge pages, which are several times quicker to touch
            self.array = (numpy.zeros if zeroed else numpy.empty)(size + 64, numpy.uint8)
            start = self.array.ctypes.data
        else:
            self.allocation = PyMem_Calloc(size + 64, 1) if zeroed else PyMem_Malloc(size + 64)
            if self.allocation == NULL:
                raise MemoryError(f"Cannot allocate {size} bytes of working memory.")
            start = <size_t>self.allocation
        self.data = <void*>((start + 63) & ~<size_t>63)

    def __dealloc__(self):
        PyMem_Free(self.allocation)


@cython.final
cdef class View:
    """An array of any type. A fused memoryview costs more than labeling a patch."""

    cdef Py_buffer buffer

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)


cdef inline View view_of(array, int flags):
    cdef View view = View.__new__(View)
    PyObject_GetBuffer(array, &view.buffer, flags)
    return view


cdef inline int32_t float_bits(float value) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline Py_ssize_t rounded_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline Py_ssize_t reflected(Py_ssize_t index, Py_ssize_t size) noexcept nogil:
    """Where `index` falls when the axis is mirrored about its first and last pixel."""
    cdef Py_ssize_t period = 2 * (size - 1)
    if index < 0:
        index = -index
    if index > period:
        index = index % period if period else 0
    return index if index < size else period - index
