"""Topic counts per document or per word, and the summaries taken from them."""
import numpy as np

from libc.math cimport lgamma, log
from libc.stdint cimport uint64_t

from .checkpoints cimport checkpoint
from .lanes cimport LANES, greater_bits, lowest_bit, splat

cdef enum:
    # Smaller counts are tallied in a table, of at most so many entries, and the others listed.
    HISTOGRAM_BINS = 64
    HISTOGRAM_SIZE = 1 << 20

ctypedef fused sum_t:
    uint16_t
    uint32_t
    uint64_t


def aligned_zeros(Py_ssize_t size, dtype):
    """Zeros that start on a cache line."""
    raw = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start:start + raw.size - 64].view(dtype)


def padded_width(Py_ssize_t n_topics):
    return (n_topics + LANES - 1) // LANES * LANES


cdef inline int read_dense(
    const count_t* row, Py_ssize_t width, int32_t* topics, int32_t* counts
) noexcept nogil:
    cdef int n = 0, first, j
    cdef uint64_t occupied
    for first in range(0, width, 64):
        occupied = 0
        for j in range(0, min(64, width - first), 8):
            occupied |= <uint64_t>greater_bits(load_counts(row + first + j), splat(0)) << j
        while occupied:
            topics[n] = first + lowest_bit(occupied)
            counts[n] = row[topics[n]]
            occupied &= occupied - 1
            n += 1
    return n


cdef inline void add_row(sum_t* sums, const count_t* row, Py_ssize_t n_topics) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(n_topics):
        sums[k] += row[k]


