"""Comparing two models' topics."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.utils import check_scalar

from .._analysis import diagnostics
from .._analysis.fitted import Fitted, unwrap


def _over_shared_words(fitted: Fitted, other: Fitted) -> tuple[NDArray, NDArray]:
    """Both models' topics, with columns that mean the same."""
    phi, other_phi = fitted.lda.components_, other.lda.components_
    words, other_words = fitted.own_words(), other.own_words()
    if words is None or other_words is None or np.array_equal(words, other_words):
        if fitted.n_columns != other.n_columns:
            raise ValueError(
                f"The models have {fitted.n_columns} and {other.n_columns} columns, and no "
                "names to match them by. Pass Pipelines, or fit both on one vocabulary."
            )
        return phi, other_phi
    _, columns, other_columns = np.intersect1d(words, other_words, return_indices=True)
    if not len(columns):
        raise ValueError("The models have no words in common. Vectorize their texts alike.")
    return phi[:, columns], other_phi[:, other_columns]


def align_topics(model: Any, other: Any) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Pair two models' topics one to one, for the greatest total similarity.

    The similarity of topics p and q is ``sum(sqrt(p * q))``, the Bhattacharyya
    coefficient. Words are matched by name if both models have names, else by column.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    other : GibbsLDA, Pipeline or search
        Another, with any number of topics.

    Returns
    -------
    matches : ndarray of shape (n_components,)
        For each topic of `model`, its partner in `other`, or -1 if none was left.
    similarity : ndarray of shape (n_components,)
        From 0, for no shared words or no partner, to 1 for identical topics.
    """
    overlap = diagnostics.similarities(*_over_shared_words(unwrap(model), unwrap(other)))
    topics, partners = linear_sum_assignment(overlap, maximize=True)
    matches, similarity = np.full(len(overlap), -1, np.intp), np.zeros(len(overlap))
    matches[topics], similarity[topics] = partners, overlap[topics, partners]
    return matches, similarity


def topic_stability(model: Any, X: Any, *, n_refits: int = 3) -> NDArray[np.float64]:
    """How well each topic comes back when the model is fitted with other seeds.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model. It is not changed, and the other seeds follow from its own.
    X : {array-like, sparse matrix} or iterable of str
        The training documents, in the form that `model` takes.
    n_refits : int, default=3
        Copies of the GibbsLDA to fit, each at the cost of the original.

    Returns
    -------
    stability : ndarray of shape (n_components,)
        The mean similarity to the topic's partners under :func:`align_topics`; 0 to 1.
    """
    check_scalar(n_refits, "n_refits", Integral, min_val=1)
    fitted = unwrap(model)
    lda, encoded = fitted.lda, fitted.encode(X)
    Fitted(lda, []).counts(encoded, "learn from")
    seeds = np.random.default_rng(fitted.model.seed).integers(2**32, size=n_refits).tolist()
    refits = (clone(lda).set_params(random_state=seed).fit(encoded) for seed in seeds)
    return np.mean([align_topics(lda, refit)[1] for refit in refits], axis=0)
