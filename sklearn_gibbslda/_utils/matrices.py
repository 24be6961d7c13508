"""Totals and digests of validated count matrices."""

import hashlib

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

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
