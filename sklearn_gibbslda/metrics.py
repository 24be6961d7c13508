"""How good a fitted model's topics are.

Every `model` is a fitted GibbsLDA, a Pipeline that holds one, or a fitted search over
either. Per-topic results are in the order of ``components_``.
"""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.utils import Bunch, check_scalar

from . import _diagnostics
from ._corpus import row_totals
from ._fitted import Fitted, unwrap
from ._inference import _row_seeds
from ._kernels.left_to_right import log_probability
from ._ranking import top_columns
from ._threads import Team, count_threads
from ._validation import check_memory

__all__ = [
    "align_topics",
    "coherence",
    "coherence_scorer",
    "diversity",
    "exclusivity",
    "left_to_right",
    "topic_health",
    "topic_stability",
]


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
    return _diagnostics.coherence(fitted, fitted.counts(X, "count pairs in"), measure, n_words)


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


def diversity(model: Any, *, n_words: int = 25) -> float:
    """The share of distinct words among all topics' most probable words.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    n_words : int, default=25
        Words per topic.

    Returns
    -------
    diversity : float
        From 1 / n_components, if all topics have the same words, to 1.
    """
    columns = top_columns(unwrap(model), n_words)
    return len(np.unique(columns)) / columns.size


def exclusivity(model: Any, *, n_words: int = 10) -> NDArray[np.float64]:
    """How far each topic has its most probable words to itself.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    n_words : int, default=10
        Words per topic.

    Returns
    -------
    exclusivity : ndarray of shape (n_components,)
        The mean of a word's probability in the topic over its sum across topics; 0 to 1.
    """
    return _diagnostics.exclusivity(unwrap(model), n_words)


def topic_health(model: Any, X: Any) -> Bunch:
    """Flag empty, duplicate and background topics.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        The training documents or a fair sample, in the form that `model` takes.

    Returns
    -------
    health : :class:`~sklearn.utils.Bunch`
        Arrays of shape (n_components,).

        share
            The topic's share of the training tokens.
        word_distance
            Kullback-Leibler divergence of its words from those of the whole corpus.
        document_distance
            The same for its spread over the documents; 0 if equally strong in all.
        nearest, similarity
            The most similar other topic that is not empty (-1 if none), and their
            similarity as in :func:`align_topics`.
        empty
            Whether `share` is below 1% of an even share.
        duplicate
            Whether `similarity` is above 0.8.
        background
            Whether `document_distance` is below both log 2 and half the median.
    """
    fitted = unwrap(model)
    return _diagnostics.health(fitted, fitted.counts(X, "check topics on"))


def left_to_right(
    model: Any, X: Any, *, n_particles: int = 20, n_revisits: int | None = 20
) -> NDArray[np.float64]:
    """Held-out log-likelihood of whole documents, by Wallach's left-to-right method.

    Particles are also resampled by how well they predict each token, so the estimate
    tends to the exact value as `n_particles` grows. With few, it is too low on average.
    A row's result depends on that row and the model alone.

    Parameters
    ----------
    model : GibbsLDA, Pipeline or search
        A fitted model.
    X : {array-like, sparse matrix} or iterable of str
        Documents that the model was not fitted to, in the form that `model` takes.
    n_particles : int, default=20
        Topic assignments followed at once.
    n_revisits : int or None, default=20
        Earlier tokens that each particle redraws before it predicts the next. None
        redraws all, as Wallach does, at a cost quadratic in the document's length.

    Returns
    -------
    log_likelihood : ndarray of shape (n_samples,)
        Log-probability of each document's sequence of tokens; 0 for an empty one. Divide
        the sum by the number of tokens to compare corpora.
    """
    check_scalar(n_particles, "n_particles", Integral, min_val=1, max_val=10**8)
    if n_revisits is not None:
        check_scalar(n_revisits, "n_revisits", Integral, min_val=0)
    fitted = unwrap(model)
    lda, counts = fitted.lda, fitted.counts(X)
    longest = int(row_totals(counts).max())
    check_memory(n_particles * (2.0 * longest + 12 * fitted.n_topics), "These particles")
    revisits = longest if n_revisits is None else min(n_revisits, longest)
    alpha, seeds = np.ascontiguousarray(lda.alpha_), _row_seeds(counts, lda._seed)

    def estimate(row: int) -> float:
        cells = slice(counts.indptr[row], counts.indptr[row + 1])
        phi = np.ascontiguousarray(lda.components_.T[counts.indices[cells]])
        words = np.repeat(np.arange(len(phi), dtype=np.int32), counts.data[cells])
        # Every order has the same probability, but runs of one word mislead the particles.
        np.random.default_rng(seeds[row]).shuffle(words)
        return log_probability(words, phi, alpha, n_particles, revisits, seeds[row])

    with Team(count_threads(lda.n_jobs)) as team:
        return np.array(team.map(estimate, range(counts.shape[0])))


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
    overlap = _diagnostics.similarities(*_over_shared_words(unwrap(model), unwrap(other)))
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
    seeds = np.random.default_rng(lda._seed).integers(2**32, size=n_refits).tolist()
    refits = (clone(lda).set_params(random_state=seed).fit(encoded) for seed in seeds)
    return np.mean([align_topics(lda, refit)[1] for refit in refits], axis=0)
