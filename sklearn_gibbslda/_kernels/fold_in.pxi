# Gibbs sampling of new documents with the topics held fixed: p(k) ~ (n_dk + alpha_k) phi_wk.
#
# Documents are then independent, so each place of a batch runs one document with its own
# random stream, and nothing about it depends on its neighbours. The estimate adds up
# every token's conditional probabilities, which vary less than its draws.

cdef enum:
    FLUSH_STEPS = 4096  # float32 sums move to float64 before they lose digits


ctypedef struct Walker:
    int64_t row          # -1 when idle
    int64_t step, burn_in, end, pause  # in draws; something is due at `pause`
    const int32_t* words
    uint16_t* topics
    Py_ssize_t position, length
    int32_t* counts      # n_dk
    float* weights       # n_dk + alpha_k
    float* expected


ctypedef struct FoldIn:
    const float* phi
    float* alpha
    float* sums
    Py_ssize_t n_topics, width
    Streams streams


cdef inline void recount(FoldIn* s, Walker* walker, Py_ssize_t k, int change) noexcept nogil:
    walker.counts[k] += change
    walker.weights[k] = walker.counts[k] + s.alpha[k]


cdef inline void weigh_walkers(
    Walker* walkers, const float** phi, float* sums, Py_ssize_t width, int n
) noexcept nogil:
    """Store the running sums of `n` walkers' tokens, in one loop."""
    cdef Py_ssize_t t, k
    cdef const float* weights[GROUP]
    cdef const float* row[GROUP]
    cdef lanes running[GROUP]
    for t in range(n):
        weights[t], row[t], running[t] = walkers[t].weights, phi[t], splat(0)
    for k in range(0, width, 8):
        for t in range(n):
            running[t] = add(running[t], mul(load(weights[t] + k), load(row[t] + k)))
            store(sums + k * BATCH + t * LANES, running[t])


cdef inline void add_probabilities(
    Walker* walker, const float* phi, float total, Py_ssize_t width
) noexcept nogil:
    cdef const float* weights = walker.weights
    cdef float* out = walker.expected
    cdef lanes scale = splat(1 / total)
    cdef Py_ssize_t k
    for k in range(0, width, 8):
        store(out + k, add(load(out + k), mul(mul(load(weights + k), load(phi + k)), scale)))


