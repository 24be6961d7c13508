import numpy as np
from numpy.typing import NDArray

def is_clean(
    indptr: NDArray[np.integer],
    indices: NDArray[np.integer],
    counts: NDArray[np.number],
    n_columns: int,
    largest_total: int,
) -> bool: ...
