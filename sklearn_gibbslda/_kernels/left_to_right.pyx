"""A document's probability under fixed topics, one token after another.

Particles hold topics for the tokens so far, and their mean prediction of the next token
is one factor of the probability. Selecting particles by that prediction keeps them a
sample of the posterior, which the few Gibbs updates in between would not.
"""
import numpy as np

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from .checkpoints cimport checkpoint
from .streams cimport next_uniform


cdef inline double accumulate(
    const double* phi, const double* alpha, const int32_t* counts, double* sums,
    Py_ssize_t n_topics,
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(n_topics):
        total += phi[k] * (counts[k] + alpha[k])
        sums[k] = total
    return total


cdef inline uint16_t draw(const double* sums, Py_ssize_t n_topics, uint64_t* random) noexcept nogil:
    cdef double target = next_uniform(random) * sums[n_topics - 1]
    cdef Py_ssize_t k, topic = 0
    for k in range(n_topics - 1):
        topic += sums[k] <= target
    return <uint16_t>topic


cdef void choose_parents(
    const double[::1] weights, double total, int32_t[::1] offspring, int32_t[::1] parents,
    uint64_t* random,
) noexcept nogil:
    """Systematic resampling in which survivors keep their places, to save copying."""
    cdef Py_ssize_t particle, parent = 0, n_particles = weights.shape[0]
    cdef double offset = next_uniform(random), reach = weights[0]
    offspring[:] = 0
    for particle in range(n_particles):
        while reach < (particle + offset) * total / n_particles and parent < n_particles - 1:
            parent += 1
            reach += weights[parent]
        offspring[parent] += 1
    parent = 0
    for particle in range(n_particles):
        parents[particle] = particle
        if offspring[particle] == 0:
            while offspring[parent] < 2:
                parent += 1
            offspring[parent] -= 1
            parents[particle] = parent


def log_probability(
    const int32_t[::1] words, const double[:, ::1] phi, const double[::1] alpha,
    Py_ssize_t n_particles, Py_ssize_t n_revisits, uint64_t seed,
):
    """Estimate log p(words), where `words` index the rows of `phi`.

    Before each token, every particle redraws up to `n_revisits` earlier ones, in rotation.
    """
    cdef Py_ssize_t n_topics = alpha.shape[0], n, particle, parent, step, visits, i, cursor = 0
    cdef uint16_t[:, ::1] topics = np.zeros((n_particles, words.shape[0]), np.uint16)
    cdef int32_t[:, ::1] counts = np.zeros((n_particles, n_topics), np.int32)
    cdef double[:, ::1] sums = np.empty((n_particles, n_topics))
    cdef double[::1] weights = np.empty(n_particles)
    cdef int32_t[::1] offspring = np.empty(n_particles, np.int32)
    cdef int32_t[::1] parents = np.empty(n_particles, np.int32)
    cdef double total, result = 0, alpha_sum = np.sum(alpha)
    cdef int64_t elapsed = 0
    cdef int32_t* own
    cdef double* own_sums
    with nogil:
        for n in range(words.shape[0]):
            total, visits = 0, min(n, n_revisits)
            for particle in range(n_particles):
                own, own_sums = &counts[particle, 0], &sums[particle, 0]
                for step in range(visits):
                    checkpoint(&elapsed, 20 + 2 * n_topics)
                    i = (cursor + step) % n
                    own[topics[particle, i]] -= 1
                    accumulate(&phi[words[i], 0], &alpha[0], own, own_sums, n_topics)
                    topics[particle, i] = draw(own_sums, n_topics, &seed)
                    own[topics[particle, i]] += 1
                checkpoint(&elapsed, 40 + 2 * n_topics)
                weights[particle] = accumulate(
                    &phi[words[n], 0], &alpha[0], own, own_sums, n_topics)
                total += weights[particle]
            if n:
                cursor = (cursor + visits) % n
            result += log(total / (n_particles * (n + alpha_sum)))

            choose_parents(weights, total, offspring, parents, &seed)
            for particle in range(n_particles):
                parent = parents[particle]
                if parent != particle:
                    checkpoint(&elapsed, 20 + n_topics + n // 4)
                    memcpy(&topics[particle, 0], &topics[parent, 0], n * sizeof(uint16_t))
                    memcpy(&counts[particle, 0], &counts[parent, 0], n_topics * sizeof(int32_t))
            for particle in range(n_particles):
                checkpoint(&elapsed, 10 + n_topics)
                topics[particle, n] = draw(&sums[parents[particle], 0], n_topics, &seed)
                counts[particle, topics[particle, n]] += 1
    return result
