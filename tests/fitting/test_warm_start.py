"""Warm starts that change the number of topics."""

import copy

import numpy as np
import pytest

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import assert_sound, cosines

CORPUS = make_corpus(700, 400, 6, doc_length=50, alpha=0.1, beta=0.03, random_state=0)


@pytest.fixture(scope="module")
def six():
    return GibbsLDA(6, warm_start=True, random_state=0).fit(CORPUS.X[:500])


@pytest.mark.parametrize("rows", [slice(500), slice(300, None)], ids=["same", "other corpus"])
@pytest.mark.parametrize(("n_topics", "n_alone"), [(5, 4), (7, 5)])
def test_topics_left_alone_keep_their_order(six, rows, n_topics, n_alone):
    model = copy.copy(six).set_params(n_components=n_topics).fit(CORPUS.X[rows])
    assert_sound(model, CORPUS.X[rows])
    before, after = np.nonzero(cosines(six.components_, model.components_) > 0.97)
    alone = (np.bincount(before)[before] == 1) & (np.bincount(after)[after] == 1) & (after < 6)
    assert alone.sum() >= n_alone
    assert (np.diff(after[alone]) > 0).all()


def test_splitting_finds_the_topics_that_a_small_model_had_mixed():
    model = GibbsLDA(2, warm_start=True, random_state=0).fit(CORPUS.X)
    n_iter = model.n_iter_
    model.set_params(n_components=9).fit(CORPUS.X)
    assert cosines(CORPUS.phi, model.components_).max(axis=1).min() > 0.9
    assert model.log_likelihoods_[0, 0] < n_iter < model.n_burn_in_


@pytest.mark.parametrize("n_topics", [1, 3, 8])
def test_a_given_alpha_of_the_new_length_is_in_force(six, n_topics):
    alpha = np.linspace(0.1, 0.5, n_topics)
    model = copy.copy(six).set_params(n_components=n_topics, alpha=alpha).fit(CORPUS.X)
    np.testing.assert_array_equal(model.alpha_, alpha)


def test_more_guided_topics_than_the_model_has_are_refused(six):
    seeds = [[column] for column in np.argsort(-CORPUS.X.sum(axis=0))[:7]]
    with pytest.raises(ValueError, match="model to continue has 6"):
        copy.copy(six).set_params(n_components=8, seed_topics=seeds).fit(CORPUS.X)
