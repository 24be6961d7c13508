import numpy as np
from numpy.typing import NDArray

def mix_seed(seed: int, key: int) -> int: ...
def relabel_tokens(
    topics: NDArray[np.uint16], docs: NDArray[np.int32], labels: NDArray[np.uint16], seed: int
) -> None: ...
def row_seeds(
    indptr: NDArray[np.int64], indices: NDArray[np.int32], counts: NDArray[np.int32], seed: int
) -> NDArray[np.uint64]: ...
def scale_rows(values: NDArray[np.float64], scaled: NDArray[np.float32]) -> None: ...
def run_ahead(
    new: NDArray[np.float64], old: NDArray[np.float64], momentum: float, floor: float
) -> NDArray[np.float64]: ...
def random_halves(
    indptr: NDArray[np.int64], counts: NDArray[np.int32], streams: NDArray[np.uint64]
) -> NDArray[np.int32]: ...
def log_likelihoods(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    counts: NDArray[np.int32],
    theta: NDArray[np.float64],
    components: NDArray[np.float64],
) -> NDArray[np.float64]: ...
