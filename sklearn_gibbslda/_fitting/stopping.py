"""When the trace of the likelihood has levelled off."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_LOOKS = 4  # two for the slope, two for its error
# The same rise per token cost ten times more held-out perplexity on tweets than on papers.
# So `tol` holds as given at this many tokens a document, and goes with the square root.
_USUAL_LENGTH, _LONGEST_LENGTH = 20, 500


def is_level(trace: NDArray[np.float64], tol: float, mean_length: float) -> bool:
    """Whether burn-in's rows of (sweep, log-likelihood per token) have stopped moving.

    The slope is taken over the last third. One within its own noise is level.
    """
    if len(trace) < _FEWEST_LOOKS:
        return False
    recent = trace[-max(_FEWEST_LOOKS, len(trace) // 3) :]
    sweeps, values = (recent - recent.mean(axis=0)).T
    spread = np.square(sweeps).sum()
    slope = (sweeps * values).sum() / spread
    error = np.sqrt(np.square(values - slope * sweeps).sum() / (len(recent) - 2) / spread)
    allowed = tol * np.sqrt(min(mean_length, _LONGEST_LENGTH) / _USUAL_LENGTH)
    return bool(abs(slope) < max(allowed, error))
