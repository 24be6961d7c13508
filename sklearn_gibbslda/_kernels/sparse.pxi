# The sparse kernel, for large k. With factor_k = (n_dk + alpha_k) / (n_k + sum(beta)),
#
#     p(k) ~ n_wk factor_k + beta_w factor_k.
#
# Tokens come document by document, with that document's factors spread over a dense
# array. The mass falls into four parts, tried in this order:
#
#     stay    the first term at the token's own topic: nothing is written
#     word    the first term over the rest of the word's list, the only sum made per token
#     doc     beta_w n_dk / (n_k + sum(beta)) over the document's topics, a running total
#     smooth  beta_w alpha_k / (n_k + sum(beta)) over all topics, running totals by section

cdef enum:
    SECTION_SHIFT = 5
    PREFETCH_DISTANCE = 6


ctypedef struct Topic:
    int64_t total    # n_k
    float alpha
    float inverse    # 1 / (n_k + sum(beta))
    float lowered    # the same with one token fewer
    int32_t in_doc   # n_dk
    bint listed      # in the document's list, or among its newcomers
    int32_t padding


ctypedef struct Sparse:
    Table doc_topic
    Table word_topic
    Py_ssize_t n_topics
    const float* beta
    int32_t beta_mask  # as in the dense kernel
    float beta_sum
    int64_t elapsed
    Topic* topics
    float* factor
    double* sections
    float* sums
    # The document in hand. Its list is brought up to date when the sweep leaves it.
    uint32_t* doc_row
    uint32_t* newcomers
    Py_ssize_t n_newcomers


ctypedef struct Masses:
    double doc
    double smooth


cdef inline void shift_topic(Sparse* s, Masses* mass, Py_ssize_t k, int change) noexcept nogil:
    """Give topic k one more or one fewer token of the document in hand."""
    cdef Topic* topic = &s.topics[k]
    cdef double before = topic.inverse, smooth
    mass.doc -= before * topic.in_doc
    topic.in_doc += change
    topic.total += change
    if change < 0:
        topic.inverse = topic.lowered
        topic.lowered = 1 / (max(topic.total - 1, 0) + s.beta_sum)
    else:
        topic.lowered = topic.inverse
        topic.inverse = 1 / (topic.total + s.beta_sum)
    s.factor[k] = (topic.in_doc + topic.alpha) * topic.inverse
    mass.doc += <double>topic.inverse * topic.in_doc
    smooth = (topic.inverse - before) * topic.alpha
    mass.smooth += smooth
    s.sections[k >> SECTION_SHIFT] += smooth


cdef Masses add_up_masses(Sparse* s) noexcept nogil:
    """Sum afresh what is otherwise kept by adding and subtracting."""
    cdef Masses mass = Masses(0, 0)
    cdef Py_ssize_t k
    cdef Topic* topic
    memset(s.sections, 0, ((s.n_topics >> SECTION_SHIFT) + 1) * sizeof(double))
    for k in range(s.n_topics):
        topic = &s.topics[k]
        mass.doc += <double>topic.inverse * topic.in_doc
        mass.smooth += <double>topic.inverse * topic.alpha
        s.sections[k >> SECTION_SHIFT] += <double>topic.inverse * topic.alpha
    return mass


cdef inline double open_doc(Sparse* s, int32_t doc) noexcept nogil:
    """Spread a document's list over the topics, and return its mass."""
    cdef uint32_t* row = list_of(&s.doc_topic, doc)
    cdef Topic* topics = s.topics
    cdef float* factor = s.factor
    cdef uint32_t i, k
    cdef int32_t held
    cdef double mass = 0
    s.doc_row = row
    for i in range(1, row[0] + 1):
        k, held = row[i] >> 16, row[i] & FULL_ENTRY
        mass += <double>topics[k].inverse * held
        topics[k].in_doc += held
        topics[k].listed = True
        factor[k] = (topics[k].in_doc + topics[k].alpha) * topics[k].inverse
    return mass


cdef inline int32_t take_count(Topic* topics, float* factor, uint32_t k) noexcept nogil:
    cdef int32_t held = topics[k].in_doc
    topics[k].in_doc = 0
    topics[k].listed = False
    factor[k] = topics[k].alpha * topics[k].inverse
    return held


