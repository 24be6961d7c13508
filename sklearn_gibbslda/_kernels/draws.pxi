# Drawing a topic from weights summed down eight columns.
#
# Topic k stands in column k % 8. A kernel stores running sums, `stride` floats apart:
# step j holds each column's weight over topics 0 to 8 j + 7. A draw picks a column from
# the last step, then searches down that column. No sum runs across a vector.
#
# A relaxed draw lays the weights round a circle. It takes a uniform point on the old topic's
# arc and turns it by 0.4 to 0.6 of the circle. A turn is as likely as its reverse, so the
# move is reversible for the weights, and it leaves the old topic more often than a plain draw.

cdef enum:
    STEP = BATCH * LANES  # the stride when a batch's sums are interleaved


ctypedef struct Draws:
    float uniform[BATCH]
    float rest[BATCH]
    float total[BATCH]
    int32_t topic[BATCH]
    # Relaxed draws only.
    float turn[BATCH]
    int32_t old_place[BATCH]  # of the old topic among the running sums


cdef inline uint32_t bits_of(const float* value) noexcept nogil:
    """Non-negative floats are ordered like their bits, and integer compares are cheaper."""
    cdef uint32_t bits = 0
    memcpy(&bits, value, sizeof(float))
    return bits


cdef inline Py_ssize_t search_column(
    const float* column, Py_ssize_t stride, Py_ssize_t n_steps, const float* rest
) noexcept nogil:
    """The first step whose sum exceeds `rest`, or the last step."""
    cdef uint32_t bound = bits_of(rest)
    cdef Py_ssize_t step = 0, half
    while n_steps > 1:
        half = n_steps >> 1
        step += half & -<Py_ssize_t>(bits_of(column + (step + half - 1) * stride) <= bound)
        n_steps -= half
    return step


cdef inline uint32_t count_passed(
    const float* sums, Py_ssize_t stride, int n, uint32_t bound
) noexcept nogil:
    cdef uint32_t passed = 0
    cdef int i
    for i in range(n):
        passed += bits_of(sums + i * stride) < bound
    return passed


cdef inline void search_batch(
    Draws* draws, const float* sums, Py_ssize_t size, int n_steps, int fan
) noexcept nogil:
    """Search each token's column in two hops: among `fan` sections, then within one.

    The compares of a hop are independent, which makes this quicker than bisection.
    Steps past the last hold infinity.
    """
    cdef int section = n_steps // fan
    cdef Py_ssize_t t, step
    cdef uint32_t bound
    cdef const float* column
    for t in range(size):
        column, bound = sums + t * LANES + draws.topic[t], bits_of(&draws.rest[t]) + 1
        step = section * count_passed(column + (section - 1) * STEP, section * STEP, fan - 1, bound)
        step += count_passed(column + step * STEP, STEP, section - 1, bound)
        draws.topic[t] += LANES * step


cdef void bisect_batch(
    Draws* draws, const float* sums, Py_ssize_t size, Py_ssize_t n_steps
) noexcept nogil:
    """Search each token's column by bisections that run side by side."""
    cdef size_t place[BATCH]
    cdef Py_ssize_t t, jump
    for t in range(BATCH):
        place[t] = t * LANES + (draws.topic[t] if t < size else 0)
    while n_steps > 1:
        jump = (n_steps >> 1) * STEP
        for t in range(BATCH):
            place[t] += jump & -<Py_ssize_t>(
                bits_of(sums + place[t] + jump - STEP) <= bits_of(&draws.rest[t]))
        n_steps -= n_steps >> 1
    for t in range(size):
        draws.topic[t] += place[t] // STEP * LANES


cdef float* new_sums(list keep_alive, Py_ssize_t width) except NULL:
    """Room for a batch's running sums, after a step of zeros."""
    cdef Py_ssize_t i, size = max(width // LANES, 36) * STEP
    cdef float* sums = <float*>scratch(keep_alive, (STEP + size) * sizeof(float)) + STEP
    for i in range(width * BATCH, size):
        sums[i] = INFINITY
    return sums


cdef inline void draw_batch(
    Draws* draws, const float* sums, Py_ssize_t n_steps, Py_ssize_t size
) noexcept nogil:
    """Turn `uniform` into `topic`. Rounding can, very rarely, select a padding topic."""
    choose_columns(draws, sums, n_steps, size)
    search_columns(draws, sums, n_steps, size)


cdef inline void choose_columns(
    Draws* draws, const float* sums, Py_ssize_t n_steps, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(0, size, 8):
        draw_columns(
            sums + (n_steps - 1) * STEP + t * LANES,
            &draws.uniform[t], &draws.topic[t], &draws.rest[t], &draws.total[t])


cdef inline void choose_columns_relaxed(
    Draws* draws, const float* sums, Py_ssize_t n_steps, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(0, size, 8):
        turn_columns(
            sums + (n_steps - 1) * STEP + t * LANES, sums, STEP, &draws.old_place[t],
            &draws.uniform[t], &draws.turn[t], &draws.topic[t], &draws.rest[t])


cdef inline void search_columns(
    Draws* draws, const float* sums, Py_ssize_t n_steps, Py_ssize_t size
) noexcept nogil:
    """Turn the columns in `topic` into topics."""
    cdef Py_ssize_t t
    # Constant arguments let the compiler unroll the search.
    if n_steps == 1:
        return
    elif n_steps == 2:
        search_batch(draws, sums, size, 2, 1)
    elif n_steps == 3:
        search_batch(draws, sums, size, 3, 1)
    elif n_steps == 4:
        search_batch(draws, sums, size, 4, 1)
    elif n_steps <= 8:
        search_batch(draws, sums, size, 8, 2)
    elif n_steps <= 16:
        search_batch(draws, sums, size, 16, 4)
    elif n_steps <= 36:
        search_batch(draws, sums, size, 36, 6)
    else:
        bisect_batch(draws, sums, size, n_steps)
    for t in range(BATCH):
        draws.topic[t] = min(draws.topic[t], <int32_t>(LANES * n_steps - 1))
