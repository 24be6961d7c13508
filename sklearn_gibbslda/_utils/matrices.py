"""Totals and digests of validated count matrices."""

import hashlib
import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .columns import places_among
from .slices import row_slices

# Counts per document and per word are 32-bit. Half their range is left for guiding counts.
LARGEST_TOTAL = 2**30


def row_totals(X: csr_array) -> NDArray[np.int64]:
    totals = np.zeros(X.shape[0], np.int64)
    filled = np.flatnonzero(np.diff(X.indptr))
    # Validation has shown that every row's total fits the counts' own type.
    totals[filled] = np.add.reduceat(X.data, X.indptr[filled], dtype=X.dtype)
    return totals


def column_totals(X: csr_array) -> NDArray[np.int64]:
    return (np.ones(X.shape[0], X.dtype) @ X).astype(np.int64)


def digest_of(X: csr_array) -> str:
    """Identifies a corpus, so that a warm start can tell it again without keeping it."""
    digest = hashlib.sha256(X.indptr.astype("<i8"))
    for values in (X.indices, X.data):
        for part in row_slices(len(values), 1):
            digest.update(values[part].astype("<i4", copy=False))
    return digest.hexdigest()


def only_columns(X: csr_array, columns: NDArray[np.int32]) -> csr_array:
    """X without its other columns, which are empty. `columns` ascend; the counts are shared."""
    if len(columns) == X.shape[1]:
        return X
    places_of = places_among(columns, X)
    narrow = csr_array((X.shape[0], len(columns)), dtype=X.dtype)
    narrow.data, narrow.indices, narrow.indptr = X.data, np.empty_like(X.indices), X.indptr
    for part in row_slices(X.nnz, 1):
        narrow.indices[part] = places_of(X.indices[part])
    return narrow


def sample_rows(X: csr_array, share: float, seed: int) -> csr_array:
    """A random `share` of the rows, rounded up, in their order."""
    if share >= 1:
        return X
    rows = np.random.default_rng(seed).permutation(X.shape[0])[: math.ceil(share * X.shape[0])]
    return X[np.sort(rows)]


def membership(groups: NDArray[np.intp], weights: NDArray, n_groups: int = 0) -> csr_array:
    """The (groups, rows) matrix that adds up each group's weighted rows."""
    shape = max(n_groups, groups.max(initial=-1) + 1), len(groups)
    return csr_array((weights, (groups, np.arange(len(groups)))), shape=shape)
