"""Loops over documents whose outcome for each depends on that document and a seed alone."""
import numpy as np

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from .checkpoints cimport checkpoint
from .streams cimport derive_seed, next_uniform


def mix_seed(uint64_t seed, uint64_t key):
    """The seed of an independent stream."""
    return derive_seed(seed, key)


def relabel_tokens(
    uint16_t[::1] topics, const int32_t[::1] docs, const uint16_t[:, ::1] labels, uint64_t seed
):
    """Replace topic t by `labels[coin, t]`, with one coin for each document and topic."""
    cdef int64_t i, elapsed = 0
    with nogil:
        for i in range(topics.shape[0]):
            checkpoint(&elapsed, 3)
            topics[i] = labels[
                derive_seed(seed, <uint64_t>docs[i] << 16 | topics[i]) & 1, topics[i]]


def row_seeds(
    const int64_t[::1] indptr, const int32_t[::1] indices, const int32_t[::1] counts, uint64_t seed
):
    cdef uint64_t[::1] streams = np.empty(indptr.shape[0] - 1, np.uint64)
    cdef int64_t row, i, elapsed = 0
    cdef uint64_t contents
    with nogil:
        for row in range(streams.shape[0]):
            contents = 0
            for i in range(indptr[row], indptr[row + 1]):
                contents += derive_seed(seed, <uint64_t>indices[i] << 32 | <uint64_t>counts[i])
            streams[row] = contents
            checkpoint(&elapsed, 5 + 2 * (indptr[row + 1] - indptr[row]))
    return np.asarray(streams)


def scale_rows(const double[:, ::1] values, float[:, ::1] scaled):
    """Put each row of `values`, over its largest, at the start of that row of `scaled`."""
    cdef Py_ssize_t row, k, n = values.shape[1]
    cdef double largest
    with nogil:
        for row in range(values.shape[0]):
            largest = 0
            for k in range(n):
                largest = max(largest, values[row, k])
            for k in range(n):
                scaled[row, k] = values[row, k] / largest


def run_ahead(const double[:, ::1] new, const double[:, ::1] old, double momentum, double floor):
    """About `new * (new / old) ** momentum`, by Padé's approximant, and at least `floor`."""
    cdef double[:, ::1] ahead = np.empty_like(new)
    cdef Py_ssize_t row, k
    cdef double total, lead
    with nogil:
        for row in range(new.shape[0]):
            for k in range(new.shape[1]):
                total, lead = new[row, k] + old[row, k], momentum * (new[row, k] - old[row, k])
                ahead[row, k] = max(new[row, k] * (total + lead) / (total - lead), floor)
    return np.asarray(ahead)


def random_halves(
    const int64_t[::1] indptr, const int32_t[::1] counts, const uint64_t[::1] streams
):
    """Per cell, its part of a uniform sample of half the row's tokens, rounded down."""
    cdef int32_t[::1] sampled = np.zeros(counts.shape[0], np.int32)
    cdef int64_t row, i, left, wanted, elapsed = 0
    cdef int32_t _
    cdef bint taken
    cdef uint64_t random
    with nogil:
        for row in range(streams.shape[0]):
            left = 0
            for i in range(indptr[row], indptr[row + 1]):
                left += counts[i]
            wanted, random = left // 2, streams[row]
            for i in range(indptr[row], indptr[row + 1]):
                for _ in range(counts[i]):
                    checkpoint(&elapsed, 5)
                    taken = next_uniform(&random) * left < wanted
                    sampled[i] += taken
                    wanted -= taken
                    left -= 1
    return np.asarray(sampled)


def log_likelihoods(
    const int64_t[::1] indptr, const int32_t[::1] indices, const int32_t[::1] counts,
    const double[:, ::1] theta, const double[:, :] components,
):
    """Per row, the log-probability of its tokens under its mixture of the topics."""
    cdef double[::1] result = np.zeros(theta.shape[0])
    cdef int64_t row, i, elapsed = 0
    cdef Py_ssize_t k
    cdef double probability
    with nogil:
        for row in range(theta.shape[0]):
            for i in range(indptr[row], indptr[row + 1]):
                checkpoint(&elapsed, 10 + theta.shape[1])
                probability = 0
                for k in range(theta.shape[1]):
                    probability += theta[row, k] * components[k, indices[i]]
                result[row] += counts[i] * log(probability)
    return np.asarray(result)
