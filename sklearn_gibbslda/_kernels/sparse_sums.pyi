from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

def add_terms(
    terms: Sequence[tuple[csr_array, int, NDArray[np.int32]]], n_rows: int, n_topics: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64]]: ...
