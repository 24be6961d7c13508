"""Each topic's words, best documents and summary."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_scalar

from .._analysis import diagnostics
from .._analysis.fitted import unwrap
from .._analysis.ranking import highest, top_columns
from .._utils.matrices import row_totals
from .._utils.optional import import_optional

if TYPE_CHECKING:
    import pandas as pd


# Standard errors by which a document's share is marked down. Two words wholly in a topic
# then count as 18%.
_CAUTION = 3.0


def top_words(
    model: Any,
    feature_names: ArrayLike | None = None,
    n_words: int = 10,
    *,
    ranking: str = "probability",
    weight: float | None = None,
) -> NDArray[np.object_]:
    """The words that stand for each topic, best first.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    feature_names : array-like of shape (n_features,), default=None
        The words, in column order. None takes them from the Pipeline's vectorizer or the
        training DataFrame, and failing that uses ``x0``, ``x1`` and so on.
    n_words : int, default=10
        Words per topic, or the whole vocabulary if that is smaller.
    ranking : {"probability", "relevance", "frex"}, default="probability"
        ``"relevance"`` marks down words that are common in the corpus, and ``"frex"``
        those that other topics share.
    weight : float, default=None
        Weight of probability in the latter two, from 0 to 1. None means 0.6 for
        relevance and 0.5 for FREX.

    Returns
    -------
    words : ndarray of shape (n_components, n_words)
        One row per topic.
    """
    fitted = unwrap(model)
    return fitted.words(feature_names)[top_columns(fitted, n_words, ranking, weight)]


def top_documents(model: Any, X: Any, n_documents: int = 5) -> NDArray[np.intp]:
    """The documents that show each topic best, allowing for their length.

    Documents are ranked by a lower confidence bound on the topic's share of their tokens,
    so that a few words on a topic do not beat a long text that is mostly about it.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        Documents, in the form that `model` takes.
    n_documents : int, default=5
        Documents per topic, or all that are not empty if those are fewer.

    Returns
    -------
    rows : ndarray of shape (n_components, n_documents)
        Positions in X, best first. With pandas, look them up with ``iloc``.
    """
    check_scalar(n_documents, "n_documents", Integral, min_val=1)
    fitted = unwrap(model)
    counts = fitted.counts(X, "rank documents by")
    filled = np.flatnonzero(np.diff(counts.indptr))
    lengths = row_totals(counts)[filled]

    def wilson_bound(tokens: NDArray[np.float64]) -> NDArray[np.float64]:
        variance = tokens * np.maximum(1 - tokens / lengths, 0) + _CAUTION**2 / 4
        return (tokens + _CAUTION**2 / 2 - _CAUTION * np.sqrt(variance)) / (lengths + _CAUTION**2)

    bounds = (wilson_bound(tokens[filled]) for tokens in fitted.topic_counts(counts))
    return filled[highest(bounds, min(n_documents, len(filled)))]


def topic_table(
    model: Any,
    X: Any = None,
    feature_names: ArrayLike | None = None,
    n_words: int = 10,
    *,
    ranking: str = "probability",
    weight: float | None = None,
) -> "pd.DataFrame":
    """Each topic's share, words and diagnostics. Needs pandas.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str, default=None
        The training documents or a fair sample, in the form that `model` takes.
    feature_names : array-like of shape (n_features,), default=None
        The words, in column order. None takes them from the model.
    n_words : int, default=10
        Words listed per topic. The diagnostics always use the ten most probable.
    ranking : {"probability", "relevance", "frex"}, default="probability"
        How words are chosen; see :func:`~sklearn_gibbslda.inspection.top_words`.
    weight : float, default=None
        Weight of probability in relevance and FREX.

    Returns
    -------
    table : DataFrame
        Indexed by topic, with the columns ``share``, ``words`` and ``exclusivity``. With
        X, also NPMI ``coherence`` and the fields of
        :func:`~sklearn_gibbslda.metrics.topic_health`.
    """
    pandas = import_optional("pandas", "pandas")
    fitted = unwrap(model)
    words = top_words(model, feature_names, n_words, ranking=ranking, weight=weight)
    columns = {
        "share": fitted.shares(),
        "words": [", ".join(map(str, row)) for row in words],
        "exclusivity": diagnostics.exclusivity(fitted, 10),
    }
    if X is not None:
        counts = fitted.counts(X, "check topics on")
        columns["coherence"] = diagnostics.coherence(fitted, counts, "npmi", 10)
        columns |= diagnostics.health(fitted, counts)
    return pandas.DataFrame(columns).rename_axis("topic")
