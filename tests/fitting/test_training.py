from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._fitting.dataset import InMemoryDataset
from sklearn_gibbslda._fitting.fit import fit_topics
from sklearn_gibbslda._fitting.fitter import Fitter, never_stop
from sklearn_gibbslda._fitting.params import FitParams
from sklearn_gibbslda._sampling.chain import Chain
from sklearn_gibbslda._utils.threads import Team
from sklearn_gibbslda._validation import check_counts
from sklearn_gibbslda.datasets import make_animal_farm, make_corpus
from tests.hard_corpora import errors, hard_corpus
from tests.reference import assert_sound, cosines, plain


def test_animal_farm_is_recovered():
    errors = []
    for seed in range(20):
        farm = make_animal_farm(random_state=seed)
        model = plain(3, 100, alpha=1, beta=1, random_state=seed).fit(farm.X)
        order = linear_sum_assignment(-cosines(farm.phi, model.components_))[1]
        errors.append(
            [
                abs(model.components_[order] - farm.phi).mean(),
                abs(model.doc_topic_[:, order] - farm.theta).mean(),
                abs(model.transform(farm.X)[:, order] - farm.theta).mean(),
            ]
        )
    np.testing.assert_array_less(np.median(errors, axis=0), [0.008, 0.053, 0.048])


