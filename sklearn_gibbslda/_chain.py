"""The state of the Markov chain on one machine, and its sweeps."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ._corpus import Corpus
from ._kernels import sampler
from ._kernels.rows import mix_seed
from ._kernels.tables import CountTable
from ._priors import Histogram, Priors, Summary


class Chain:
    """A topic for every token of a corpus, in sweep order, and the counts that follow.

    `background` holds (columns, topics) counts of tokens that are sampled elsewhere or
    not at all: seed words, earlier batches, other machines. Sweeps see them as words.
    """

    def __init__(
        self,
        corpus: Corpus,
        topics: NDArray[np.uint16],
        n_topics: int,
        background: csr_array | None = None,
    ) -> None:
        self.corpus, self.topics, self.n_tokens = corpus, topics, corpus.n_tokens
        self._doc_lengths = Histogram.of_values(corpus.doc_lengths)
        self._count(n_topics, background)
        self.n_recorded = 0

    def _count(self, n_topics: int, background: csr_array | None) -> None:
        corpus = self.corpus
        self.n_topics = n_topics
        if background is None:
            background = csr_array((corpus.n_columns, n_topics), dtype=np.int32)
        self.background = background
        shared = background[corpus.columns]
        word_totals = corpus.word_counts + shared @ np.ones(n_topics, np.int64)
        self.doc_topic = CountTable(corpus.doc_lengths, n_topics, corpus.sparse)
        self.word_topic = CountTable(word_totals, n_topics, corpus.sparse)
        totals, _ = corpus.team.map(
            lambda job: job[0].add_tokens(job[1], self.topics),
            [(self.doc_topic, corpus.docs), (self.word_topic, corpus.words)],
        )
        self.totals = totals + np.ones(corpus.n_columns, np.int64) @ background
        cells = shared.tocoo()
        self.word_topic.add_entries(cells.row, cells.col, cells.data)

    def sweep(self, priors: Priors, seed: int) -> None:
        """Resample every token once."""
        corpus = self.corpus
        beta = np.broadcast_to(priors.beta, corpus.n_columns)[corpus.columns]
        work = partial(
            sampler.sweep_sparse if corpus.sparse else sampler.sweep_dense,
            corpus,
            self.topics,
            self.doc_topic,
            self.word_topic,
            self.totals,
            priors.alpha.astype(np.float32),
            beta.astype(np.float32),
            priors.beta_sum,
            seed,
            sampler.new_sweep(corpus.n_shards, self.n_topics),
        )
        corpus.team.run(work, corpus.n_shards)

    def summary(self, by_column=False) -> Summary:
        return Summary(
            Histogram(*self.doc_topic.histogram()),
            self._doc_lengths,
            Histogram(*self.word_topic.histogram()),
            Histogram.of_values(self.totals),
        )

    def relabel(self, m):
        self.topics = m.astype(np.uint16)[self.topics]
        self._count(m.max() + 1, None)

    def record(self) -> None:
        corpus = self.corpus
        if not self.n_recorded:
            self.word_sums = np.zeros((corpus.n_columns, self.n_topics))
        self.word_topic.add_to(self.word_sums, corpus.columns)
        self.n_recorded += 1
