"""Sums of sparse count matrices. SciPy merges two at a time, and mispredicts at every cell."""
import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .checkpoints cimport checkpoint
from .lanes cimport lowest_bit


ctypedef struct Term:
    const int64_t* starts
    const int32_t* topics
    const int32_t* counts
    const int32_t* rows
    int32_t sign


cdef void* address_of(list keep_alive, values, dtype):
    array = np.ascontiguousarray(values, dtype)
    keep_alive.append(array)
    return <void*><size_t>array.ctypes.data


def add_terms(terms, Py_ssize_t n_rows, Py_ssize_t n_topics):
    """The sum of `terms` as CSR arrays (counts, topics, row starts), sorted and without zeros.

    A term is (CSR matrix, sign, rows): row i of the sum takes the matrix's row `rows[i]`,
    or nothing if that is negative.
    """
    cdef list memory = []
    cdef Py_ssize_t n_terms = len(terms), n_cells = 0, row, t, block, n = 0
    cdef int32_t topic, source, count
    cdef uint8_t[::1] room = np.empty(max(n_terms, 1) * sizeof(Term), np.uint8)
    cdef Term* parts = <Term*>&room[0]
    for t, (matrix, sign, rows) in enumerate(terms):
        if (
            matrix.shape[1] != n_topics
            or len(rows) != n_rows
            or rows.max(initial=-1) >= matrix.shape[0]
        ):
            raise ValueError(f"Term {t} does not fit a sum of shape ({n_rows}, {n_topics}).")
        parts[t].starts = <int64_t*>address_of(memory, matrix.indptr, np.int64)
        parts[t].topics = <int32_t*>address_of(memory, matrix.indices, np.int32)
        parts[t].counts = <int32_t*>address_of(memory, matrix.data, np.int32)
        parts[t].rows = <int32_t*>address_of(memory, rows, np.int32)
        parts[t].sign = sign
        for row in range(n_rows):
            source = parts[t].rows[row]
            if source >= 0:
                n_cells += parts[t].starts[source + 1] - parts[t].starts[source]

    n_cells = min(n_cells, n_rows * n_topics)
    cdef int32_t[::1] counts = np.empty(n_cells, np.int32), topics = np.empty(n_cells, np.int32)
    cdef int64_t[::1] starts = np.zeros(n_rows + 1, np.int64)
    # One row of the sum, and a bit for each of its cells that a term has touched.
    cdef int32_t[::1] cells = np.zeros(n_topics, np.int32)
    cdef uint64_t[::1] touched = np.zeros((n_topics + 63) // 64, np.uint64)
    cdef Term term
    cdef uint64_t bits
    cdef int64_t i, elapsed = 0
    with nogil:
        for row in range(n_rows):
            for t in range(n_terms):
                term = parts[t]
                source = term.rows[row]
                if source >= 0:
                    for i in range(term.starts[source], term.starts[source + 1]):
                        topic = term.topics[i]
                        cells[topic] += term.sign * term.counts[i]
                        touched[topic >> 6] |= <uint64_t>1 << (topic & 63)
            for block in range(touched.shape[0]):
                bits, touched[block] = touched[block], 0
                while bits:
                    topic = 64 * block + lowest_bit(bits)
                    bits &= bits - 1
                    count, cells[topic] = cells[topic], 0
                    counts[n], topics[n] = count, topic
                    n += count != 0
            starts[row + 1] = n
            checkpoint(&elapsed, (20 + n - starts[row]) * n_terms)
    return np.asarray(counts)[:n], np.asarray(topics)[:n], np.asarray(starts)
