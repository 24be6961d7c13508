from libc.stdint cimport int64_t


cdef inline int checkpoint(int64_t* elapsed, int64_t cost) except -1 nogil:
    """Add `cost`, in rough nanoseconds, and look for an interrupt every 30 ms or so."""
    elapsed[0] += cost
    if elapsed[0] > 30_000_000:
        elapsed[0] = 0
        poll_interrupts()
    return 0


cdef inline int poll_interrupts() except -1 with gil:
    from sklearn_gibbslda._kernels.interrupts import poll
    poll()
    return 0