cdef inline void close_doc(Sparse* s) noexcept nogil:
    """Write the document's counts back, merging its newcomers into the list."""
    cdef uint32_t* row = s.doc_row
    cdef uint32_t* newcomers = s.newcomers
    cdef Topic* topics = s.topics
    cdef float* factor = s.factor
    cdef Py_ssize_t i, kept = 0
    cdef uint32_t k
    cdef int32_t held
    for i in range(1, row[0] + 1):
        k = row[i] >> 16
        if topics[k].in_doc > FULL_ENTRY:  # takes several entries, which `list_add` makes
            if topics[k].listed:
                topics[k].listed = False
                newcomers[s.n_newcomers] = k
                s.n_newcomers += 1
            continue
        held = take_count(topics, factor, k)
        row[kept + 1] = k << 16 | held
        kept += held > 0
    row[0] = kept
    for i in range(s.n_newcomers):
        held = take_count(topics, factor, newcomers[i])
        if held:
            list_add(row, newcomers[i], held)
    s.n_newcomers = 0


cdef inline float weigh_word(
    Sparse* s, const uint32_t* row, int32_t own_topic, float* own_count, Py_ssize_t* own_entry
) noexcept nogil:
    """Store running sums of n_wk factor_k but for `own_topic`, and return their total."""
    cdef lanes running = splat(0)
    cdef const float* factor = s.factor
    cdef float* sums = s.sums
    cdef int32_t i, n = row[0]
    cdef uint32_t found
    cdef Py_ssize_t entry = 0
    for i in range(0, n, 8):
        running = add(running, gather_weights(row + 1 + i, n - i, factor, own_topic, &found))
        store(sums + i, running)
        entry += found
    own_entry[0] = entry = entry + 1
    own_count[0] = <int32_t>(row[entry] & FULL_ENTRY)
    while entry < n and row[entry + 1] == <uint32_t>(own_topic << 16 | FULL_ENTRY):
        own_count[0] += FULL_ENTRY
        entry += 1
    return sum_lanes(running)


cdef inline Py_ssize_t draw_entry(Sparse* s, const uint32_t* row, float target) noexcept nogil:
    """The place in `row` of `target`, in the sums that `weigh_word` stored."""
    cdef Py_ssize_t n_steps = (row[0] + LANES - 1) // LANES, step = 0, column, j
    cdef const float* sums = s.sums
    column = draw_column(load(sums + (n_steps - 1) * LANES), &target)
    cdef uint32_t bound = bits_of(&target) + 1
    for j in range(n_steps - 1):
        step += bits_of(sums + j * LANES + column) < bound
    return 1 + min(column + LANES * step, <Py_ssize_t>row[0] - 1)


cdef inline Py_ssize_t draw_from_doc(Sparse* s, double target) noexcept nogil:
    cdef Py_ssize_t i, k = -1, last, n_listed = s.doc_row[0]
    for i in range(n_listed + s.n_newcomers):
        last, k = k, s.doc_row[1 + i] >> 16 if i < n_listed else s.newcomers[i - n_listed]
        if k != last:
            target -= <double>s.topics[k].inverse * s.topics[k].in_doc
            if target < 0:
                return k
    return -1


cdef inline Py_ssize_t draw_smooth(Sparse* s, double target) noexcept nogil:
    cdef Py_ssize_t section = 0, k
    while section < (s.n_topics - 1) >> SECTION_SHIFT and target >= s.sections[section]:
        target -= s.sections[section]
        section += 1
    for k in range(section << SECTION_SHIFT, s.n_topics):
        target -= <double>s.topics[k].inverse * s.topics[k].alpha
        if target < 0:
            return k
    return -1


cdef inline void prefetch_list(const uint32_t* row) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(4):
        prefetch(row + 16 * line)


