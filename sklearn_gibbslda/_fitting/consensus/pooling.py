"""The topics that several chains agree on, and how many of the chains found each."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, vstack
from scipy.spatial.distance import squareform
from scipy.special import softmax
from sklearn.preprocessing import normalize

from ..._model import profiles
from ..._utils import membership, row_slices
from ..repair import MOST_FOR_PAIRS

_REFINING_STEPS = 5
# A topic between two groups counts for both, since giving it to one would be the toss of a coin.
# Its share falls by a factor of e with this much overlap.
_SOFTNESS = 0.1
# A chain's credit for a topic rises from 0 to 1 between these overlaps. A short chain's version of
# a topic is rough, and a sharp threshold would give no support to some that every refit finds.
_PART_CREDIT = 0.4, 0.8


def pool_memory(occurrences: NDArray[np.int64], n_topics: int, n_chains: int) -> int:
    """The bytes that pooling is reckoned to need, given each column's tokens."""
    n_cells = int(np.minimum(occurrences, n_topics).sum())
    return 20 * n_chains * n_cells + 24 * min(n_chains * n_topics, MOST_FOR_PAIRS) ** 2


def _nearest(rows: csr_array, others: csr_array, n: int) -> tuple[NDArray[np.intp], NDArray]:
    """For each profile, the `n` nearest of the others, and its overlaps with them."""
    columns, n = csr_array(others.T), min(n, others.shape[0])
    nearest, overlaps = np.empty((rows.shape[0], n), np.intp), np.empty((rows.shape[0], n))
    for part in row_slices(rows.shape[0], others.shape[0]):
        table = (rows[part] @ columns).toarray()
        for rank in range(n):
            best = np.arange(len(table)), table.argmax(axis=1)
            nearest[part, rank], overlaps[part, rank], table[best] = best[1], table[best], -1
    return nearest, overlaps


class Pool:
    """The (topics, words) counts of several chains. Their first `n_guided` topics correspond."""

    def __init__(self, chains: list[csr_array], n_guided: int) -> None:
        self._chains, self._n_topics, self._n_guided = chains, chains[0].shape[0], n_guided
        occurrences = chains[0].sum(axis=0, dtype=np.float64)
        self._corpus = occurrences / occurrences.sum()

    def _profiles(self, counts: csr_array) -> csr_array:
        rows = profiles(counts, self._corpus)
        rows.eliminate_zeros()
        return rows

    def _first_groups(self, rows: csr_array) -> NDArray[np.intp]:
        """Groups of the topics that are not guided, by Ward's method.

        If there are too many for that, the groups grow from the first chain's topics.
        """
        n_groups = self._n_topics - self._n_guided
        if not n_groups < rows.shape[0] <= MOST_FOR_PAIRS:
            groups = _nearest(rows, rows[:n_groups], 1)[0].ravel()
            groups[:n_groups] = np.arange(n_groups)
            return groups
        overlaps = squareform((rows @ rows.T).toarray(), checks=False)
        tree = linkage(np.sqrt(2 * np.maximum(1 - overlaps, 0)), "ward")
        tree[:, 2] = np.arange(len(tree))  # so that ties in height cannot leave a group out
        return fcluster(tree, n_groups, "maxclust") - 1

    def _members(self) -> csr_array:
        """Each pooled topic's weight in each group, by soft k-means from Ward's groups."""
        pooled = vstack([self._profiles(chain) for chain in self._chains], format="csr")
        groups = np.tile(np.arange(self._n_topics), len(self._chains))
        is_free = groups >= self._n_guided
        if len(free := np.flatnonzero(is_free)):
            groups[free] = self._n_guided + self._first_groups(pooled[free])
        members = membership(groups, np.ones(len(groups), np.float32))
        guided = members * ~is_free
        for _ in range(_REFINING_STEPS):
            nearest, overlaps = _nearest(pooled, normalize(members @ pooled), 2)
            shares = (softmax(overlaps / _SOFTNESS, axis=1) * (overlaps > 0))[free]
            cells = nearest[free].ravel(), free.repeat(nearest.shape[1])
            members = guided + csr_array((shares.ravel(), cells), members.shape, np.float32)
        return normalize(members, "l1")

    def consensus(self) -> NDArray[np.float64]:
        """(words, topics) counts, each topic the mean of a group of the pooled ones."""
        members, counts = self._members(), np.zeros((len(self._corpus), self._n_topics))
        for number, chain in enumerate(self._chains):
            own = members[:, number * self._n_topics : (number + 1) * self._n_topics]
            cells = (own @ chain).tocoo()
            counts[cells.col, cells.row] += cells.data
        return counts

    def support(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each topic of (words, topics) counts, the share of the chains that have it."""
        rows = self._profiles(csr_array(counts.T, dtype=np.float32))
        overlaps = np.zeros((len(self._chains), self._n_topics))
        for chain, found in zip(self._chains, overlaps, strict=True):
            # Each speaks for one topic alone, or both halves of a split one would seem steady.
            np.maximum.at(found, *_nearest(self._profiles(chain), rows, 1))
        return np.interp(overlaps, _PART_CREDIT, (0, 1)).mean(axis=0)
