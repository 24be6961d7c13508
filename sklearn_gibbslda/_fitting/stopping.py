"""When the likelihood and the learned alpha have levelled off."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_FEWEST_LOOKS = 4  # two for the slope, two for its error
# The same rise per token costs far more held-out perplexity on short texts than on long ones, and
# their mixtures lean more on alpha. So `tol` holds as given at this many tokens a document, and
# goes with the square root.
_USUAL_LENGTH = 20
# The trace of topics with fewer tokens than this goes on rising as they fit their own noise and
# give up their common words to one large topic. That predicts little better, and reads worse.
_SMALL_TOPIC = 10_000
_MOST_SLACK = 7  # that either of those gives
_ALPHA_SLACK = 7  # the logarithm of alpha may move by this many times `tol`


class StoppingRule(NamedTuple):
    """The changes per sweep below which a chain has settled."""

    likelihood: float
    log_alpha: float

    @classmethod
    def of(cls, tol: float, n_tokens: int, n_docs: int, n_topics: int) -> Self:
        tol *= min(np.sqrt(n_tokens / n_docs / _USUAL_LENGTH), _MOST_SLACK)
        by_size = np.clip((_SMALL_TOPIC * n_topics / n_tokens) ** 2, 1, _MOST_SLACK)
        return cls(float(tol * n_tokens * by_size), float(tol * _ALPHA_SLACK))

    def is_met(self, trace: NDArray[np.float64], alpha_sums: list[float]) -> bool:
        """Judge burn-in's rows of (sweep, log-likelihood), and the alphas that end with them.

        The likelihood alone would not do: while alpha falls it can turn around, and look level.
        """
        return is_level(trace, self.likelihood) and is_level(
            np.c_[trace[:, 0], np.log(alpha_sums[-len(trace) :])], self.log_alpha
        )


def is_level(trace: NDArray[np.float64], allowed: float) -> bool:
    """Whether rows of (sweep, value) have stopped moving.

    The slope is taken over the last third. One within its own noise is level.
    """
    if len(trace) < _FEWEST_LOOKS:
        return False
    recent = trace[-max(_FEWEST_LOOKS, len(trace) // 3) :]
    sweeps, values = (recent - recent.mean(axis=0)).T
    spread = np.square(sweeps).sum()
    slope = (sweeps * values).sum() / spread
    error = np.sqrt(np.square(values - slope * sweeps).sum() / (len(recent) - 2) / spread)
    return bool(abs(slope) < max(allowed, error))
