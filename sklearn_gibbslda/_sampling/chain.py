"""The state of the Markov chain on one machine, and its sweeps."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._kernels import sampler
from .._kernels.dissolve import dissolve_tokens
from .._kernels.rows import relabel_tokens
from .._kernels.tables import CountTable
from .._model import Histogram, Priors, Summary
from .._utils import Team, row_slices
from .corpus import Corpus

_NO_SUMS = np.zeros((0, 0), np.uint16)


class Relabelling(NamedTuple):
    """Topic t becomes `heads[t]` or `tails[t]`, by the toss of a coin for each document.

    The tokens of `dissolved` topics first go to the other topics of their documents, if any.
    """

    heads: NDArray[np.intp]
    tails: NDArray[np.intp]
    seed: int = 0
    dissolved: tuple[int, ...] = ()

    @property
    def n_topics(self) -> int:
        return int(max(self.heads.max(), self.tails.max())) + 1


class SweepPriors(NamedTuple):
    """The part of `Priors` that a sweep reads, which is small enough to send to workers."""

    alpha: NDArray[np.float64]
    word_beta: NDArray[np.float64]
    beta_sum: float


class State(Protocol):
    """What training needs of a chain, whether it lives here or on a cluster."""

    shortest_stretch: int  # the fewest sweeps that are worth a pause
    tol_scale: float  # how much faster than one machine's its trace rises at equal quality
    n_tokens: int
    n_docs: int  # that have tokens
    n_shards: int
    n_topics: int
    totals: NDArray[np.int64]
    word_topic: CountTable

    def advance(
        self, priors: Priors | SweepPriors, streams: Sequence[int], relaxed: bool = False
    ) -> None:
        """Run one sweep for each random stream's seed, with over-`relaxed` draws if asked."""

    def summary(self, word_groups: NDArray[np.int32] | None = None) -> Summary:
        """The counts' histograms, those of words by the groups that share a prior."""

    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]:
        """`CountTable.pooling_gains` of the documents."""

    def relabel(self, change: Relabelling) -> None:
        """Split, merge or renumber topics. Fixed counts follow `heads`."""

    def record(self) -> None:
        """Add the current counts to those that will be averaged."""

    def mean_word_counts(self, final: bool) -> NDArray[np.float64]:
        """The mean (columns, topics) counts, fixed ones aside. No sweep follows a `final` one."""


def no_counts(n_columns: int, n_topics: int) -> csr_array:
    return csr_array((n_columns, n_topics), dtype=np.int32)


def relabel_counts(counts: csr_array, change: Relabelling) -> csr_array:
    cells = counts.tocoo()
    shape = counts.shape[0], change.n_topics
    return csr_array(
        (cells.data, (cells.row, change.heads.astype(np.int32)[cells.col])), shape=shape
    )


def table_of(counts: csr_array, more: NDArray[np.int64] | int, sparse: bool) -> CountTable:
    """A table that holds `counts`, with room for `more` tokens in each row."""
    n_topics = counts.shape[1]
    table = CountTable(more + counts @ np.ones(n_topics, np.int64), n_topics, sparse)
    table.add_matrix(counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data)
    return table


def matrix_of(table: CountTable) -> csr_array:
    """The inverse of `table_of`."""
    counts, topics, starts = table.entries()
    narrow = starts.astype(np.int32) if len(counts) < 2**31 else starts
    return csr_array((counts, topics, narrow), shape=(table.n_rows, table.n_topics))


def histogram_of(table: CountTable, groups: NDArray[np.int32] | None = None) -> Histogram:
    """A table's histogram, by topic or else by its rows' `groups`."""
    return Histogram(*table.histogram(groups))