cdef void step_walkers(
    FoldIn* s, Walker* walkers, Py_ssize_t size, int64_t n_steps
) noexcept nogil:
    """Let each of `size` walkers resample its next `n_steps` tokens."""
    cdef Py_ssize_t t, k, width = s.width, n_grouped = size // GROUP * GROUP
    cdef int64_t _
    cdef const float* phi[BATCH]
    cdef int32_t coming[BATCH]
    cdef Walker* walker
    cdef Draws draws
    memset(&draws, 0, sizeof(Draws))
    for _ in range(n_steps):
        for t in range(size):
            walker = &walkers[t]
            recount(s, walker, walker.topics[walker.position], -1)
            phi[t] = s.phi + walker.words[walker.position] * width
            coming[t] = walker.words[walker.position + 1]
        fill_uniform(&s.streams, draws.uniform)
        for t in range(0, n_grouped, 4):
            prefetch_group(<const int32_t*>s.phi, coming + t, width)
            weigh_walkers(walkers + t, phi + t, s.sums + t * LANES, width, GROUP)
        for t in range(n_grouped, size):
            weigh_walkers(walkers + t, phi + t, s.sums + t * LANES, width, 1)
        draw_batch(&draws, s.sums, width // LANES, size)
        for t in range(size):
            walker = &walkers[t]
            if walker.step >= walker.burn_in:
                add_probabilities(walker, phi[t], draws.total[t], width)
            k = draws.topic[t]
            if k >= s.n_topics:  # only by rounding
                k = walker.topics[walker.position] % s.n_topics
            walker.topics[walker.position] = k
            recount(s, walker, k, 1)
            k = walker.position + 1
            walker.position = k & -<Py_ssize_t>(k < walker.length)
    for t in range(size):
        walkers[t].step += n_steps


cdef inline void swap_places(FoldIn* s, Walker* walkers, int a, int b) noexcept nogil:
    walkers[a], walkers[b] = walkers[b], walkers[a]
    s.streams.a[a], s.streams.b[a] = s.streams.a[b], s.streams.b[b]
    s.streams.c[a], s.streams.d[a] = s.streams.c[b], s.streams.d[b]


def fold_in(
    const int64_t[::1] rows, const int64_t[::1] token_starts, const int32_t[::1] words,
    uint16_t[::1] topics, const uint64_t[::1] seeds, const int64_t[::1] n_burn_in,
    const int64_t[::1] n_sweeps, const float[:, ::1] phi, const double[::1] alpha,
    double[:, ::1] expected,
):
    """Sample the non-empty documents `rows`, writing their final `topics`.

    `words` indexes the padded rows of `phi` and has one spare element at its end. Each
    token's probabilities in the sweeps after burn-in are added to its row of `expected`.
    """
    cdef Py_ssize_t n_topics = alpha.shape[0], width = phi.shape[1], size = 0, fed = 0, t, k
    # One place past the padding is the topic of tokens not yet drawn.
    cdef Py_ssize_t stride = width + LANES
    cdef list memory = []
    cdef float* storage = <float*>scratch(memory, (3 * BATCH + 1) * stride * sizeof(float))
    cdef Walker walkers[BATCH]
    cdef Walker* walker
    cdef int64_t n_steps, row, elapsed = 0
    cdef uint64_t seed
    cdef FoldIn s
    memset(&s, 0, sizeof(FoldIn))
    s.phi, s.n_topics, s.width = &phi[0, 0], n_topics, width
    s.sums, s.alpha = new_sums(memory, width), storage
    for k in range(n_topics):
        s.alpha[k] = alpha[k]
    for t in range(BATCH):
        walkers[t].weights = storage + (1 + 3 * t) * stride
        walkers[t].expected = walkers[t].weights + stride
        walkers[t].counts = <int32_t*>(walkers[t].expected + stride)
    with nogil:
        while True:
            while size < BATCH and fed < rows.shape[0]:
                walker = &walkers[size]
                walker.row = row = rows[fed]
                walker.length = token_starts[row + 1] - token_starts[row]
                walker.words, walker.topics = &words[token_starts[row]], &topics[token_starts[row]]
                walker.position = walker.step = walker.pause = 0
                walker.burn_in = n_burn_in[row] * walker.length
                walker.end = n_sweeps[row] * walker.length
                memset(walker.counts, 0, stride * sizeof(int32_t))
                memcpy(walker.weights, s.alpha, width * sizeof(float))
                for k in range(walker.length):
                    walker.topics[k] = width
                seed = seeds[row]
                seed_stream(&s.streams, size, &seed)
                size += 1
                fed += 1
            if size == 0:
                break
            n_steps = FLUSH_STEPS
            for t in range(size):
                walker = &walkers[t]
                if walker.step == walker.pause:
                    walker.pause = min(
                        walker.step + FLUSH_STEPS,
                        walker.burn_in if walker.step < walker.burn_in else walker.end)
                n_steps = min(n_steps, walker.pause - walker.step)
            n_steps = min(n_steps, 1 + 1_000_000 // width)
            checkpoint(&elapsed, n_steps * (size + 2) * (10 + width // 4))
            step_walkers(&s, walkers, size, n_steps)
            for t in range(size - 1, -1, -1):
                walker = &walkers[t]
                if walker.step == walker.pause and walker.step > walker.burn_in:
                    for k in range(n_topics):
                        expected[walker.row, k] += walker.expected[k]
                        walker.expected[k] = 0
                if walker.step == walker.end:
                    size -= 1
                    swap_places(&s, walkers, t, size)


def fixed_point(
    const float[:, ::1] phi, const int32_t[::1] repeats, const double[::1] alpha, int n_steps
):
    """Iterate one document's expected topic counts. Row i of `phi` is its i-th cell's."""
    cdef Py_ssize_t n_topics = alpha.shape[0], width = phi.shape[1], cell, first, k
    cdef double[::1] counts = np.full(n_topics, np.sum(repeats) / n_topics)
    cdef list memory = []
    cdef float* weights = <float*>scratch(memory, 2 * width * sizeof(float))
    cdef float* pull = weights + width
    cdef const float* row
    cdef int64_t elapsed = 0
    cdef int _
    cdef lanes running, scale
    with nogil:
        for _ in range(n_steps):
            for k in range(n_topics):
                weights[k] = counts[k] + alpha[k]
                counts[k] = 0
            for first in range(0, phi.shape[0], 256):
                checkpoint(&elapsed, 256 * (5 + width // 4))
                for cell in range(first, min(first + 256, phi.shape[0])):
                    row, running = &phi[cell, 0], splat(0)
                    for k in range(0, width, 8):
                        running = add(running, mul(load(weights + k), load(row + k)))
                    scale = splat(repeats[cell] / sum_lanes(running))
                    for k in range(0, width, 8):
                        store(pull + k, add(load(pull + k), mul(load(row + k), scale)))
                for k in range(n_topics):
                    counts[k] += <double>pull[k] * weights[k]
                    pull[k] = 0
    return np.asarray(counts)
