"""A matrix's used columns, found at a cost that the unused ones do not raise."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .slices import row_slices

# Sorting a cell costs about as much as scanning this many columns.
_COLUMNS_PER_CELL = 32


def used_columns(X: csr_array) -> NDArray[np.int32]:
    """The columns that have counts, ascending."""
    if X.shape[1] > _COLUMNS_PER_CELL * len(X.indices):
        return np.unique(X.indices)
    is_used = np.zeros(X.shape[1], bool)
    for part in row_slices(len(X.indices), 1):
        is_used[X.indices[part]] = True
    return np.flatnonzero(is_used).astype(np.int32)
