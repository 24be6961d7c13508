"""Moves that single-token sweeps cannot make: splitting and merging whole topics.

A chain that has put two true topics into one slot, and left another slot idle, stays
that way. So burn-in runs with spare topics, and merges the pairs that are missed least.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from .._model.priors import Priors
from .._sampling.chain import Relabelling, State
from .._utils.memory import check_memory

_MOST_SPARES = 48
# Choosing merges takes memory in the square of the number of topics.
_MOST_TOPICS = 2_500


def count_spares(n_topics: int) -> int:
    if not 1 < n_topics <= _MOST_TOPICS:
        return 0
    return min(max(2, math.ceil(0.3 * n_topics)), _MOST_SPARES)


def split_largest(totals: NDArray[np.int64], n_splits: int, seed: int) -> Relabelling:
    """Halve the largest topics, since one that holds two is larger than either."""
    heads, tails = np.arange(len(totals)), np.arange(len(totals))
    tails[np.argsort(-totals, kind="stable")[:n_splits]] = len(totals) + np.arange(n_splits)
    return Relabelling(heads, tails, seed)


def _merge_losses(chain: State, priors: Priors) -> NDArray[np.float64]:
    """For each pair of topics, about how far the log-likelihood falls if they become one."""
    beta_sum, totals = priors.beta_sum, chain.totals
    alone = gammaln(totals + beta_sum)
    gains = chain.word_topic.pooling_gains(beta_sum / priors.n_words) + chain.doc_pooling_gains(
        float(priors.alpha.mean())
    )
    losses = gammaln(totals[:, np.newaxis] + totals + beta_sum) + gammaln(beta_sum)
    losses -= alone[:, np.newaxis] + alone + gains + gains.T
    return losses


def merge_down(chain: State, priors: Priors, n_topics: int, n_guided: int) -> Relabelling:
    """Merge the cheapest pairs until `n_topics` remain. The first `n_guided` stay apart."""
    check_memory(48.0 * chain.n_topics**2, f"Choosing merges among {chain.n_topics:,} topics")
    losses = _merge_losses(chain, priors)
    np.fill_diagonal(losses, np.inf)
    losses[:n_guided, :n_guided] = np.inf
    sizes, labels = chain.totals + 1.0, np.arange(chain.n_topics)
    for _ in range(chain.n_topics - n_topics):
        kept, dropped = sorted(divmod(int(losses.argmin()), chain.n_topics))
        # Ward's update, which suits a loss that behaves like a weighted variance.
        losses[kept] = losses[:, kept] = (
            (sizes[kept] + sizes) * losses[kept]
            + (sizes[dropped] + sizes) * losses[dropped]
            - sizes * losses[kept, dropped]
        ) / (sizes[kept] + sizes[dropped] + sizes)
        losses[dropped] = losses[:, dropped] = np.inf
        sizes[kept] += sizes[dropped]
        labels[labels == dropped] = kept
    labels = np.unique(labels, return_inverse=True)[1]
    return Relabelling(labels, labels)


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
    """Alpha follows the tokens: shared out in a split, added up in a merge."""
    return np.bincount(np.concatenate([change.heads, change.tails]), np.tile(alpha / 2, 2))
