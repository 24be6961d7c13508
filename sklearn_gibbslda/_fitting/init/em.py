"""Topics by accelerated EM, as a start for rows so deep that a chain would stay where it began.

A sweep moves a row's shares about as far as one step of EM, and overlapping topics need
hundreds of those. EM can take momentum, and a cell costs it the same whatever its count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..._kernels.rows import run_ahead
from ..._kernels.tables import CountTable
from ..._model import Histogram, TopicModel, em_step
from ..._sampling import histogram_of, table_of
from ..._utils import Team, column_totals, membership, row_totals
from ..fitter import Fitter
from ..guidance import seed_word_counts
from ..repair import JEFFREYS, reduce_topics
from .kmeans import MOST_AT_RANDOM

# Words' counts gain half a token, by Jeffreys's prior. Rows' counts lose half a token, as they do
# in variational Bayes (Asuncion et al. 2009, "On smoothing and inference for topic models"), or
# the topics would spread to take in the rows' noise. The floor lets a share come back.
_FLOOR = 0.02
# EM ends when a step moves the mean row by less than this, in variances of its counts.
_TOLERANCE = 0.1
_STEPS_WITH_SPARES, _MOST_STEPS = 20, 150


class _Counts(NamedTuple):
    """Expected tokens by topic."""

    docs: NDArray[np.float64]
    words: NDArray[np.float64]

    @property
    def n_topics(self) -> int:
        return self.docs.shape[1]

    @property
    def totals(self) -> NDArray[np.int64]:
        return np.rint(self.words.sum(axis=0)).astype(np.int64)

    @property
    def word_topic(self) -> CountTable:
        return _rounded(self.words)

    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]:
        return _rounded(self.docs).pooling_gains(alpha)


def _rounded(counts: NDArray[np.float64]) -> CountTable:
    return table_of(csr_array(np.rint(counts).astype(np.int32)), 0, sparse=False)


class _EM:
    def __init__(self, X: csr_array, seed_words: list[list[int]], team: Team) -> None:
        self._X, self._by_word, self._team = X, csr_array(X.T), team
        self._seed_words, self._occurrences = seed_words, column_totals(X)

    def _step(self, counts: _Counts, word_prior: NDArray[np.float64]) -> _Counts:
        phi = counts.words / counts.words.sum(axis=0)
        docs = em_step(self._X, counts.docs, phi, self._team)
        words = em_step(self._by_word, phi, counts.docs, self._team)
        words += word_prior
        return _Counts(np.maximum(docs - JEFFREYS, 0) + _FLOOR, words)

    def run(self, shares: NDArray[np.float64], most_steps: int) -> _Counts:
        """Counts near the mode that the rows' `shares` lead to, with their priors.

        Nesterov's momentum starts again whenever it has gone against the step (O'Donoghue and
        Candès 2015, "Adaptive restart for accelerated gradient schemes").
        """
        n_topics = shares.shape[1]
        seeds = seed_word_counts(self._seed_words, self._occurrences, n_topics)
        word_prior = seeds.toarray() + JEFFREYS
        docs = np.ascontiguousarray(shares) * row_totals(self._X)[:, np.newaxis] + _FLOOR
        ahead = counts = _Counts(docs, self._by_word @ shares + word_prior)
        n_steady, last_move = 0, 0.0
        for _ in range(most_steps):
            old, counts = counts, self._step(ahead, word_prior)
            agreement = ((counts.docs - ahead.docs) * (1 - old.docs / counts.docs)).sum()
            spread = (counts.docs + old.docs + 1) / 2
            move = (np.square(counts.docs - old.docs) / spread).sum() / len(docs)
            # Just after a restart the moves are small, but growing.
            if n_steady > 2 and move <= min(_TOLERANCE, last_move):
                break
            n_steady, last_move = (n_steady + 1 if agreement >= 0 else 0), move
            momentum = n_steady / (n_steady + 3)
            ahead = _Counts(
                run_ahead(counts.docs, old.docs, momentum, _FLOOR),
                run_ahead(counts.words, old.words, momentum, JEFFREYS),
            )
        return counts


def _loosened(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Shares in proportion to the weights, with a part spread evenly so that any can grow."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    return (1 - MOST_AT_RANDOM) * shares + MOST_AT_RANDOM / weights.shape[1]


def em_topics(fitter: Fitter, X: csr_array, shares: NDArray[np.float64]) -> TopicModel:
    """The topics of a sample X, from its rows' first `shares`. Any spare topics are dropped."""
    params, seed_words, team = fitter.params, fitter.seed_words, fitter.dataset.team
    em, shares = _EM(X, seed_words, team), _loosened(shares)
    # Spares go by stages, so that each choice is made among topics that have settled again.
    while n_spares := shares.shape[1] - params.n_topics:
        counts = em.run(shares, _STEPS_WITH_SPARES)
        change = reduce_topics(counts, params.n_topics + n_spares // 2, len(seed_words))
        stays = np.isin(np.arange(counts.n_topics), change.dissolved, invert=True)
        shares = _loosened(counts.docs @ membership(change.heads, stays.astype(float)).T)
    counts, priors = em.run(shares, _MOST_STEPS), fitter.priors()
    if priors.learn_alpha:
        lengths = Histogram.of_values(row_totals(X))
        priors = priors.with_learned_alpha(histogram_of(_rounded(counts.docs)), lengths)
    return TopicModel.of_counts(counts.words, priors, params.seed)