def planted_topics(n_topics, seed):
    return make_corpus(
        70 * n_topics, 3000, n_topics, doc_length=50, alpha=0.15, beta=0.03, random_state=seed
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_warm_up_does_not_melt_the_clusters_of_short_documents(seed):
    corpus = planted_topics(40, seed)
    model = GibbsLDA(40, random_state=seed).fit(corpus.X)
    assert cosines(corpus.phi, model.components_).max(axis=1).min() > 0.85


@pytest.mark.parametrize("priors", [{}, {"alpha": 0.15, "beta": 0.03}])
@pytest.mark.parametrize("seed", range(4))
def test_no_planted_topic_is_lost(priors, seed):
    corpus = planted_topics(20, seed)
    model = GibbsLDA(20, random_state=seed, **priors).fit(corpus.X)
    assert cosines(corpus.phi, model.components_).max(axis=1).min() > 0.85


def test_grid_search_finds_the_planted_number_of_topics():
    search = GridSearchCV(GibbsLDA(random_state=0), {"n_components": [4, 8, 16, 32]}, cv=3)
    assert search.fit(planted_topics(8, 0).X).best_params_["n_components"] == 8


def test_priors_are_learned():
    alpha = np.array([0.05, 0.1, 0.2, 0.4])
    corpus = make_corpus(1500, 800, 4, alpha=alpha, beta=0.08, random_state=0)
    model = GibbsLDA(4, random_state=0).fit(corpus.X)
    np.testing.assert_allclose(np.sort(model.alpha_), alpha, rtol=0.2)
    # It covers only the words that occur, so it is the sum that agrees.
    assert model.beta_ * np.count_nonzero(corpus.X.sum(axis=0)) == pytest.approx(64, rel=0.15)


@pytest.mark.usefixtures("each_kernel")
@pytest.mark.parametrize(("kind", "most_error"), [("posts", 0.275), ("articles", 0.21)])
def test_shared_words_do_not_inflate_alpha(kind, most_error):
    planted = hard_corpus(kind)
    model = GibbsLDA(len(planted.phi), random_state=0).fit(planted.X)
    assert model.alpha_.sum() == pytest.approx(planted.alpha.sum(), rel=0.45)
    assert errors(planted, model.components_, model.doc_topic_)[1] < most_error


def test_alpha_is_right_on_short_documents_from_the_model():
    corpus = make_corpus(1000, 1000, 8, doc_length=30, alpha=0.3, beta=0.3, random_state=0)
    assert GibbsLDA(8, random_state=0).fit(corpus.X).alpha_.mean() == pytest.approx(0.3, rel=0.25)


def test_the_averaged_draws_are_made_under_the_priors_that_are_reported(monkeypatch):
    used, advance = [], Chain.advance

    def spy(chain, priors, streams, relaxed):
        used.extend([priors] * len(streams))
        advance(chain, priors, streams, relaxed)

    monkeypatch.setattr(Chain, "advance", spy)
    model = GibbsLDA(5, random_state=0).fit(hard_corpus("abstracts").X)
    assert len(used) == model.n_iter_ > model.n_burn_in_
    for priors in used[model.n_burn_in_ :]:
        np.testing.assert_array_equal(priors.alpha, model.alpha_)
        assert priors.beta == model.beta_


def test_beta_is_broadened_only_for_words_that_repeat_more_than_the_model_allows():
    ratios = []
    for X in (
        planted_topics(8, 0).X,
        make_corpus(600, 1000, 8, doc_length=100, beta=30 / np.arange(1, 1001), random_state=0).X,
    ):
        dataset = InMemoryDataset(check_counts(X), Team())
        params = FitParams(8, None, None, 100, 5e-4, 1, 1, None, [], 0)
        fitter = Fitter(dataset, params)
        fit = fit_topics(dataset, params, never_stop)
        priors, state = fitter.priors(fit.model), fit.chain.summary()
        likeliest = replace(priors, repeat_rate=0).updated(state).beta
        ratios.append(priors.updated(state).beta / likeliest)
    assert ratios[0] == 1
    assert ratios[1] == pytest.approx(1.5)


def test_given_priors_are_kept_and_the_other_is_learned():
    alpha = np.array([0.4, 0.05, 1.2, 0.15])
    X = make_corpus(400, 200, 4, alpha=alpha, random_state=0).X
    model = GibbsLDA(4, alpha=alpha, random_state=0).fit(X)
    np.testing.assert_array_equal(model.alpha_, alpha)
    np.testing.assert_array_equal(model.doc_topic_.sum(axis=0).argsort(), alpha.argsort())
    beta = np.linspace(0.01, 0.1, 200)
    model = GibbsLDA(4, beta=beta, random_state=0).fit(X)
    np.testing.assert_array_equal(model.beta_, beta)
    np.testing.assert_allclose(np.sort(model.alpha_), np.sort(alpha), rtol=0.4)


@pytest.mark.usefixtures("each_kernel")
@pytest.mark.parametrize(
    "X",
    [
        np.array([[5, 3, 0, 9]]),
        np.array([[4], [7], [1]]),
        np.array([[1]]),
        np.eye(6, dtype=int)[np.arange(60) % 6],
        np.random.default_rng(0).poisson(3, (60, 20)),
    ],
    ids=["one document", "one word", "one token", "one token a document", "no structure"],
)
def test_learned_priors_stay_valid_on_degenerate_corpora(X):
    model = GibbsLDA(4, random_state=0).fit(X)
    assert_sound(model, X)
    assert plain(4, alpha=model.alpha_, beta=model.beta_).fit(X).score(X) <= 1e-12


def test_burn_in_ends_by_itself(fitted):
    assert fitted.converged_
    assert 0 < fitted.n_burn_in_ < fitted.n_iter_ < fitted.max_iter / 2
    sweeps = fitted.log_likelihoods_[:, 0]
    assert set(np.diff(sweeps[:-1])) == {5}
    assert sweeps[-1] == fitted.n_iter_


@pytest.mark.parametrize("max_iter", [1, 2, 7, 40])
def test_a_small_budget_warns_and_still_averages(planted, max_iter):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        model = GibbsLDA(5, max_iter=max_iter, random_state=0).fit(planted.X)
    assert caught[0].filename == __file__
    assert (model.n_iter_, model.converged_) == (max_iter, False)
    assert model.n_iter_ - model.n_burn_in_ == max(1, max_iter // 2)
    assert_sound(model, planted.X)


def test_averaging_is_the_mean_of_late_states(planted):
    states = [plain(5, n).fit(planted.X).topic_word_counts_ for n in (26, 28, 30)]
    averaged = plain(5, 30, n_draws=3).fit(planted.X)
    np.testing.assert_allclose(averaged.topic_word_counts_, np.mean(states, axis=0))
    assert (averaged.n_iter_, averaged.n_burn_in_, averaged.converged_) == (30, 25, False)
