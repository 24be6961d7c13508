"""Moves that single-token sweeps cannot make: splitting, merging and dissolving whole topics.

A chain that has put two true topics into one slot, and left another to noise or to common
words, stays that way. So burn-in runs with spare topics, and drops those that are missed least.
"""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from .._kernels.tables import CountTable
from .._sampling import Relabelling
from .._utils import check_memory

# The number of topics that a start misses varies like a count, so the spares go with its root.
_SPARES_PER_ROOT = 3
# A table of all pairs of topics takes memory in the square of their number.
MOST_FOR_PAIRS = 3_000
# Under Jeffreys's prior, a row's pooling gain is just below the entropy of its labels.
JEFFREYS = 0.5


class TopicCounts(Protocol):
    """What the choice of merges reads of a chain, or of any other tables of counts."""

    @property
    def n_topics(self) -> int: ...
    @property
    def totals(self) -> NDArray[np.int64]: ...
    @property
    def word_topic(self) -> CountTable: ...
    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]: ...


def count_spares(n_topics: int) -> int:
    if not 1 < n_topics <= MOST_FOR_PAIRS:
        return 0
    return math.ceil(_SPARES_PER_ROOT * math.sqrt(n_topics))


def split_largest(totals: NDArray[np.int64], n_splits: int, seed: int) -> Relabelling:
    """Halve the largest topics, since one that holds two is larger than either."""
    heads, tails = np.arange(len(totals)), np.arange(len(totals))
    tails[np.argsort(-totals, kind="stable")[:n_splits]] = len(totals) + np.arange(n_splits)
    return Relabelling(heads, tails, seed)


def _label_entropy(first: NDArray | float, second: NDArray) -> NDArray[np.float64]:
    """The nats that it takes to say which tokens of two topics of these sizes are whose."""
    return entr(first) + entr(second) - entr(first + second)


def _losses(chain: TopicCounts) -> NDArray[np.float64]:
    """About the log-likelihood lost if two topics merge, or on the diagonal if one dissolves.

    A token's word reveals some share of the entropy of its label, and its document another.
    Their product is about the share that words reveal of documents, which is what is lost.
    The likelihood of the chain's state would not do: it gains whenever labels are lost, and so
    favours merging the largest topics where documents mix them.
    """
    sizes = chain.totals.astype(np.float64)
    by_word, by_doc = chain.word_topic.pooling_gains(JEFFREYS), chain.doc_pooling_gains(JEFFREYS)
    for topic, rest in enumerate(sizes.sum() - sizes):
        entropy = _label_entropy(sizes[topic], np.append(rest, sizes[topic + 1 :]))
        of_word, of_doc = (entropy - gains[topic, topic:] for gains in (by_word, by_doc))
        by_word[topic, topic:] = by_word[topic:, topic] = of_word * of_doc / np.maximum(entropy, 1)
    return by_word


def reduce_topics(chain: TopicCounts, n_topics: int, n_guided: int) -> Relabelling:
    """Merge or dissolve what is missed least, until `n_topics` remain. Guided topics all stay.

    Each topic keeps a lower bound on its cheapest move, and only the lowest is brought up to
    date (Müllner 2011, "Modern hierarchical, agglomerative clustering algorithms").
    """
    check_memory(16.0 * chain.n_topics**2, f"Choosing merges among {chain.n_topics:,} topics")
    losses, sizes = _losses(chain), chain.totals + 1.0
    losses[:n_guided, :n_guided] = np.inf
    labels, bounds = np.arange(chain.n_topics), losses.min(axis=1)
    is_dissolved = np.zeros(chain.n_topics, bool)
    for _ in range(chain.n_topics - n_topics):
        while (cheapest := losses[topic := int(bounds.argmin())].min()) > bounds[topic]:
            bounds[topic] = cheapest
        kept, dropped = sorted([topic, int(losses[topic].argmin())])
        if kept == dropped:
            is_dissolved[labels == dropped], losses[dropped, dropped] = True, np.inf
            kept = int(losses[dropped].argmin())  # for documents that have no other topic
        else:
            _merge(losses, sizes, kept, dropped)
            bounds[kept] = losses[kept].min()
        bounds[dropped] = losses[dropped] = losses[:, dropped] = np.inf
        labels[labels == dropped] = kept
    labels = np.unique(labels, return_inverse=True)[1]
    return Relabelling(labels, labels, dissolved=tuple(np.flatnonzero(is_dissolved).tolist()))


def _merge(losses: NDArray[np.float64], sizes: NDArray, kept: int, dropped: int) -> None:
    """Ward's update, in place, which suits a loss that behaves like a weighted variance."""
    dissolving = losses[kept, kept] + losses[dropped, dropped]
    losses[kept] = losses[:, kept] = (
        (sizes[kept] + sizes) * losses[kept]
        + (sizes[dropped] + sizes) * losses[dropped]
        - sizes * losses[kept, dropped]
    ) / (sizes[kept] + sizes[dropped] + sizes)
    losses[kept, kept] = dissolving
    sizes[kept] += sizes[dropped]


def match_prior(
    totals: NDArray[np.int64], alpha: NDArray[np.float64], n_guided: int
) -> Relabelling:
    """Renumber the free topics so that larger ones get the larger values of `alpha`."""
    labels = np.arange(len(totals))
    by_size, by_prior = (
        n_guided + np.argsort(values[n_guided:], kind="stable") for values in (totals, alpha)
    )
    labels[by_size] = by_prior
    return Relabelling(labels, labels)


def relabel_alpha(alpha: NDArray[np.float64], change: Relabelling) -> NDArray:
    """Alpha follows the tokens: shared out in a split, added up in a merge, or dissolved."""
    alpha = np.where(np.isin(np.arange(len(alpha)), change.dissolved), 0, alpha)
    return np.bincount(np.concatenate([change.heads, change.tails]), np.tile(alpha / 2, 2))
