"""Topics over groups of documents."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from .._analysis.fitted import unwrap
from .._analysis.groups import group_documents, membership
from .._utils.matrices import row_totals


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
