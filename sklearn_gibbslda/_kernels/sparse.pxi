# The sparse kernel, for large k. Tokens come row by row of the outer table, which is that
# of the words or that of the documents, and the other table is the inner one. With m_k and
# a_k the outer row's count and prior, and n_k and c_k the inner row's,
#
#     p(k) ~ n_k factor_k + c_k factor_k,    factor_k = (m_k + a_k) / (total_k + sum(beta)).
#
# The open outer row's factors are spread over a dense array. The mass falls into three parts:
#
#     list   the first term over the inner row's other topics, the only sum made per token
#     prior  the second term over all other topics, kept in a tree of sums
#     stay   both terms at the token's own topic
#
# Each draw waits for the one before, so what counts is latency. Weights are therefore 64-bit
# integers, whose sums are quick and never drift. To spare a division at each change, the
# denominator is rounded down to five bits. That makes the weights bounds, and a draw is kept
# with probability rounded / true denominator.
#
# A relaxed draw is Liu's Metropolised Gibbs step on those bounds. It draws among the other
# topics, and is accepted with probability min(1, (1 - p(old)) / (1 - p(new))). A token whose
# relaxed draw is not accepted, or not kept, stays.

cdef enum:
    PREFETCH_DISTANCE = 6
    # Five bits balance draws that are not kept against denominators that must be renewed.
    KEPT_BITS = 5
    # A weight is rounded to an integer. Draws whose weights average fewer bits use doubles.
    FEWEST_WEIGHT_BITS = 18


ctypedef struct Topic:
    uint64_t factor_unit  # what a token of the open row adds to the factor,
    uint64_t leaf_unit    # and to the second term
    int32_t held          # m_k
    uint32_t rounded      # the denominator's whole part, as far as it fits
    uint32_t excess       # the tokens that rounding dropped,
    uint32_t step         # which are fewer than this


ctypedef struct Sparse:
    Table outer
    Table inner
    bint by_word
    bint relaxed
    Py_ssize_t n_topics, n_limbs
    const float* alpha
    const float* beta
    int32_t beta_mask  # as in the dense kernel
    double beta_sum
    double tree_beta   # in the factors and the tree: the open word's, or else the largest
    double scale       # the integer that stands for a weight of 1
    int64_t elapsed
    int64_t* totals    # less their `excess`
    Topic* topics
    uint64_t* factor
    # The tree: eight leaves to a twig, eight twigs to a limb.
    uint64_t* leaves
    uint64_t* twigs
    uint64_t* limbs
    uint64_t mass
    uint64_t* sums
    double* direct
    # A bit for each topic that the open row has held, and a bit for each word of those.
    uint64_t* marks
    uint64_t marked_words[16]


cdef inline uint64_t share_of(uint64_t total, uint64_t bits) noexcept nogil:
    """`total` times a uniform in [0, 1) from the lower 32 bits, rounded down."""
    bits = <uint32_t>bits
    return (total >> 32) * bits + (<uint32_t>total * bits >> 32)


cdef inline uint64_t nearest(double value) noexcept nogil:
    return <int64_t>(value + 0.5)


cdef inline void add_to_tree(Sparse* s, size_t k, uint64_t gain) noexcept nogil:
    """Losses wrap round. `mass` is left to the caller."""
    s.leaves[k] += gain
    s.twigs[k >> 3] += gain
    s.limbs[k >> 6] += gain


cdef void renew_topic(Sparse* s, size_t k) noexcept nogil:
    """Round a topic's denominator afresh. The result depends on its counts alone."""
    cdef Topic* topic = s.topics + k
    cdef int64_t total = s.totals[k] + <int32_t>topic.excess
    cdef int64_t whole = total + <int64_t>min(s.beta_sum, 1e9)
    cdef int dropped_bits = min(highest_bit(whole >> (KEPT_BITS - 1) | 1), 24)
    topic.step = 1 << dropped_bits
    topic.excess = whole & (topic.step - 1)
    topic.rounded = min(whole - topic.excess, 1 << 30)
    s.totals[k] = total - topic.excess
    cdef double alpha = s.alpha[k], inverse = s.scale / (s.totals[k] + s.beta_sum)
    # Only an empty topic's inverse can be larger, and that meets no count.
    cdef double unit = min(inverse, 2 * s.scale)
    cdef double outer_prior = s.tree_beta if s.by_word else alpha
    cdef double inner_prior = alpha if s.by_word else s.tree_beta
    topic.factor_unit, topic.leaf_unit = nearest(unit), nearest(unit * inner_prior)
    s.factor[k] = topic.held * topic.factor_unit + nearest(unit * outer_prior)
    cdef uint64_t gain = (
        topic.held * topic.leaf_unit + nearest(inverse * s.tree_beta * alpha) - s.leaves[k])
    add_to_tree(s, k, gain)
    s.mass += gain


