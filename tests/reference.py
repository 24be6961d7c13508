"""The model's equations written out plainly, and what several test files share."""

from importlib import import_module

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._model.priors import Priors
from sklearn_gibbslda._model.topic_model import TopicModel


def plain(n_components, max_iter=5, **parameters):
    """An estimator that runs exactly `max_iter` sweeps under fixed priors."""
    defaults = {"alpha": 0.1, "beta": 0.05, "tol": None, "n_draws": 1, "random_state": 0}
    return GibbsLDA(n_components, max_iter=max_iter, **defaults | parameters)


def model_with_topics(phi, alpha=0.1, sizes=100, names=None, **parameters):
    """A fitted estimator whose topics are `phi`, of `sizes` tokens."""
    phi = np.array(phi, float)
    X = np.full((1, phi.shape[1]), 7)
    model = plain(len(phi), 2, alpha=alpha, **parameters)
    model.fit(X if names is None else import_module("pandas").DataFrame(X, columns=names))
    counts = np.ascontiguousarray((np.reshape(sizes, (-1, 1)) * phi).T)
    priors = Priors.given(model.alpha_, np.array(1e-30), *phi.shape)
    model._model = TopicModel.of_counts(counts, priors, model._model.seed)
    return model


def tokens_of(X):
    """Each token's document and word, row by row and by ascending column."""
    cells = sp.csr_array(X).sorted_indices().tocoo()
    return np.repeat(cells.row, cells.data), np.repeat(cells.col, cells.data)


def count_tables(shape, docs, words, z, n_topics):
    doc_topic, word_topic = np.zeros((shape[0], n_topics)), np.zeros((shape[1], n_topics))
    np.add.at(doc_topic, (docs, z), 1)
    np.add.at(word_topic, (words, z), 1)
    return doc_topic, word_topic


def log_beta(values):
    return gammaln(values).sum(axis=-1) - gammaln(values.sum(axis=-1))


def log_joint(doc_topic, word_topic, alpha, beta):
    """log p(w, z | alpha, beta)."""
    beta = np.broadcast_to(beta, len(word_topic))
    return (log_beta(doc_topic + alpha) - log_beta(alpha)).sum() + (
        log_beta(word_topic.T + beta) - log_beta(beta)
    ).sum()


def assert_same_model(first, second):
    for name in (
        "assignments_",
        "components_",
        "topic_word_counts_",
        "doc_topic_",
        "n_iter_",
        "n_burn_in_",
        "alpha_",
        "beta_",
        "log_likelihoods_",
    ):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), err_msg=name)


def assert_sound(model, X):
    """Counts are conserved, and probabilities are probabilities."""
    np.testing.assert_allclose(model.topic_word_counts_.sum(axis=0), X.sum(axis=0), atol=1e-6)
    assert (model.components_ > 0).all()
    np.testing.assert_allclose(model.components_.sum(axis=1), 1)
    theta = np.asarray(model.doc_topic_)
    assert theta.shape[1] == len(model.components_) == len(model.alpha_) == model.n_components
    assert (theta > 0).all() and (model.topic_word_counts_ >= 0).all()
    np.testing.assert_allclose(theta.sum(axis=1), 1)
    assert len(model.log_likelihoods_) and np.isfinite(model.log_likelihoods_).all()


def cosines(first, second):
    first, second = (phi / np.linalg.norm(phi, axis=1, keepdims=True) for phi in (first, second))
    return first @ second.T
