import numpy as np
from numpy.typing import NDArray

def log_probability(
    words: NDArray[np.int32],
    phi: NDArray[np.float64],
    alpha: NDArray[np.float64],
    n_particles: int,
    n_revisits: int,
    seed: int,
) -> float: ...