cdef inline uint64_t hold(Sparse* s, size_t k, int64_t change) noexcept nogil:
    """Add to m_k, and return what the tree gains."""
    cdef Topic* topic = s.topics + k
    cdef uint64_t gain = change * topic.leaf_unit
    topic.held += change
    s.factor[k] += change * topic.factor_unit
    add_to_tree(s, k, gain)
    return gain


cdef inline void shift_topic(Sparse* s, size_t k, int change) noexcept nogil:
    """Give topic k one more or one fewer token of the open row."""
    cdef Topic* topic = s.topics + k
    cdef uint64_t gain = hold(s, k, change)
    s.mass += gain
    topic.excess += change
    if topic.excess >= topic.step:
        renew_topic(s, k)


cdef inline void mark(Sparse* s, size_t k) noexcept nogil:
    s.marks[k >> 6] |= <uint64_t>1 << (k & 63)
    s.marked_words[k >> 12] |= <uint64_t>1 << (k >> 6 & 63)


cdef void open_row(Sparse* s, int32_t outer_row) noexcept nogil:
    """Spread an outer row's list over the topics."""
    cdef const uint32_t* row = list_of(&s.outer, outer_row)
    cdef size_t i, k
    cdef uint64_t gain = 0
    if s.by_word and s.beta[outer_row & s.beta_mask] != s.tree_beta:
        s.tree_beta = s.beta[outer_row & s.beta_mask]
        for k in range(<size_t>s.n_topics):
            renew_topic(s, k)
    for i in range(1, <size_t>row[0] + 1):
        gain += hold(s, row[i] >> 16, row[i] & FULL_ENTRY)
        mark(s, row[i] >> 16)
    s.mass += gain


cdef inline size_t take_marks(Sparse* s, uint64_t* found) noexcept nogil:
    """List the marked topics in ascending order, clear the marks and return their number."""
    cdef size_t group, word, n = 0
    cdef uint64_t words, bits
    for group in range(<size_t>(s.n_limbs + 63) >> 6):
        words, s.marked_words[group] = s.marked_words[group], 0
        while words:
            word = 64 * group + lowest_bit(words)
            words &= words - 1
            bits, s.marks[word] = s.marks[word], 0
            while bits:
                for _ in range(8):  # idle turns cost less than mispredicted ends
                    found[n] = 64 * word + lowest_bit(bits | <uint64_t>1 << 63)
                    n += bits != 0
                    bits &= bits - 1
    return n


cdef void close_row(Sparse* s, int32_t outer_row) noexcept nogil:
    """Write the open row's counts back to its list."""
    cdef uint32_t* row = list_of(&s.outer, outer_row)
    cdef uint64_t* marked = s.sums
    cdef size_t i, k, n = 0
    cdef int32_t held
    cdef uint64_t gain = 0
    for i in range(take_marks(s, marked)):
        k = marked[i]
        held = s.topics[k].held
        n = list_append(row, n, k, held)
        gain += hold(s, k, -held)
    list_truncate(row, n)
    s.mass += gain


cdef inline uint64_t weigh_list(Sparse* s, const uint32_t* row, Entry* old) noexcept nogil:
    """Store running sums of n_k factor_k but for the `old` topic, whose entry is filled in."""
    cdef uint64_t* factor = s.factor
    cdef uint64_t* sums = s.sums
    cdef const uint32_t* chunk
    cdef uint64_t total = 0, own_factor = factor[old.topic]
    cdef size_t first = 0, i, n = row[0]
    factor[old.topic] = 0
    old.place = 0
    while True:
        chunk = row + 1 + first
        for i in range(8):
            total += half_of(chunk + i, False) * factor[half_of(chunk + i, True)]
            sums[first + i] = total
        old.place += count_before(chunk, old.topic)
        first += 8
        if first >= n:
            break
    factor[old.topic] = own_factor
    read_count(row, old)
    return total


