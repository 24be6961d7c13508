"""One pass that tells whether a CSR matrix already holds clean counts."""
from libc.stdint cimport int32_t, int64_t

from .checkpoints cimport checkpoint

ctypedef fused index_t:
    int32_t
    int64_t

ctypedef fused count_t:
    int32_t
    int64_t
    float
    double


def is_clean(
    const index_t[::1] indptr, const index_t[::1] indices, const count_t[::1] counts,
    int64_t n_columns, int32_t largest_total,
):
    """Whether the structure is sound, each row's columns ascend, and the counts are whole,
    positive and at most `largest_total` in all. It trusts nothing about the arrays.
    """
    cdef int64_t n_rows = indptr.shape[0] - 1, n_cells = indices.shape[0]
    cdef int64_t row, i, previous, total = 0, elapsed = 0
    cdef count_t count
    if n_rows < 0 or counts.shape[0] != n_cells or indptr[0] != 0 or indptr[n_rows] != n_cells:
        return False
    with nogil:
        for row in range(n_rows):
            if not indptr[row] <= indptr[row + 1] <= n_cells:
                with gil:
                    return False
            previous = -1
            for i in range(indptr[row], indptr[row + 1]):
                count = counts[i]
                # NaN fails the test of range, so that only numbers in range are cast.
                if not (
                    previous < indices[i] < n_columns
                    and 1 <= count <= largest_total
                    and count == <int32_t>count
                ):
                    with gil:
                        return False
                previous = indices[i]
                total += <int32_t>count
            checkpoint(&elapsed, 2 + indptr[row + 1] - indptr[row])
    return total <= largest_total
