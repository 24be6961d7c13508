"""A matrix's used columns, found at a cost that the unused ones do not raise."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .slices import row_slices

# Sorting a cell costs about as much as scanning this many columns.
_COLUMNS_PER_CELL = 32


def used_columns(X: csr_array) -> NDArray[np.int32]:
    """The columns that have counts, ascending."""
    if X.shape[0] == 1:
        return X.indices
    if X.shape[1] > _COLUMNS_PER_CELL * len(X.indices):
        return np.unique(X.indices)
    is_used = np.zeros(X.shape[1], bool)
    for part in row_slices(len(X.indices), 1):
        is_used[X.indices[part]] = True
    return np.flatnonzero(is_used).astype(np.int32)


def places_among(
    columns: NDArray[np.int32], X: csr_array
) -> Callable[[NDArray[np.int32]], NDArray[np.int32]]:
    """A function from the columns of some of X's cells to their places in its used `columns`."""
    if X.shape[1] > _COLUMNS_PER_CELL * len(X.indices):
        return lambda cells: columns.searchsorted(cells).astype(np.int32)
    places = np.empty(X.shape[1], np.int32)
    places[columns] = np.arange(len(columns), dtype=np.int32)
    return places.take
