import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from ._shared import Fitted, timed


def _fitted(model, seconds):
    phi = model.components_ / model.components_.sum(axis=1, keepdims=True)
    return Fitted(phi, np.full(len(phi), model.doc_topic_prior_), seconds)


def sweep_seconds(X, k, n_warm, n_timed):
    """A variational pass does far more than a sweep, so two of them are timed."""
    return fit(X, k, 0, 2).seconds / 2


def fit(X, k, seed, n_iter):
    model = LatentDirichletAllocation(k, max_iter=n_iter or 10, random_state=seed)
    return _fitted(model, timed(lambda: model.fit(X)))


def estimator(train, k):
    return LatentDirichletAllocation(k, random_state=0).fit(train)


def stream(batches, k, n_docs):
    size = batches[0].shape[0]  # or it would cut each batch into updates of 128 documents
    model = LatentDirichletAllocation(k, batch_size=size, total_samples=n_docs, random_state=0)
    return _fitted(model, timed(lambda: [model.partial_fit(batch) for batch in batches]))
