from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memmove

from .lanes cimport load_int32, load_uint16, lanes


cdef enum Layout:
    NARROW  # dense rows of uint16, padded with zeros to `width`
    WIDE    # the same, of int32
    LISTS   # per row, entries `topic << 16 | count` in ascending order


cdef enum:
    # A larger count takes several entries, and only the first of them may be less than
    # full. So a list follows from its counts alone, whatever moves led to them.
    FULL_ENTRY = 0xFFFF


ctypedef struct Table:
    Layout layout
    Py_ssize_t width
    void* data
    # LISTS: where each row begins in `data`. Its length stands there, then its entries.
    const int64_t* starts


ctypedef fused count_t:
    uint16_t
    int32_t


cdef class CountTable:
    cdef Table table
    cdef readonly Py_ssize_t n_rows, n_topics
    cdef int64_t capacity
    cdef object storage, starts

    cdef int adopt(self, n_rows, n_topics, capacity, storage, starts) except -1


cdef inline lanes load_counts(const count_t* counts) noexcept nogil:
    if count_t is uint16_t:
        return load_uint16(counts)
    else:
        return load_int32(counts)


cdef inline uint32_t* list_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return <uint32_t*>table.data + table.starts[row]


cdef inline uint32_t* find_entry(uint32_t* row, uint32_t topic) noexcept nogil:
    """The first entry of `topic`, or the place where it belongs."""
    cdef uint32_t* before = row
    cdef uint32_t key = topic << 16, span = row[0] + 1, half
    while span > 1:
        half = span // 2
        before = before + half if before[half] < key else before
        span -= half
    return before + 1


cdef inline void list_add(uint32_t* row, uint32_t topic, uint32_t count) noexcept nogil:
    cdef uint32_t* entry = find_entry(row, topic)
    cdef uint32_t* end = row + 1 + row[0]
    if entry < end and entry[0] >> 16 == topic:
        count += entry[0] & FULL_ENTRY
    else:
        memmove(entry + 1, entry, (end - entry) * sizeof(uint32_t))
        row[0] += 1
    while count > FULL_ENTRY:
        entry[0] = topic << 16 | FULL_ENTRY
        memmove(entry + 1, entry, (row + 1 + row[0] - entry) * sizeof(uint32_t))
        row[0] += 1
        count -= FULL_ENTRY
    entry[0] = topic << 16 | count


cdef inline void list_decrement(uint32_t* row, uint32_t* entry) noexcept nogil:
    """Take a token from the first entry of a topic."""
    entry[0] -= 1
    if entry[0] & FULL_ENTRY == 0:
        memmove(entry, entry + 1, (row + row[0] - entry) * sizeof(uint32_t))
        row[0] -= 1
