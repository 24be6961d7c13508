"""What a fitted model's topics are about, and where they occur.

Every `model` is a fitted GibbsLDA, a Pipeline that holds one, or a fitted search over
either. Topic t is always row t of ``components_``. The mixtures of the training corpus
are read from ``doc_topic_``; those of other documents are inferred as in ``transform``.
"""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.utils import Bunch, check_scalar

from . import _diagnostics
from ._corpus import SLICE, column_totals, row_totals
from ._fitted import Fitted, unwrap
from ._groups import group_documents, membership
from ._optional import import_optional
from ._ranking import highest, top_columns
from ._validation import check_counts, check_memory

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "mixture_interval",
    "to_pyldavis",
    "top_documents",
    "top_words",
    "topic_prevalence",
    "topic_table",
    "word_topics",
]

# Standard errors by which a document's share is marked down. Two words wholly in a topic
# then count as 18%.
_CAUTION = 3.0
# The fold-in kernel runs this many documents at once.
_CHAINS_AT_ONCE = 16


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
        "exclusivity": _diagnostics.exclusivity(fitted, 10),
    }
    if X is not None:
        counts = fitted.counts(X, "check topics on")
        columns["coherence"] = _diagnostics.coherence(fitted, counts, "npmi", 10)
        columns |= _diagnostics.health(fitted, counts)
    return pandas.DataFrame(columns).rename_axis("topic")


def topic_prevalence(model: Any, X: Any, by: ArrayLike, *, n_bins: int | None = None) -> Bunch:
    """Each topic's share of the tokens in each group or period.

    Long documents weigh more. A mean of mixtures would instead drift towards the prior
    wherever documents are short.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        Documents, in the form that `model` takes.
    by : array-like of shape (n_samples,)
        Each document's label, number or date, matched to X by position.
    n_bins : int, default=None
        If `by` has more distinct numbers or dates than this, they are cut into this many
        intervals of equal width.

    Returns
    -------
    result : :class:`~sklearn.utils.Bunch`
        ``groups``, the sorted values or the intervals' centres that have tokens;
        ``n_documents`` in each; and ``prevalence``, of shape (n_groups, n_components).
    """
    fitted = unwrap(model)
    counts = fitted.counts(X, "share out")
    groups, members = group_documents(by, counts.shape[0], n_bins)
    lengths, alpha = row_totals(counts), fitted.lda.alpha_
    sizes, present = np.bincount(members), np.flatnonzero(np.bincount(members, lengths))
    # Theta is (tokens + alpha) / (length + sum of alpha); this recovers the tokens.
    smoothed = membership(members, lengths + alpha.sum()) @ fitted.mixtures(counts)
    tokens = np.maximum(smoothed - np.outer(sizes, alpha), 0)[present]
    prevalence = tokens / tokens.sum(axis=1, keepdims=True)
    return Bunch(groups=groups[present], n_documents=sizes[present], prevalence=prevalence)


