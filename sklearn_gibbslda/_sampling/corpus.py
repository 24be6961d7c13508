"""A count matrix as token arrays, cut into blocks.

Documents and words are each cut into P shards of about equal token counts. Block
`i * P + j` holds the tokens of document shard i and word shard j.
"""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._kernels.schedule import BATCH_SIZE, Scheduler
from .._utils.matrices import column_totals, row_totals
from .._utils.slices import cut_evenly, offsets_of
from .._utils.threads import Team

SHARDING_STARTS = 400_000
# Kernels prefetch for tokens past the one in hand.
_SPARE_TOKENS = 4 * BATCH_SIZE


def automatic_shards(n_tokens: int, n_docs: int, sparse: bool) -> int:
    """More shards feed more cores, but each costs a pass over the documents' counts."""
    if n_tokens < SHARDING_STARTS or n_docs == 1:
        return 1
    # That pass costs the sparse kernel more.
    work = n_tokens // 4 if sparse else n_tokens
    for threshold, n_shards in ((8_000_000, 32), (5_000_000, 16), (2_000_000, 8)):
        if work >= threshold and n_docs >= 2 * n_shards:
            return n_shards
    return 4


def prefers_sparse(n_topics: int, word_counts: NDArray[np.int64]) -> bool:
    """Whether the sparse kernel is the faster. Frequent words make its lists long."""
    typical = np.square(word_counts, dtype=float).sum() / max(word_counts.sum(), 1)
    return bool(n_topics > np.clip(42 * typical**0.29, 260, 1900))


def _deal_words(counts: NDArray[np.int64], n_shards: int) -> list[NDArray[np.intp]]:
    """The used columns of each shard, most frequent first so that hot rows share pages."""
    columns = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if n_shards == 1:
        return [columns]
    # Frequent words go one by one to the lightest shard; the long tail goes in handfuls.
    size, start, hands = counts.sum() / (200 * n_shards), 0, []
    reach = offsets_of(counts[columns])
    while start < len(columns):
        end = max(start + 1, int(np.searchsorted(reach, reach[start] + size)) - 1)
        hands.append((columns[start:end], reach[end] - reach[start]))
        start = end
    loads = [(0, shard) for shard in range(n_shards)]
    dealt = [[columns[:0]] for _ in range(n_shards)]
    for hand, n_tokens in hands:
        load, shard = loads[0]
        dealt[shard].append(hand)
        heapq.heapreplace(loads, (load + int(n_tokens), shard))
    return [np.concatenate(shard) for shard in dealt]


def allowed_repeats(totals: NDArray[np.int64], n_topics: int) -> NDArray[np.uint8]:
    """How often a row may stand in one batch before its loose bound causes many rejections."""
    return np.minimum(1 + totals // (8 * n_topics), BATCH_SIZE).astype(np.uint8)


def shortest_run(n_topics: int) -> int:
    """The fewest repeats of a cell that pay for a bound of their own."""
    return 32 + n_topics // 2


class Corpus:
    """Token arrays `docs` and `words` in sweep order. Word w is column `columns[w]`."""

    def __init__(self, X: csr_array, n_topics: int, n_shards: int | None, team: Team) -> None:
        self._X, self._n_topics, self.team = X, n_topics, team
        self.n_columns = X.shape[1]
        self.doc_lengths = row_totals(X)
        self.doc_starts = offsets_of(self.doc_lengths)
        self.n_tokens = int(self.doc_starts[-1])
        self.column_counts = counts = column_totals(X)
        self.sparse = prefers_sparse(n_topics, counts)
        self.n_shards = n_shards = n_shards or automatic_shards(
            self.n_tokens, X.shape[0], self.sparse
        )
        self._doc_bounds = cut_evenly(self.doc_starts, n_shards)

        word_shards = _deal_words(counts, n_shards)
        self.columns = np.concatenate(word_shards).astype(np.int32)
        self.word_counts = counts[self.columns]
        self._word_of_column, self._shard_of_column = np.zeros((2, self.n_columns), np.int32)
        self._word_of_column[self.columns] = np.arange(len(self.columns))
        for shard, columns in enumerate(word_shards):
            self._shard_of_column[columns] = shard
        self._doc_repeats = allowed_repeats(self.doc_lengths, n_topics)
        self._word_repeats = allowed_repeats(self.word_counts, n_topics)

        self.docs = np.zeros(self.n_tokens + _SPARE_TOKENS, np.int32)
        self.words = np.zeros_like(self.docs)
        sizes, n_batches, batches = zip(*team.map(self._expand, range(n_shards)), strict=True)
        self.block_starts = offsets_of(np.concatenate(sizes))
        self.batch_starts = offsets_of(np.concatenate(n_batches))
        self.batches = np.concatenate(batches)

    def _span(self, shard: int) -> slice:
        return slice(*self.doc_starts[self._doc_bounds[shard : shard + 2]])

    def _schedule(self, shard: int, *outputs: NDArray[np.int32]) -> tuple[NDArray, ...]:
        first, end = self._doc_bounds[shard : shard + 2]
        nothing = np.zeros(self.n_shards, np.int64), np.zeros(0, np.uint16)
        if not len(outputs[0]):
            return nothing[0], *nothing
        scheduler = Scheduler(
            self._X.indptr[first : end + 1].astype(np.int64),
            self._X.indices,
            self._X.data,
            first,
            self._word_of_column,
            self._shard_of_column,
            self.n_shards,
        )
        if self.sparse:
            return scheduler.in_order(*outputs), *nothing
        return scheduler.in_batches(
            self._doc_repeats, self._word_repeats, shortest_run(self._n_topics), *outputs
        )

    def _expand(self, shard: int) -> tuple[NDArray, ...]:
        docs, words = self.docs[self._span(shard)], self.words[self._span(shard)]
        return self._schedule(shard, docs, words, np.empty_like(docs))

    def _matrix_positions(self, shard: int) -> NDArray[np.int64]:
        # Scheduling again is about as quick as a sweep, and saves storing the permutation.
        span = self._span(shard)
        docs, words, offsets = np.empty((3, span.stop - span.start), np.int32)
        self._schedule(shard, docs, words, offsets)
        return self.doc_starts[docs] + offsets

    def to_matrix_order(self, topics: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """Per-token values row by row and by ascending column."""
        result = np.empty_like(topics)

        def scatter(shard: int) -> None:
            result[self._matrix_positions(shard)] = topics[self._span(shard)]

        self.team.map(scatter, range(self.n_shards))
        return result

    def to_sweep_order(self, topics: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """The inverse of `to_matrix_order`."""
        return np.concatenate(
            self.team.map(lambda shard: topics[self._matrix_positions(shard)], range(self.n_shards))
        )
