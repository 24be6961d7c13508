"""Cutting tables into slices of rows."""

import numpy as np
from numpy.typing import NDArray

# NumPy works on slices of about this many values: small scratch, and quick to interrupt.
SLICE = 2**19


def row_slices(n_rows: int, n_columns: int) -> list[slice]:
    """Slices of a table's rows, each quick enough to work on between two interrupts."""
    step = max(1, SLICE // n_columns)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def offsets_of(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each of consecutive ranges starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def cut_evenly(starts: NDArray[np.int64], n_parts: int) -> NDArray[np.intp]:
    """Bounds of `n_parts` runs of rows of about equal size, given the rows' offsets."""
    middles = (starts[:-1] + starts[1:]) / 2
    inner = np.searchsorted(middles, np.arange(1, n_parts) * (starts[-1] / n_parts))
    return np.concatenate([[0], inner, [len(middles)]])