def _draw_assignments(fitted: Fitted, row: csr_array, n_draws: int) -> Iterator[NDArray[np.uint16]]:
    """Topics of one row's tokens from independent chains, in (draws, tokens) blocks."""
    length = int(row.data.sum())
    check_memory(16.0 * _CHAINS_AT_ONCE * length, "Sampling this document")
    step = max(_CHAINS_AT_ONCE, SLICE // (length + fitted.n_topics))
    for start in range(0, n_draws, step):
        draws = np.arange(start, min(start + step, n_draws))
        copies = check_counts(row[np.zeros(len(draws), np.intp)])
        yield fitted.lda._fold_in_counts(copies).assignments(draws).reshape(len(draws), length)


def _tally(topics: NDArray[np.uint16], owners: NDArray, shape: tuple[int, int]) -> NDArray:
    """The (owners, topics) table of how many tokens fall in each cell."""
    cells = (owners * shape[1] + topics).ravel()
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def word_topics(
    model: Any, document: Any, feature_names: ArrayLike | None = None, *, n_draws: int = 1000
) -> Bunch:
    """The posterior topic probabilities of each word of one document, in its context.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    document : str, or array-like or sparse matrix of shape (n_features,) or (1, n_features)
        One document, in the form that `model` takes.
    feature_names : array-like of shape (n_features,), default=None
        The words, in column order. None takes them from the model.
    n_draws : int, default=1000
        Independent draws. The standard error is at most ``0.5 / sqrt(n_draws)``.

    Returns
    -------
    result : :class:`~sklearn.utils.Bunch`
        The document's distinct ``words`` in column order, their ``counts``, and
        ``probabilities`` of shape (n_words, n_components), whose rows sum to 1.
    """
    check_scalar(n_draws, "n_draws", Integral, min_val=1)
    fitted = unwrap(model)
    row = fitted.counts(fitted.as_rows(document))
    if row.shape[0] != 1:
        raise ValueError(f"word_topics takes one document, but got {row.shape[0]}. Pass one row.")
    words = fitted.words(feature_names)[row.indices]
    owners = np.repeat(np.arange(len(words)), row.data)
    shape = len(words), fitted.n_topics
    tallies = sum(_tally(block, owners, shape) for block in _draw_assignments(fitted, row, n_draws))
    probabilities = tallies / row.data[:, np.newaxis] / n_draws
    return Bunch(words=words, counts=row.data.copy(), probabilities=probabilities)


def mixture_interval(
    model: Any, X: Any, *, level: float = 0.9, n_draws: int = 1000
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Equal-tailed posterior intervals for documents' mixtures, with the topics held fixed.

    A row's result depends on that row and the model alone. Each row costs about as much
    as `n_draws` rows of ``transform``.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix}, str or iterable of str
        One or more documents, in the form that `model` takes.
    level : float, default=0.9
        Posterior probability of each interval, strictly between 0 and 1.
    n_draws : int, default=1000
        Independent draws per document.

    Returns
    -------
    lower : ndarray of shape (n_samples, n_components)
        The lower ends.
    upper : ndarray of shape (n_samples, n_components)
        The upper ends.
    """
    if not 0 < check_scalar(level, "level", Real) < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.9; got {level}.")
    check_scalar(n_draws, "n_draws", Integral, min_val=2)
    fitted = unwrap(model)
    counts = fitted.counts(fitted.as_rows(X))
    check_memory(16.0 * fitted.n_topics * (counts.shape[0] + 2 * n_draws), "These intervals")
    ends = np.empty((2, counts.shape[0], fitted.n_topics))
    for row in range(counts.shape[0]):
        tallies = [
            _tally(block, np.arange(len(block))[:, np.newaxis], (len(block), fitted.n_topics))
            for block in _draw_assignments(fitted, counts[[row]], n_draws)
        ]
        # Given the assignments, theta is Dirichlet, and so each of its entries is Beta.
        own = np.vstack(tallies) + fitted.lda.alpha_
        others = np.maximum(own.sum(axis=1, keepdims=True) - own, 1e-12)
        theta = np.random.default_rng(fitted.lda._seed).beta(own, others)
        ends[:, row] = np.quantile(theta, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return ends[0], ends[1]


def to_pyldavis(model: Any, X: Any, feature_names: ArrayLike | None = None, **options: Any) -> Any:
    """Prepare pyLDAvis's interactive page. Needs pyLDAvis.

    Topics keep their order, but the page counts from 1: **topic t is shown as t + 1**.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        Documents, in the form that `model` takes.
    feature_names : array-like of shape (n_features,), default=None
        The words, in column order. None takes them from the model.
    **options : dict
        ``R``, ``lambda_step``, ``mds``, ``n_jobs`` or ``plot_opts``, for
        ``pyLDAvis.prepare``. By default the map shows Hellinger distances, and
        ``lambda_step`` is 0.025.

    Returns
    -------
    prepared : pyLDAvis.PreparedData
        For ``pyLDAvis.display`` or ``pyLDAvis.save_html``. Words stay text in the page,
        whatever markup they hold.
    """
    import_optional("pyLDAvis", "pyldavis")
    from ._pyldavis import prepare

    if options.keys() & {"sort_topics", "start_index"}:
        raise TypeError("sort_topics and start_index are fixed: the page shows topic t as t + 1.")
    fitted = unwrap(model)
    words, counts = fitted.words(feature_names), fitted.counts(X, "show")
    return prepare(
        fitted.lda.components_, fitted.mixtures(counts), row_totals(counts), words,
        column_totals(counts), **options,
    )  # fmt: skip
