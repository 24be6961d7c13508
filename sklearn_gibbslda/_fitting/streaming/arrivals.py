"""Themes that arrive after the topics have formed, and the topics that they are given.

Sweeps alone would add a new theme to whichever topic its first tokens fall into. So its
tokens start in one topic: its guided one, or else the one that the past misses least.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import betainc

from ..._model import TopicModel, overlaps
from ..._utils import row_totals
from ..guidance import seed_words_among
from .counts import Batch

# In a steady stream, a word is this unlikely to be in so many of one batch's documents.
_CHANCE = 1e-3
# A theme has this share both of an average topic's tokens in the batch, and of the tokens of its
# documents. New names and turns of phrase in old themes stay below that.
_LEAST_SHARE = 0.2
_FEWEST_TOKENS, _FEWEST_DOCUMENTS = 10, 3
# A single document is on a new theme if over this share of it is unseen, beyond the usual.
_MOST_UNSEEN = 0.5
# A topic is cleared for a theme if that pays within this many more batches like this one.
_HORIZON = 10
# Use has surged if it is this many times what the past predicts.
_SURGE = 4
# A topic with less than this share of the tokens is empty.
_EMPTY = 1e-6


def _seed_counts(batch: Batch, seed_words: list[list[int]]) -> tuple[NDArray, NDArray]:
    """For each guided topic, the occurrences of its seeds before the batch and in it."""
    earlier, now = (
        np.array([counts[places].sum() for places in seed_words_among(seed_words, columns)])
        for counts, columns in (
            (batch.all_earlier, batch.all_columns),
            (batch.occurrences, batch.columns),
        )
    )
    return earlier, now


def waiting_topics(batch: Batch, seed_words: list[list[int]]) -> NDArray[np.bool_]:
    """The guided topics that stay empty, since none of their seeds has occurred yet."""
    is_waiting = np.zeros(batch.past.n_topics, bool)
    if seed_words:
        earlier, now = _seed_counts(batch, seed_words)
        is_waiting[: len(seed_words)] = (earlier + now == 0) & list(map(bool, seed_words))
        is_waiting &= batch.past.topic_sizes <= _EMPTY * batch.n_earlier
    # If they all wait, the tokens still need topics.
    return is_waiting & ~is_waiting.all()


def _new_words(batch: Batch) -> NDArray[np.bool_]:
    """Words that are all at once in many documents, or that make up most of one."""
    X, occurrences, earlier = batch.X, batch.occurrences, batch.earlier
    n_docs = np.bincount(X.indices, minlength=X.shape[1])
    is_new = (occurrences > _SURGE * earlier) & (n_docs > 1)
    # A binomial tail, by documents because words come in bursts.
    earlier_docs = earlier[is_new] * n_docs[is_new] / occurrences[is_new]
    is_new[is_new] = betainc(n_docs[is_new], earlier_docs + 1, batch.share) < _CHANCE
    is_unseen = earlier == 0
    n_unseen = X @ is_unseen.astype(np.int32)
    # By Good and Turing, unseen words usually have the share of those that were seen once.
    usual = np.count_nonzero(np.rint(batch.all_earlier) == 1) / batch.n_earlier
    most = _MOST_UNSEEN + _SURGE * usual
    is_strange = (n_unseen >= _FEWEST_TOKENS) & (n_unseen > most * row_totals(X))
    return is_new | (is_unseen & (is_strange.astype(np.int32) @ X > 0))


def _new_themes(batch: Batch, is_new: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
    """Sets of new words that shared documents connect, the largest first."""
    least = max(_FEWEST_TOKENS, _LEAST_SHARE * batch.n_tokens / batch.past.n_topics)
    words = np.flatnonzero(is_new)
    if batch.occurrences[words].sum() < least:
        return []
    cells = batch.X[:, words].tocoo()
    n_nodes = len(words) + cells.shape[0]
    links = csr_array((cells.data, (cells.col, cells.row + len(words))), (n_nodes, n_nodes))
    n_parts, parts = connected_components(links, directed=False)
    of_word, of_doc = parts[: len(words)], parts[len(words) :]
    sizes = np.bincount(of_word, batch.occurrences[words], n_parts)
    lengths = np.bincount(of_doc, row_totals(batch.X), n_parts)
    themes = np.flatnonzero((sizes >= least) & (sizes >= _LEAST_SHARE * lengths))
    return [words[of_word == part] for part in themes[np.argsort(-sizes[themes], kind="stable")]]


class Arrivals:
    """What arrives with a batch: `words[t]` start in topic t, and `past` has made room."""

    def __init__(self, batch: Batch, seed_words: list[list[int]], is_waiting: NDArray[np.bool_]):
        self._batch, self._is_new = batch, _new_words(batch)
        self.past = batch.past
        self.words: dict[int, NDArray[np.intp]] = {}
        self.seeds: list[list[int]] = [[] for _ in seed_words]  # of the guided themes that arrive
        self._can_take = ~is_waiting  # the counts of a topic that is cleared
        self._can_give = np.ones(len(is_waiting), bool)  # its place to an unguided theme
        self._can_give[: len(seed_words)] = [not words for words in seed_words]
        places = seed_words_among(seed_words, batch.columns)
        if seed_words:
            self._place_guided(places, *_seed_counts(batch, seed_words))
        for theme in _new_themes(batch, self._is_new):
            n_seeds = [batch.occurrences[theme][np.isin(theme, own)].sum() for own in places]
            if any(n_seeds):
                self._add(int(np.argmax(n_seeds)), theme)
            elif self._can_give.any():
                self._place_unguided(theme)

    def _docs_with(self, words: NDArray[np.intp] | list[int]) -> NDArray[np.bool_]:
        return np.diff(self._batch.X[:, words].indptr) > 0

    def _add(self, topic: int, words: NDArray[np.intp]) -> None:
        self.words[topic] = np.concatenate([self.words.get(topic, words[:0]), words])
        self._can_give[topic] = self._can_take[topic] = False

    def _place_guided(self, places: list[list[int]], earlier: NDArray, now: NDArray) -> None:
        batch, sizes = self._batch, self.past.topic_sizes
        expected = (earlier + 1) * batch.n_tokens / batch.n_earlier
        has_surged = (now > earlier) & ((earlier == 0) | (now > _SURGE * np.maximum(expected, 1)))
        for topic in np.flatnonzero(has_surged).tolist():
            self.seeds[topic], self._can_take[topic] = places[topic], False
            density = now[topic] / row_totals(batch.X)[self._docs_with(places[topic])].sum()
            # Until now a few stray seeds, or none, left the topic to other things.
            if _SURGE * earlier[topic] < density * sizes[topic]:
                self._clear(topic)

    def _place_unguided(self, theme: NDArray[np.intp]) -> None:
        batch, docs = self._batch, self._docs_with(theme)
        n_tokens, use = batch.occurrences[theme].sum(), self._use[docs].sum(axis=0)
        main, all_use = int(use.argmax()), self._use.sum(axis=0)
        expected = self.past.topic_sizes[main] * batch.n_tokens / batch.n_earlier
        if use[main] > max(_SURGE * expected, _FEWEST_TOKENS):
            # More words of a theme that has only just been given a topic.
            return self._add(main, theme)
        is_at_home = use[main] > n_tokens
        if is_at_home and 2 * use[main] > all_use[main]:
            # These are the topic's own documents, whose words have drifted.
            return self._add(main, theme)
        candidates = np.flatnonzero(self._can_give)
        losses = self._losses(candidates).min(axis=1)
        topic = int(candidates[np.lexsort((self._weights[candidates], losses))[0]])
        # One or two documents are no sign of more to come.
        pays = losses.min() < n_tokens * (_HORIZON if docs.sum() >= _FEWEST_DOCUMENTS else 1)
        self._add(main if is_at_home and not pays else topic, theme)
        if pays:
            self._clear(topic)

    @cached_property
    def _use(self) -> NDArray[np.float64]:
        """How the batch's documents divide their familiar words among the earlier topics."""
        batch = self._batch
        X = batch.X.copy()
        X.data[(self._is_new | (batch.earlier == 0))[X.indices]] = 0
        X.eliminate_zeros()
        theta = batch.past.over(batch.columns).fold_in(X, 1).theta()
        alpha = batch.past.alpha
        return np.maximum(theta * (row_totals(X) + alpha.sum())[:, np.newaxis] - alpha, 0)

    @cached_property
    def _weights(self) -> NDArray[np.float64]:
        """Each topic's tokens: those it has, or those it will have if its present use lasts."""
        return np.maximum(self._batch.past.topic_sizes, _HORIZON * self._use.sum(axis=0)) + 1

    @cached_property
    def _distances(self) -> NDArray[np.float64]:
        """Two topics for one theme share their words, or else their documents."""
        # Topics that are in few of the batch's documents often meet there by chance.
        n_docs = (self._use / np.maximum(row_totals(self._batch.X), 1)[:, np.newaxis]).sum(axis=0)
        evidence = n_docs**2 / (n_docs**2 + _FEWEST_DOCUMENTS)
        by_documents = overlaps(self._use.T) * np.minimum.outer(evidence, evidence)
        return (1 - overlaps(self._batch.past.counts.T)) * (1 - by_documents)

    def _losses(self, topics: NDArray[np.intp]) -> NDArray[np.float64]:
        """About the log-likelihood lost if each of `topics` gives its counts to each other one."""
        losses = self._weights[topics, np.newaxis] * self._distances[topics]
        losses[:, ~self._can_take] = losses[np.arange(len(topics)), topics] = np.inf
        return losses

    def _clear(self, topic: int) -> None:
        """Give the topic's earlier counts to one that is like it, or nearly empty."""
        weights = self._weights
        losses = self._losses(np.array([topic]))[0] * weights / (weights + weights[topic])
        if np.isfinite(losses[heir := int(losses.argmin())]):
            weights[heir] += weights[topic]
            self.past = _merged(self.past, topic, heir)


def _merged(past: TopicModel, topic: int, heir: int) -> TopicModel:
    counts, totals = past.counts.copy(), past.totals.copy()
    moved = counts[:, topic].copy()
    counts[:, heir] += moved
    counts[:, topic] = 0
    totals[[heir, topic]] += moved.sum() * np.array([1, -1])
    return replace(past, counts=counts, totals=totals)
