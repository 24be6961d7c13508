"""The topics that several chains agree on, and how many of the chains found each."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.preprocessing import normalize

from .._utils.slices import row_slices

# Topics are compared by their leading words, which say what they are about and keep it sparse.
_LEADING_WORDS = 100
_REFINING_STEPS = 5
# The affinity from which two topics are the same one: about half of the leading words' mass
# in common, and the same share of it in each.
_SAME_TOPIC = 0.7


def _largest_of_rows(table: NDArray, n: int) -> csr_array:
    """The table with all but the `n` largest values of each row left out."""
    n = min(n, table.shape[1])
    places = np.sort(np.argsort(-table, axis=1, kind="stable")[:, :n], axis=1)
    values = np.take_along_axis(table, places, axis=1)
    starts = n * np.arange(len(table) + 1)
    return csr_array((values.ravel(), places.ravel(), starts), table.shape)


def _profiles(counts: csr_array) -> csr_array:
    """Rows whose dot products are Hellinger affinities of the topics' leading words."""
    leading = counts.copy()
    for row in np.split(leading.data, leading.indptr[1:-1]):
        if len(row) > _LEADING_WORDS:
            row[row < np.partition(row, -_LEADING_WORDS)[-_LEADING_WORDS]] = 0
    leading.eliminate_zeros()
    return csr_array(normalize(leading.sqrt()))


def _nearest(profiles: csr_array, others: csr_array) -> tuple[NDArray[np.intp], NDArray]:
    """For each profile, the nearest of the others and their affinity."""
    affinities = profiles @ others.T
    return np.ravel(affinities.argmax(axis=1)), affinities.max(axis=1).toarray().ravel()


class Pool:
    """The (topics, words) counts of several chains. Their first `n_guided` topics correspond."""

    def __init__(self, chains: list[csr_array], n_guided: int) -> None:
        self._n_chains, self._n_topics, self._n_guided = len(chains), chains[0].shape[0], n_guided
        self._counts = csr_array(vstack(chains, format="csr"))
        self._profiles = _profiles(self._counts)

    def _covering(self) -> list[int]:
        """Topics that leave no others far from all of them, by greedy facility location."""
        profiles, size = self._profiles, self._profiles.shape[0]
        near = vstack([
            _largest_of_rows((profiles[part] @ profiles.T).toarray(), 2 * self._n_chains)
            for part in row_slices(size, size)
        ], format="csr")  # fmt: skip
        neighbours, affinities = (array.reshape(size, -1) for array in (near.indices, near.data))
        covered, chosen = np.zeros(size), list[int]()
        for turn in range(self._n_topics):
            gains = np.maximum(affinities - covered[neighbours], 0).sum(axis=1)
            gains[chosen] = -1
            best = turn if turn < self._n_guided else int(gains.argmax())
            covered[neighbours[best]] = np.maximum(covered[neighbours[best]], affinities[best])
            chosen.append(best)
        return chosen

    def consensus(self) -> NDArray[np.float64]:
        """(words, topics) counts, each topic the mean of the pooled ones that are nearest it."""
        chosen, pooled = self._covering(), np.arange(self._profiles.shape[0])
        number = pooled % self._n_topics
        centres = self._profiles[chosen]
        for _ in range(_REFINING_STEPS):
            groups = np.where(number < self._n_guided, number, _nearest(self._profiles, centres)[0])
            groups[chosen] = np.arange(self._n_topics)  # so that none is empty
            members = csr_array((1 / np.bincount(groups)[groups], (groups, pooled)))
            centres = csr_array(normalize(members @ self._profiles))
        return (members @ self._counts).T.toarray(order="C")

    def support(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each topic of (words, topics) counts, the share of the chains that have it."""
        nearest, affinity = _nearest(self._profiles, _profiles(csr_array(counts.T)))
        found = np.zeros((self._n_chains, self._n_topics), bool)
        found[
            np.flatnonzero(affinity >= _SAME_TOPIC) // self._n_topics,
            nearest[affinity >= _SAME_TOPIC],
        ] = True
        return found.mean(axis=0)