class Mean:
    """The mean of a table over recorded states, with its row i at `destinations[i]`."""

    def __init__(self, n_rows: int, destinations: NDArray[np.int32] | None = None) -> None:
        self._n_rows, self._destinations = n_rows, destinations
        # Whole numbers, no wider than they must be: a quarter of the mean's memory, as a rule.
        self._sums: NDArray[np.unsignedinteger] = _NO_SUMS
        self.n_states = self._largest_sum = 0
        self._shares_sums = False

    @property
    def nbytes(self) -> int:
        return self._sums.nbytes

    def fork(self) -> Self:
        """A mean that goes on from this one and leaves it as it is."""
        fork = copy.copy(self)
        fork._shares_sums = True
        return fork

    def add(self, table: CountTable) -> None:
        self._largest_sum += table.largest_total
        dtype = np.promote_types(np.min_scalar_type(self._largest_sum), np.uint16)
        if not self.n_states:
            self._sums = np.zeros((table.n_rows, table.n_topics), dtype)
        else:
            self._sums = self._sums.astype(dtype, copy=self._shares_sums)
        self._shares_sums = False
        table.add_to(self._sums)
        self.n_states += 1

    def value(
        self, current: CountTable, final: bool, team: Team | None = None
    ) -> NDArray[np.float64]:
        """The mean so far, or the `current` counts if nothing was recorded."""
        if not self.n_states:
            self.add(current)
            final = True
        return self.of_recorded(final, team or Team())

    def of_recorded(self, final: bool, team: Team) -> NDArray[np.float64]:
        """After the `final` value, the recorded states are forgotten."""
        mean = np.zeros((self._n_rows, self._sums.shape[1]))

        def divide(part: slice) -> None:
            if self._destinations is None:
                np.divide(self._sums[part], self.n_states, out=mean[part])
            else:
                mean[self._destinations[part]] = self._sums[part] / self.n_states

        team.map(divide, row_slices(*self._sums.shape))
        if final:
            self._sums, self.n_states, self._largest_sum = _NO_SUMS, 0, 0
        return mean


def without(counts: NDArray[np.float64], fixed_counts: csr_array) -> NDArray[np.float64]:
    """Take the fixed counts out of `counts`, in place."""
    cells = fixed_counts.tocoo()
    counts[cells.row, cells.col] = np.maximum(counts[cells.row, cells.col] - cells.data, 0)
    return counts


class Snapshot(NamedTuple):
    """What a chain has beyond its corpus and the counts that follow from its topics."""

    topics: NDArray[np.uint16]
    doc_mean: Mean