cdef inline int read_list(
    const uint32_t* row, Py_ssize_t width, int32_t* spread, uint64_t* marks, int32_t* topics,
    int32_t* counts,
) noexcept nogil:
    """`spread` has a zero for each topic and `marks` a clear bit, and they are left so."""
    cdef int n = 0, word
    cdef uint32_t i, k
    cdef uint64_t occupied
    for i in range(1, row[0] + 1):
        k = row[i] >> 16
        spread[k] += row[i] & FULL_ENTRY
        marks[k // 64] |= <uint64_t>1 << k % 64
    for word in range((width + 63) // 64):
        occupied, marks[word] = marks[word], 0
        while occupied:
            topics[n] = k = 64 * word + lowest_bit(occupied)
            counts[n], spread[k] = spread[k], 0
            occupied &= occupied - 1
            n += 1
    return n


cdef class RowReader:
    """The non-zero counts of one row at a time, by ascending topic, whatever the table's layout."""

    cdef Table table
    cdef int32_t[:, ::1] buffers
    cdef uint64_t[::1] marks
    cdef int32_t* topics
    cdef int32_t* counts
    cdef int64_t elapsed

    def __init__(self, CountTable source):
        self.table = source.table
        self.buffers = np.zeros((3, source.n_topics), np.int32)
        self.marks = np.zeros(source.table.width // 64 + 1, np.uint64)
        self.topics = &self.buffers[0, 0]
        self.counts = &self.buffers[1, 0]

    cdef int read(self, Py_ssize_t row) except -1 nogil:
        cdef Py_ssize_t width = self.table.width
        checkpoint(&self.elapsed, 50 + width)
        if self.table.layout == NARROW:
            return read_dense(
                <uint16_t*>self.table.data + row * width, width, self.topics, self.counts)
        if self.table.layout == WIDE:
            return read_dense(
                <int32_t*>self.table.data + row * width, width, self.topics, self.counts)
        return read_list(
            list_of(&self.table, row), width, &self.buffers[2, 0], &self.marks[0], self.topics,
            self.counts)


cdef inline void add_count(
    Table* table, Py_ssize_t row, int32_t topic, int32_t count
) noexcept nogil:
    if table.layout == NARROW:
        (<uint16_t*>table.data)[row * table.width + topic] += count
    elif table.layout == WIDE:
        (<int32_t*>table.data)[row * table.width + topic] += count
    else:
        list_add(list_of(table, row), topic, count)


cdef class CountTable:
    """A zeroed table whose row i can hold `row_totals[i]` tokens."""

    def __init__(self, row_totals, Py_ssize_t n_topics, bint sparse):
        cdef const int64_t[::1] starts
        self.n_rows = len(row_totals)
        self.n_topics = n_topics
        self.capacity = row_totals.sum()
        self.table.width = padded_width(n_topics)
        self.table.largest_total = row_totals.max(initial=0)
        if sparse:
            self.table.layout = LISTS
            room = np.minimum(row_totals, n_topics + row_totals // FULL_ENTRY)
            starts = self.starts = np.concatenate([[0], np.cumsum(1 + room + LIST_MARGIN)])
            self.table.starts, self.table.longest_list = &starts[0], room.max(initial=0)
            self.storage = np.zeros(starts[self.n_rows] + 1, np.uint32)
        else:
            if n_topics > WIDEST_UNBUNDLED:
                self.table.width = (n_topics + SLAB - 1) // SLAB * SLAB
            self.table.layout = NARROW if self.table.largest_total <= 0xFFFF else WIDE
            self.storage = aligned_zeros(
                self.n_rows * self.table.width,
                np.uint16 if self.table.layout == NARROW else np.int32,
            )
        self.table.data = <void*><size_t>self.storage.ctypes.data

    @property
    def largest_total(self):
        """The most tokens that a row can hold."""
        return self.table.largest_total

    def add_tokens(self, const int32_t[::1] rows, const uint16_t[::1] topics):
        """Count token i in the cell (rows[i], topics[i]). Returns the topics' totals."""
        cdef int64_t[::1] totals = np.zeros(self.n_topics, np.int64)
        cdef int64_t i, elapsed = 0
        cdef Table table = self.table
        with nogil:
            for i in range(topics.shape[0]):
                checkpoint(&elapsed, 20)
                add_count(&table, rows[i], topics[i], 1)
                totals[topics[i]] += 1
        return np.asarray(totals)

    def add_matrix(
        self, const int64_t[::1] indptr, const int32_t[::1] topics, const int32_t[::1] counts
    ):
        """Add a CSR matrix of positive counts."""
        cdef int64_t row, i, elapsed = 0
        cdef Table table = self.table
        with nogil:
            for row in range(self.n_rows):
                checkpoint(&elapsed, 5 + 10 * (indptr[row + 1] - indptr[row]))
                for i in range(indptr[row], indptr[row + 1]):
                    add_count(&table, row, topics[i], counts[i])

    def entries(self):
        """The non-zero cells as CSR arrays (counts, topics, row starts)."""
        cdef RowReader reader = RowReader(self)
        cdef int64_t[::1] starts = np.zeros(self.n_rows + 1, np.int64)
        cdef int32_t[:, ::1] found = np.empty(
            (2, min(self.capacity, self.n_rows * self.n_topics)), np.int32)
        cdef Py_ssize_t row, n = 0, i
        with nogil:
            for row in range(self.n_rows):
                for i in range(reader.read(row)):
                    found[0, n] = reader.counts[i]
                    found[1, n] = reader.topics[i]
                    n += 1
                starts[row + 1] = n
        counts, topics = np.asarray(found)[:, :n].copy()
        return counts, topics, np.asarray(starts)

    def histogram(self, const int32_t[::1] groups=None):
        """Arrays (label, count, n): n cells with that label have that positive count.

        A cell's label is its topic, or its row's entry in `groups`.
        """
        cdef RowReader reader = RowReader(self)
        cdef bint by_topic = groups is None
        n_labels = self.n_topics if by_topic else int(np.max(groups, initial=0)) + 1
        cdef Py_ssize_t n_bins = max(1, min(HISTOGRAM_BINS, HISTOGRAM_SIZE // n_labels))
        cdef int64_t[:, ::1] small = np.zeros((n_bins, n_labels), np.int64)
        cdef int32_t[:, ::1] large = np.empty(
            (min(self.capacity // n_bins, self.n_rows * self.n_topics), 2), np.int32)
        cdef Py_ssize_t row, n = 0, i, label
        with nogil:
            for row in range(self.n_rows):
                for i in range(reader.read(row)):
                    label = reader.topics[i] if by_topic else groups[row]
                    if reader.counts[i] < n_bins:
                        small[reader.counts[i], label] += 1
                    else:
                        large[n, 0] = label
                        large[n, 1] = reader.counts[i]
                        n += 1
        counts, labels = np.nonzero(small)
        listed = np.asarray(large)[:n]
        return (
            np.concatenate([labels, listed[:, 0]]),
            np.concatenate([counts, listed[:, 1]]),
            np.concatenate([np.asarray(small)[counts, labels], np.ones(n, np.int64)]),
        )

    def add_to(self, sum_t[:, ::1] sums):
        """Add the counts to `sums`, whose type must be wide enough."""
        cdef Table table = self.table
        cdef int64_t row, i, elapsed = 0
        cdef const uint32_t* entries
        cdef sum_t* out
        with nogil:
            for row in range(self.n_rows):
                checkpoint(&elapsed, 2 * table.width)  # fresh pages of `sums` are slow
                out = &sums[row, 0]
                if table.layout == NARROW:
                    add_row(out, <uint16_t*>table.data + row * table.width, self.n_topics)
                elif table.layout == WIDE:
                    add_row(out, <int32_t*>table.data + row * table.width, self.n_topics)
                else:
                    entries = list_of(&table, row)
                    for i in range(1, entries[0] + 1):
                        out[entries[i] >> 16] += entries[i] & FULL_ENTRY

    def pooling_gains(self, double prior):
        """Entry (a, b), a < b: the sum over rows of f(n_a + n_b) - f(n_a) - f(n_b).

        With f(n) = log Gamma(n + prior) - log Gamma(prior), that is what the rows add to
        the log-likelihood if two topics become one. In entry (a, a), b is all the other topics.
        """
        cdef RowReader reader = RowReader(self)
        cdef double[:, ::1] gains = np.zeros((self.n_topics, self.n_topics))
        cdef double[::1] known = np.zeros(min(self.capacity + 1, 1 << 14))
        cdef double[::1] alone = np.empty(self.n_topics)
        cdef Py_ssize_t row, n, i, j, total, topic, other
        cdef double whole
        with nogil:
            for i in range(1, known.shape[0]):
                known[i] = known[i - 1] + log(i - 1 + prior)
            for row in range(self.n_rows):
                n, total = reader.read(row), 0
                for j in range(n):
                    total += reader.counts[j]
                whole = log_rising(total, prior, &known[0], known.shape[0])
                for j in range(n):
                    checkpoint(&reader.elapsed, 3 * j)
                    alone[j] = log_rising(reader.counts[j], prior, &known[0], known.shape[0])
                    topic = reader.topics[j]
                    gains[topic, topic] += whole - alone[j] - log_rising(
                        total - reader.counts[j], prior, &known[0], known.shape[0]
                    )
                    for i in range(j):
                        other = reader.topics[i]
                        gains[max(topic, other), min(topic, other)] += log_rising(
                            reader.counts[i] + reader.counts[j], prior, &known[0], known.shape[0]
                        ) - alone[i] - alone[j]
        return np.asarray(gains).T


cdef inline double log_rising(
    Py_ssize_t n, double prior, const double* known, Py_ssize_t n_known
) noexcept nogil:
    return known[n] if n < n_known else lgamma(n + prior) - lgamma(prior)
