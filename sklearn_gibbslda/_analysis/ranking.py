"""Which words stand for a topic."""

from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.utils import check_scalar

from .fitted import Fitted

_DEFAULT_WEIGHTS = {"probability": 1.0, "relevance": 0.6, "frex": 0.5}


def highest(scores: Iterable[NDArray[np.float64]], n: int) -> NDArray[np.intp]:
    """For each vector, the positions of its `n` highest scores. Ties go to the earlier."""
    positions = []
    for vector in map(np.ascontiguousarray, scores):
        candidates = np.flatnonzero(vector >= np.partition(vector, -n)[-n])
        positions.append(candidates[np.argsort(-vector[candidates], kind="stable")[:n]])
    return np.array(positions)


def top_columns(
    fitted: Fitted, n_words: int, ranking: str = "probability", weight: float | None = None
) -> NDArray[np.intp]:
    """The columns of each topic's best words, best first; all of them if there are too few."""
    check_scalar(n_words, "n_words", Integral, min_val=1)
    if not isinstance(ranking, str) or ranking not in _DEFAULT_WEIGHTS:
        raise ValueError(f"ranking must be one of {list(_DEFAULT_WEIGHTS)}; got {ranking!r}.")
    if weight is None:
        weight = _DEFAULT_WEIGHTS[ranking]
    elif ranking == "probability":
        raise ValueError("weight has no effect on this ranking. Set ranking='relevance' or 'frex'.")
    elif not 0 <= check_scalar(weight, "weight", Real) <= 1:
        raise ValueError(f"weight must lie between 0 and 1; got {weight}.")

    phi = fitted.lda.components_
    scores: Iterable[NDArray[np.float64]] = phi
    if ranking == "relevance":
        penalty = (1 - weight) * np.log(fitted.shares() @ phi)
        scores = (np.log(topic) - penalty for topic in phi)
    elif ranking == "frex":
        totals = phi.sum(axis=0)
        scores = (
            1 / (weight / rankdata(topic) + (1 - weight) / rankdata(topic / totals))
            for topic in phi
        )
    return highest(scores, min(n_words, fitted.n_columns))