cdef inline void draw_from_list(
    Sparse* s, const uint32_t* row, uint64_t target, Entry* new
) noexcept nogil:
    cdef const uint64_t* sums = s.sums
    cdef size_t i = 7, first = 0, place
    while i + 1 < row[0]:
        first += sums[i] <= target
        i += 8
    place = first = 8 * first
    for i in range(7):
        place += sums[first + i] <= target
    new[0] = Entry(row[1 + place] >> 16, place, row[1 + place] & FULL_ENTRY)
    if new.count == FULL_ENTRY or row[2 + place] & FULL_ENTRY == FULL_ENTRY:
        locate(row, new)


cdef inline size_t pick(
    const uint64_t* weights, size_t n, uint64_t* target, uint64_t* below
) noexcept nogil:
    """Which of `n` weights `target` falls in. It becomes the rest within that one."""
    cdef uint64_t total = 0, wanted = target[0]
    cdef size_t i, passed = 0
    below[0] = 0
    for i in range(n - 1):
        total += weights[i]
        below[i + 1] = total
        passed += total <= wanted
    target[0] = wanted - below[passed]
    return passed


cdef inline size_t draw_from_tree(Sparse* s, size_t skipped, uint64_t bits) noexcept nogil:
    cdef uint64_t leaf = s.leaves[skipped], target = share_of(s.mass - leaf, bits)
    cdef size_t node
    add_to_tree(s, skipped, -leaf)
    node = 8 * pick(s.limbs, s.n_limbs, &target, s.sums)
    node = 8 * (node + pick(s.twigs + node, 8, &target, s.sums))
    node += pick(s.leaves + node, 8, &target, s.sums)
    add_to_tree(s, skipped, leaf)
    return node


cdef size_t draw_in_doubles(
    Sparse* s, const uint32_t* row, size_t old, double beta, double uniform
) noexcept nogil:
    """A plain draw from the true weights, for a token that is out of all but its inner list."""
    cdef size_t i, k, n_topics = s.n_topics
    cdef double total = 0, in_doc, in_word
    memset(s.direct, 0, n_topics * sizeof(double))
    s.direct[old] = -1
    for i in range(1, <size_t>row[0] + 1):
        s.direct[row[i] >> 16] += row[i] & FULL_ENTRY
    for k in range(n_topics):
        in_doc, in_word = s.topics[k].held, s.direct[k]
        if s.by_word:
            in_doc, in_word = in_word, in_doc
        total += (in_doc + s.alpha[k]) * (in_word + beta) / (
            s.totals[k] + s.topics[k].excess + s.beta_sum)
        s.direct[k] = total
    k = 0
    while k < n_topics - 1 and s.direct[k] <= uniform * total:
        k += 1
    return k


cdef inline bint is_kept(Sparse* s, size_t k, uint64_t bits) noexcept nogil:
    cdef Topic* topic = s.topics + k
    bits = <uint32_t>bits
    return bits * topic.rounded >> 32 >= topic.excess or (
        bits * (s.totals[k] + topic.excess + s.beta_sum) >= topic.excess * 4294967296.0)


cdef inline uint64_t for_word(Sparse* s, uint64_t second_terms, int32_t word) noexcept nogil:
    """The tree's weights under this word's own beta."""
    if s.beta_mask and not s.by_word:
        return <int64_t>(<int64_t>second_terms * (s.beta[word] / s.tree_beta))
    return second_terms


cdef inline void draw_topic(
    Sparse* s, const uint32_t* row, int32_t word, Entry* old, Entry* new, uint64_t* random
) noexcept nogil:
    """Draw for a token that is out of all but its inner list, which is `row`."""
    cdef uint64_t listed, leaving, staying, target, bits, arriving
    while True:
        bits = next_bits(random)
        listed = weigh_list(s, row, old)
        leaving = listed + for_word(s, s.mass - s.leaves[old.topic], word)
        staying = (old.count - 1) * s.factor[old.topic] + for_word(s, s.leaves[old.topic], word)
        if leaving + staying < <uint64_t>s.n_topics << FEWEST_WEIGHT_BITS:
            new.topic = draw_in_doubles(
                s, row, old.topic, s.beta[word & s.beta_mask], next_uniform(random))
            locate(row, new)
            return
        if not s.relaxed:
            target = share_of(leaving + staying, bits >> 32)
        elif share_of(staying, bits) < leaving:
            target = share_of(leaving, bits >> 32)
        else:  # no topic could pass the test below
            break
        if target < listed:
            draw_from_list(s, row, target, new)
        elif target < leaving:
            new.topic = draw_from_tree(s, old.topic, next_bits(random))
            locate(row, new)
        else:
            new.topic = old.topic
        if s.relaxed:
            arriving = new.count * s.factor[new.topic] + for_word(s, s.leaves[new.topic], word)
            if (share_of(leaving + staying - arriving, bits) < leaving
                    and is_kept(s, new.topic, next_bits(random))):
                return
            break
        if is_kept(s, new.topic, bits):
            return
    new.topic = old.topic


