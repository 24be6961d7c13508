"""Per-topic measures of a model, on counts that are already validated."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import rel_entr
from sklearn.utils import Bunch

from .._utils.matrices import row_totals
from .._utils.slices import row_slices
from .fitted import Fitted
from .ranking import top_columns

# What gensim adds to a joint probability in UMass coherence.
_UMASS_FLOOR = 1e-12
_EMPTY_BELOW = 0.01  # of an even share
_DUPLICATE_ABOVE = 0.8
_BACKGROUND_BELOW = 0.5  # of the median topic's distance
_DOCUMENTS_AT_ONCE = 2**17
_BITS_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint8)


def _count_bits(bits: NDArray[np.uint64]) -> NDArray[np.int64]:
    """The set bits along the last axis."""
    if hasattr(np, "bitwise_count"):  # NumPy 2
        return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)
    return _BITS_IN_BYTE[bits.view(np.uint8)].sum(axis=-1, dtype=np.int64)


def _document_bits(counts: csr_array) -> NDArray[np.uint64]:
    """For each column, one bit per document that holds it."""
    by_word = counts.tocsc()
    present = np.empty(-(-counts.shape[0] // 64) * 64, bool)
    bits = np.empty((counts.shape[1], len(present) // 8), np.uint8)
    for word, (start, end) in enumerate(pairwise(by_word.indptr)):
        present[:] = False
        present.put(by_word.indices[start:end], True)
        bits[word] = np.packbits(present)
    return bits.view(np.uint64)


def _co_occurrences(
    counts: csr_array, firsts: NDArray[np.intp], seconds: NDArray[np.intp]
) -> NDArray[np.float64]:
    """The share of documents that hold both columns of each pair."""
    wanted, places = np.unique(np.concatenate([firsts, seconds], axis=None), return_inverse=True)
    pairs, selected = places.reshape(2, -1), counts[:, wanted]
    together = np.zeros(pairs.shape[1])
    for start in range(0, counts.shape[0], _DOCUMENTS_AT_ONCE):
        few = counts.shape[0] <= _DOCUMENTS_AT_ONCE
        bits = _document_bits(selected if few else selected[start : start + _DOCUMENTS_AT_ONCE])
        for part in row_slices(len(together), 16 * bits.shape[1]):
            together[part] += _count_bits(bits[pairs[0, part]] & bits[pairs[1, part]])
    return together.reshape(firsts.shape) / counts.shape[0]


def coherence(fitted: Fitted, counts: csr_array, measure: str, n_words: int) -> NDArray[np.float64]:
    columns = top_columns(fitted, n_words)
    if columns.shape[1] < 2:
        raise ValueError("Coherence compares pairs of words, but the model has only one word.")
    # Pairs on the diagonal give each word's own frequency.
    higher, lower = np.triu_indices(columns.shape[1])
    together = _co_occurrences(counts, columns[:, higher], columns[:, lower])
    distinct = higher != lower
    alone, joint = together[:, ~distinct], together[:, distinct]
    first, second = alone[:, higher[distinct]], alone[:, lower[distinct]]
    if measure == "umass":
        return np.log((joint + _UMASS_FLOOR) / np.where(first > 0, first, 1)).mean(axis=1)
    npmi = np.where(joint > 0, 0.0, -1.0)
    defined = (joint > 0) & (joint < 1)
    npmi[defined] = np.log((first * second)[defined]) / np.log(joint[defined]) - 1
    return npmi.mean(axis=1)


def exclusivity(fitted: Fitted, n_words: int) -> NDArray[np.float64]:
    phi, columns = fitted.lda.components_, top_columns(fitted, n_words)
    return (np.take_along_axis(phi, columns, axis=1) / phi.sum(axis=0)[columns]).mean(axis=1)


def similarities(phi: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    """The Bhattacharyya coefficient of every pair of topics."""
    total = np.zeros((len(phi), len(other)))
    for part in row_slices(phi.shape[1], min(len(phi), 256)):
        total += np.sqrt(phi[:, part]) @ np.sqrt(other[:, part]).T
    return np.minimum(total, 1, out=total)


def _distance(weights: NDArray, reference: NDArray[np.float64]) -> float:
    """The Kullback-Leibler divergence of `weights`, normalised, from `reference`."""
    total = weights.sum()
    return float(rel_entr(weights / total, reference).sum()) if total else 0.0


def health(fitted: Fitted, counts: csr_array) -> Bunch:
    phi, share = fitted.lda.components_, fitted.shares()
    empty = share < _EMPTY_BELOW / fitted.n_topics

    # Empty topics are all close to the prior, which does not make them duplicates.
    overlap = similarities(phi, phi)
    overlap[:, empty] = 0
    np.fill_diagonal(overlap, 0)
    similarity = overlap.max(axis=1)

    corpus, lengths = share @ phi, row_totals(counts)
    filled = lengths > 0
    sizes = lengths[filled] / lengths.sum()
    document_distance = np.array(
        [_distance(tokens[filled], sizes) for tokens in fitted.topic_counts(counts)]
    )
    typical = np.median(document_distance[~empty])
    return Bunch(
        share=share,
        word_distance=np.array([_distance(topic, corpus) for topic in phi]),
        document_distance=document_distance,
        nearest=np.where(similarity > 0, overlap.argmax(axis=1), -1),
        similarity=similarity,
        empty=empty,
        duplicate=~empty & (similarity > _DUPLICATE_ABOVE),
        background=~empty & (document_distance < min(_BACKGROUND_BELOW * typical, np.log(2))),
    )
