import copy

import numpy as np
import pytest
import scipy.sparse as sp

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._model.topic_model import TopicModel
from tests.reference import plain


@pytest.mark.parametrize("name", ["components_", "topic_word_counts_", "alpha_"])
def test_parts_of_the_model_cannot_be_changed_alone(fitted, name):
    model = copy.copy(fitted)
    with pytest.raises(AttributeError, match="cannot be set"):
        setattr(model, name, getattr(model, name) * 2)
    with pytest.raises(ValueError, match="read-only"):
        getattr(model, name)[0] = 0
    assert not hasattr(GibbsLDA(), name)


def test_given_topics_are_kept():
    phi = np.random.default_rng(0).dirichlet(np.ones(7), 3)
    np.testing.assert_allclose(TopicModel.from_topics(phi, 0.1).components, phi)


def widened(X, width):
    places = np.sort(np.random.default_rng(0).choice(width, X.shape[1], replace=False))
    return sp.csr_array((X.data, places[X.indices], X.indptr), (X.shape[0], width)), places


def test_unused_columns_change_no_topic_under_a_learned_beta(planted, fitted):
    X, places = widened(planted.X, 2**17)
    model, used = GibbsLDA(5, random_state=0).fit(X), planted.X.sum(axis=0) > 0
    np.testing.assert_array_equal(model.assignments_, fitted.assignments_)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1)
    ratios = model.components_[:, places[used]] / fitted.components_[:, used]
    np.testing.assert_allclose(ratios, ratios[0, 0])
    assert 0.99 < ratios[0, 0] <= 1
    assert model.components_.min() > 0


def test_unseen_words_get_the_share_that_new_documents_give_them():
    words = np.random.default_rng(0).zipf(1.5, (400, 50)) % 2**16
    X = sp.csr_array((np.ones(words.size, int), (np.repeat(np.arange(400), 50), words.ravel())))
    unseen = X[:200].sum(axis=0) == 0
    model = GibbsLDA(2, max_iter=5, tol=None, random_state=0).fit(X[:200])
    observed = X[200:][:, unseen].sum() / X[200:].sum()
    np.testing.assert_allclose(model.components_[:, unseen].sum(axis=1), observed, rtol=0.3)


def test_a_numeric_beta_covers_every_column(planted):
    model = plain(3, beta=0.2).fit(widened(planted.X, 1000)[0])
    weights = model.topic_word_counts_ + 0.2
    np.testing.assert_allclose(model.components_, weights / weights.sum(axis=1, keepdims=True))


def test_unnormalised_mixtures_are_tokens_plus_alpha(planted, fitted):
    weights = fitted.transform(planted.X, normalize=False)
    np.testing.assert_allclose((weights - fitted.alpha_).sum(axis=1), planted.X.sum(axis=1))
    np.testing.assert_allclose(
        weights / weights.sum(axis=1, keepdims=True), fitted.transform(planted.X)
    )