class Chain:
    """A topic for every token of a corpus, in sweep order, and the counts that follow.

    `fixed_counts` holds (columns, topics) counts of tokens that are not sampled here: seed
    words and earlier batches. They are part of the word counts and totals, and lie only in
    columns that the corpus uses.
    """

    shortest_stretch, tol_scale = 1, 1.0

    def __init__(self, corpus: Corpus, topics: NDArray[np.uint16], fixed_counts: csr_array) -> None:
        self._hold(corpus, topics, Mean(len(corpus.doc_lengths)))
        self._count(fixed_counts)

    @classmethod
    def resume(
        cls, corpus: Corpus, snapshot: Snapshot, word_counts: csr_array, totals: NDArray[np.int64]
    ) -> Self:
        """A chain that goes on from a snapshot. It changes none of its arguments.

        `word_counts` has a row for each of `corpus.columns`. It and `totals` count this chain's
        tokens and may count other chains' too, which then stand still until a `relabel`
        drops them.
        """
        chain = cls.__new__(cls)
        chain._hold(corpus, snapshot.topics.copy(), snapshot.doc_mean.fork())
        chain.n_topics, chain.totals = len(totals), totals.copy()
        chain.fixed_counts = no_counts(corpus.n_columns, chain.n_topics)
        chain.word_topic = table_of(word_counts, 0, corpus.sparse)
        chain.doc_topic = CountTable(corpus.doc_lengths, chain.n_topics, corpus.sparse)
        chain.doc_topic.add_tokens(corpus.docs, chain.topics)
        return chain

    def snapshot(self) -> Snapshot:
        """It shares this chain's memory, so go on only through `resume`."""
        return Snapshot(self.topics, self.doc_mean)

    def _hold(self, corpus: Corpus, topics: NDArray[np.uint16], doc_mean: Mean) -> None:
        self.corpus, self.topics, self.doc_mean = corpus, topics, doc_mean
        self.n_tokens, self.n_docs = corpus.n_tokens, int(np.count_nonzero(corpus.doc_lengths))
        self.n_shards = corpus.n_shards
        self._word_mean = Mean(corpus.n_columns, corpus.columns)

    @cached_property
    def doc_lengths(self) -> Histogram:
        return Histogram.of_values(self.corpus.doc_lengths)

    def _count(self, fixed_counts: csr_array) -> None:
        corpus = self.corpus
        self.fixed_counts, self.n_topics = fixed_counts, fixed_counts.shape[1]
        self.doc_topic = CountTable(corpus.doc_lengths, self.n_topics, corpus.sparse)
        self.word_topic = table_of(fixed_counts[corpus.columns], corpus.word_counts, corpus.sparse)
        own_totals, _ = corpus.team.map(
            lambda job: job[0].add_tokens(job[1], self.topics),
            [(self.doc_topic, corpus.docs), (self.word_topic, corpus.words)],
        )
        self.totals = own_totals + np.ones(corpus.n_columns, np.int64) @ fixed_counts

    def advance(
        self, priors: Priors | SweepPriors, streams: Sequence[int], relaxed: bool = False
    ) -> None:
        corpus, beta = self.corpus, priors.word_beta
        beta = beta[corpus.columns] if beta.ndim else beta.reshape(1)
        sweep = partial(
            sampler.sweep,
            corpus, self.topics, self.doc_topic, self.word_topic, self.totals,
            priors.alpha.astype(np.float32), beta.astype(np.float32), priors.beta_sum,
            np.array(streams, np.uint64), sampler.new_shared(corpus.n_shards, self.n_topics),
            relaxed=relaxed,
        )  # fmt: skip
        corpus.team.run(sweep, corpus.n_shards)

    def summary(self, word_groups: NDArray[np.int32] | None = None) -> Summary:
        groups = None if word_groups is None else word_groups[self.corpus.columns]
        tables = (self.doc_topic, None), (self.word_topic, groups)
        docs, words = self.corpus.team.map(lambda job: histogram_of(*job), tables)
        return Summary(docs, self.doc_lengths, words, Histogram.of_values(self.totals))

    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]:
        return self.doc_topic.pooling_gains(alpha)

    def relabel(self, change: Relabelling) -> None:
        if change.dissolved:
            corpus, gone = self.corpus, np.isin(np.arange(self.n_topics), change.dissolved)
            dissolve_tokens(self.topics, corpus.docs, corpus.doc_lengths, gone, change.seed)
        labels = np.array([change.heads, change.tails], np.uint16)
        relabel_tokens(self.topics, self.corpus.docs, labels, change.seed)
        self._count(relabel_counts(self.fixed_counts, change))

    def record(self) -> None:
        means = (self.doc_mean, self.doc_topic), (self._word_mean, self.word_topic)
        self.corpus.team.map(lambda job: Mean.add(*job), means)

    def mean_doc_counts(self) -> NDArray[np.float64]:
        """This ends the chain, whose tables make way for the result."""
        if not self.doc_mean.n_states:
            self.doc_mean.add(self.doc_topic)
        del self.doc_topic, self.word_topic
        return self.doc_mean.of_recorded(True, self.corpus.team)

    def mean_word_counts(self, final: bool) -> NDArray[np.float64]:
        if final:
            self.corpus.free_tokens()
        mean = self._word_mean.value(self.word_topic, final, self.corpus.team)
        return without(mean, self.fixed_counts)
