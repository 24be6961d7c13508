"""How often a topic's words occur together."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from .._analysis import diagnostics
from .._analysis.fitted import unwrap


def _check_coherence_options(measure: str, n_words: int) -> None:
    if measure not in ("npmi", "umass"):
        raise ValueError(f"measure must be 'npmi' or 'umass'; got {measure!r}.")
    check_scalar(n_words, "n_words", Integral, min_val=2)


def coherence(
    model: Any, X: Any, *, measure: str = "npmi", n_words: int = 10
) -> NDArray[np.float64]:
    """How often each topic's most probable words occur in the same documents.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        Documents, in the form that `model` takes.
    measure : {"npmi", "umass"}, default="npmi"
        The score of a pair of words. ``"npmi"`` runs from -1, for a pair that never
        co-occurs, to 1. ``"umass"`` is the log-probability of the lower-ranked word in
        documents that hold the higher-ranked one, as in gensim.
    n_words : int, default=10
        Words per topic.

    Returns
    -------
    coherence : ndarray of shape (n_components,)
        The mean over pairs. Higher is better.
    """
    _check_coherence_options(measure, n_words)
    fitted = unwrap(model)
    return diagnostics.coherence(fitted, fitted.counts(X, "count pairs in"), measure, n_words)


def _mean_coherence(estimator: Any, X: Any, y: Any = None, *, measure: str, n_words: int) -> float:
    return float(coherence(estimator, X, measure=measure, n_words=n_words).mean())


def coherence_scorer(*, measure: str = "npmi", n_words: int = 10) -> Callable[..., float]:
    """Make a scorer of mean :func:`coherence`, for ``scoring=`` in searches.

    Parameters
    ----------
    measure : {"npmi", "umass"}, default="npmi"
        The score of a pair of words.
    n_words : int, default=10
        Words per topic.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y=None)``. A search calls it on the held-out fold, which
        must be large enough for related words to meet.
    """
    _check_coherence_options(measure, n_words)
    return partial(_mean_coherence, measure=measure, n_words=n_words)
