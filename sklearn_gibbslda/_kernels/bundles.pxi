# The dense kernel's draws from long rows, whose running sums would outgrow the first cache.
#
# A row is cut into slabs of 32 topics, and the four topics of a slab that stand in one column
# are a bundle. Sums are stored once a slab, so draws.pxi draws a bundle as it would a topic.
# The slab's bounds are then computed again, and one of the bundle's topics is drawn plainly.
# A relaxed draw starts anywhere on the arc of the old topic's bundle, and so is still reversible.


cdef inline void prefetch_slab(const count_t* counts) noexcept nogil:
    prefetch(counts)
    if count_t is int32_t:
        prefetch(counts + 16)


cdef inline void invert_totals(Dense* s) noexcept nogil:
    cdef const int32_t* totals = s.totals
    cdef const float* excess = s.excess
    cdef const float* real = s.real
    cdef float* floor = s.floor
    cdef float* inverse = s.inverse
    cdef Py_ssize_t k
    cdef twins lowest, is_topic
    for k in range(0, s.width, 16):
        lowest = add_twins(load_int32_twins(totals + k), load_twins(excess + k))
        is_topic = load_twins(real + k)
        store_twins(floor + k, mul_twins(lowest, is_topic))
        store_twins(inverse + k, divide_twins(is_topic, lowest))


cdef inline void weigh_bundles(
    Dense* s, Batch* batch, Py_ssize_t first, bint docs_repeat,
    const int32_t* next_docs, const int32_t* next_words,
    const doc_count_t* doc_table, const word_count_t* word_table,
) noexcept nogil:
    """Store the running sums of two tokens' bundles."""
    cdef const float* alpha = s.alpha
    cdef const float* inverse = s.inverse
    cdef float* sums = s.sums + first * LANES
    cdef Py_ssize_t k, t, width = s.width, n_topics = s.n_topics
    cdef const doc_count_t* doc[2]
    cdef const word_count_t* word[2]
    cdef const doc_count_t* next_doc[2]
    cdef const word_count_t* next_word[2]
    cdef twins slack[2]
    cdef twins beta[2]
    cdef twins weights[2]
    cdef twins running = splat_twins(0)
    for t in range(2):
        doc[t] = <doc_count_t*>batch.doc_row[first + t]
        word[t] = <word_count_t*>batch.word_row[first + t]
        next_doc[t] = doc_table + next_docs[first + t] * width
        next_word[t] = word_table + next_words[first + t] * width
        slack[t] = splat_twins(batch.doc_slack[first + t])
        beta[t] = splat_twins(batch.beta[first + t])
    for k in range(0, width, 32):
        for t in range(2):
            prefetch_slab(next_doc[t] + k)
            prefetch_slab(next_word[t] + k)
            weights[t] = bound_twins(
                doc[t], word[t], alpha, inverse, k, docs_repeat, slack[t], beta[t])
        if k + 16 < n_topics:
            for t in range(2):
                weights[t] = add_twins(weights[t], bound_twins(
                    doc[t], word[t], alpha, inverse, k + 16, docs_repeat, slack[t], beta[t]))
        running = add_twins(running, add_twins(
            elder_twins(weights[0], weights[1]), younger_twins(weights[0], weights[1])))
        store_twins(sums, running)
        sums += STEP


cdef inline void draw_within_bundles(
    Dense* s, Batch* batch, Py_ssize_t size, bint docs_repeat,
    const doc_count_t* doc_table, const word_count_t* word_table,
) noexcept nogil:
    """Turn the bundles in `topic` into topics."""
    cdef const float* alpha = s.alpha
    cdef const float* inverse = s.inverse
    cdef int32_t* drawn = batch.draws.topic
    cdef float bounds[BATCH][SLAB]
    cdef float running[BUNDLE]
    cdef const float* column
    cdef float target
    cdef Py_ssize_t t, i, k
    fill_uniform(&batch.streams, batch.draws.uniform)
    for t in range(size):
        k = (drawn[t] >> 3) * SLAB
        drawn[t] = k + (drawn[t] & 7)
        for i in range(0, SLAB, 16):
            store_twins(&bounds[t][i], bound_twins(
                <doc_count_t*>batch.doc_row[t], <word_count_t*>batch.word_row[t], alpha, inverse,
                k + i, docs_repeat, splat_twins(batch.doc_slack[t]), splat_twins(batch.beta[t])))
    for t in range(size):
        column = &bounds[t][drawn[t] & 7]
        running[0] = column[0]
        for i in range(1, BUNDLE):
            running[i] = running[i - 1] + column[i * LANES]
        target = running[BUNDLE - 1] * batch.draws.uniform[t]
        drawn[t] += LANES * count_passed(running, 1, BUNDLE - 1, bits_of(&target) + 1)


cdef void draw_by_bundles(
    Dense* s, Batch* batch, const int32_t* next_docs, const int32_t* next_words,
    Py_ssize_t size, bint docs_repeat,
    const doc_count_t* doc_table, const word_count_t* word_table,
) noexcept nogil:
    """Draw a topic from each token's bounds, for a batch that is out of the counts."""
    cdef Py_ssize_t t
    invert_totals(s)
    for t in range(0, size, 2):
        if docs_repeat:
            weigh_bundles(s, batch, t, True, next_docs, next_words, doc_table, word_table)
        else:
            weigh_bundles(s, batch, t, False, next_docs, next_words, doc_table, word_table)
    draw_from_sums(s, batch, s.width // SLAB, size)
    draw_within_bundles(s, batch, size, docs_repeat, doc_table, word_table)
