import numpy as np
from numpy.typing import NDArray

from .._corpus import Corpus
from .tables import CountTable

_Shared = tuple[NDArray[np.int64], NDArray[np.int64]]

def new_shared(n_shards: int, n_topics: int) -> _Shared: ...
def sweep(
    corpus: Corpus,
    topics: NDArray[np.uint16],
    doc_topic: CountTable,
    word_topic: CountTable,
    totals: NDArray[np.int64],
    alpha: NDArray[np.float32],
    beta: NDArray[np.float32],
    beta_sum: float,
    seeds: NDArray[np.uint64],
    shared: _Shared,
) -> None: ...
def fold_in(
    rows: NDArray[np.int64],
    token_starts: NDArray[np.int64],
    words: NDArray[np.int32],
    topics: NDArray[np.uint16],
    seeds: NDArray[np.uint64],
    n_burn_in: NDArray[np.int64],
    n_sweeps: NDArray[np.int64],
    phi: NDArray[np.float32],
    alpha: NDArray[np.float64],
    expected: NDArray[np.float64],
) -> None: ...
def fixed_point(
    phi: NDArray[np.float32], repeats: NDArray[np.int32], alpha: NDArray[np.float64], n_steps: int
) -> NDArray[np.float64]: ...