cdef inline void prefetch_list(const uint32_t* row) noexcept nogil:
    prefetch(row)
    prefetch(row + 16)
    prefetch(row + 32)


cdef int sample_sparse_block(void* state, Block* block) except -1 nogil:
    cdef Sparse* s = <Sparse*>state
    cdef const int32_t* words = block.words
    cdef const int32_t* outer_rows = words if s.by_word else block.docs
    cdef const int32_t* inner_rows = block.docs if s.by_word else words
    cdef uint16_t* topics = block.topics
    cdef uint32_t* row
    cdef uint64_t random = block.seed
    cdef int64_t i
    cdef int32_t opened = outer_rows[0]
    cdef Py_ssize_t k
    cdef Entry old, new = Entry(0, 0, 0)
    s.totals = block.totals
    for k in range(s.n_topics):
        s.topics[k].excess = 0
        renew_topic(s, k)
    open_row(s, opened)
    for i in range(block.n_tokens):
        prefetch(&s.inner.starts[inner_rows[i + 2 * PREFETCH_DISTANCE]])
        prefetch_list(list_of(&s.inner, inner_rows[i + PREFETCH_DISTANCE]))
        if outer_rows[i] != opened:
            prefetch_list(list_of(&s.outer, outer_rows[i + PREFETCH_DISTANCE]))
            close_row(s, opened)
            opened = outer_rows[i]
            open_row(s, opened)
        if i % 256 == 0:
            checkpoint(&s.elapsed, 256 * (40 + s.n_topics // 4))
        row, old.topic = list_of(&s.inner, inner_rows[i]), topics[i]
        shift_topic(s, old.topic, -1)
        draw_topic(s, row, words[i], &old, &new, &random)
        shift_topic(s, new.topic, 1)
        if new.topic != old.topic:
            topics[i] = new.topic
            mark(s, new.topic)
            list_move(row, &old, &new)
    close_row(s, opened)
    for k in range(s.n_topics):
        s.totals[k] += s.topics[k].excess
    return 0


cdef void* prepare_sparse(
    list memory, corpus, CountTable doc_topic, CountTable word_topic, const float[::1] alpha,
    const float[::1] beta, double beta_sum, bint relaxed,
) except NULL:
    cdef Py_ssize_t k, n_topics = alpha.shape[0], n_limbs = (n_topics + 63) // 64
    cdef double heaviest = corpus.longest_doc
    cdef Sparse* s = <Sparse*>scratch(memory, sizeof(Sparse))
    s.by_word, s.relaxed, s.n_topics, s.n_limbs = corpus.by_word, relaxed, n_topics, n_limbs
    s.outer = word_topic.table if s.by_word else doc_topic.table
    s.inner = doc_topic.table if s.by_word else word_topic.table
    s.alpha, s.beta, s.beta_mask = &alpha[0], &beta[0], -(beta.shape[0] > 1)
    s.beta_sum, s.tree_beta = beta_sum, np.max(beta)
    # The weights are (n_dk + alpha_k) times a probability, which rounding raises by a sixteenth.
    for k in range(n_topics):
        heaviest += alpha[k]
    s.scale = 2.0**61 / heaviest
    s.topics = <Topic*>scratch(memory, n_topics * sizeof(Topic))
    s.factor = <uint64_t*>scratch(memory, (2 * 64 + 8 + 2) * n_limbs * sizeof(uint64_t))
    s.leaves = s.factor + 64 * n_limbs
    s.twigs = s.leaves + 64 * n_limbs
    s.limbs = s.twigs + 8 * n_limbs
    s.marks = s.limbs + n_limbs
    s.direct = <double*>scratch(memory, n_topics * sizeof(double))
    s.sums = <uint64_t*>scratch(memory, (s.inner.longest_list + n_topics + 8) * sizeof(uint64_t))
    return s