cdef int sample_sparse_block(void* state, Block* block) except -1 nogil:
    cdef Sparse* s = <Sparse*>state
    cdef const int32_t* docs = block.docs
    cdef const int32_t* words = block.words
    cdef uint16_t* topics = block.topics
    cdef uint32_t* row
    cdef uint64_t random = block.seed
    cdef int64_t i
    cdef Py_ssize_t k, old, old_entry = 0, new_entry
    cdef float own_count = 0, own_factor, beta, stay = 0, word_mass = 0, total = 0, target
    cdef double rest, peak
    cdef bint stayed = False
    cdef Topic* own
    for k in range(s.n_topics):
        own = &s.topics[k]
        own.total = block.totals[k]
        own.inverse = 1 / (own.total + s.beta_sum)
        own.lowered = 1 / (max(own.total - 1, 0) + s.beta_sum)
        take_count(s.topics, s.factor, k)
    cdef Masses mass = add_up_masses(s)
    mass.doc = open_doc(s, docs[0])
    for i in range(block.n_tokens):
        prefetch(&s.word_topic.starts[words[i + 2 * PREFETCH_DISTANCE]])
        prefetch_list(list_of(&s.word_topic, words[i + PREFETCH_DISTANCE]))
        if i and docs[i] != docs[i - 1]:
            prefetch_list(list_of(&s.doc_topic, docs[i + PREFETCH_DISTANCE]))
            close_doc(s)
            mass.doc = open_doc(s, docs[i])
            stayed = False
        row, old = list_of(&s.word_topic, words[i]), topics[i]
        beta = s.beta[words[i] & s.beta_mask]
        checkpoint(&s.elapsed, 80 + row[0])
        # After a repeat of this cell stayed in this topic, the weights are still at hand.
        if not (stayed & (words[i] == words[i - stayed]) & (old == topics[i - stayed])):
            own = &s.topics[old]
            own_factor = (own.in_doc - 1 + own.alpha) * own.lowered
            total = beta * <float>(
                mass.doc + mass.smooth + own_factor
                - <double>own.inverse * (<double>own.in_doc + own.alpha))
            word_mass = weigh_word(s, row, old, &own_count, &old_entry)
            stay = (own_count - 1) * own_factor
            total = total + stay + word_mass
        target = next_float(&random) * total - stay
        stayed = target < 0
        if stayed:
            continue

        shift_topic(s, &mass, old, -1)
        peak = mass.smooth
        if target < word_mass:
            new_entry = draw_entry(s, row, target)
            k = row[new_entry] >> 16
        else:
            # A fresh uniform, because the one in hand has few digits left for this part.
            rest = next_uniform(&random) * (mass.doc + mass.smooth)
            k = draw_from_doc(s, rest) if rest < mass.doc else draw_smooth(s, rest - mass.doc)
            k = old if k < 0 else k  # only by rounding
            new_entry = 0
        shift_topic(s, &mass, k, 1)
        # Under tiny priors an empty topic's term dwarfs the others, and takes their digits.
        if mass.smooth < 1e-3 * peak:
            mass = add_up_masses(s)
        topics[i] = k
        s.newcomers[s.n_newcomers] = k
        s.n_newcomers += not s.topics[k].listed
        s.topics[k].listed = True
        if new_entry and row[new_entry] & FULL_ENTRY < FULL_ENTRY and k != old:
            row[new_entry] += 1
            list_decrement(row, row + old_entry)
        else:
            list_decrement(row, row + old_entry)
            list_add(row, k, 1)
    close_doc(s)
    for k in range(s.n_topics):
        block.totals[k] = s.topics[k].total
    return 0


cdef void* prepare_sparse(
    list memory, CountTable doc_topic, CountTable word_topic, const float[::1] alpha,
    const float[::1] beta, double beta_sum,
) except NULL:
    cdef Py_ssize_t k, n_topics = alpha.shape[0]
    cdef Sparse* s = <Sparse*>scratch(memory, sizeof(Sparse))
    s.doc_topic, s.word_topic = doc_topic.table, word_topic.table
    s.n_topics, s.beta, s.beta_sum = n_topics, &beta[0], beta_sum
    s.beta_mask = -(beta.shape[0] > 1)
    s.topics = <Topic*>scratch(memory, n_topics * sizeof(Topic))
    s.factor = <float*>scratch(memory, n_topics * sizeof(float))
    s.newcomers = <uint32_t*>scratch(memory, (n_topics + 1) * sizeof(uint32_t))
    s.sections = <double*>scratch(memory, ((n_topics >> SECTION_SHIFT) + 1) * sizeof(double))
    # A word of 2**31 tokens has up to 2**15 full entries beside one per topic.
    s.sums = <float*>scratch(memory, (n_topics + (1 << 15) + 2 * LANES) * sizeof(float))
    for k in range(n_topics):
        s.topics[k].alpha = alpha[k]
    return s
