"""Default fits on corpora that are not ordinary text."""

import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._sampling.chain import Chain
from sklearn_gibbslda.datasets import make_corpus
from tests.hard_corpora import KINDS, errors, hard_corpus, matching
from tests.reference import assert_same_model, cosines


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_docs", "words_each", "length"), [(4, 3, 3), (9, 5, 4), (45, 40, 8)])
def test_a_tiny_corpus_keeps_its_subjects_apart(n_docs, words_each, length, seed):
    n_subjects = 2 + n_docs % 2
    subjects = np.arange(n_docs) % n_subjects
    words = np.kron(np.eye(n_subjects), np.full(words_each, 1 / words_each))
    X = np.random.default_rng(1).multinomial(length, words[subjects])
    theta = GibbsLDA(n_subjects, random_state=seed).fit_transform(X)
    assert normalized_mutual_info_score(subjects, theta.argmax(axis=1)) > 0.9
    assert theta.max(axis=1).mean() > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_no_topic_swallows_cells_that_share_most_of_their_genes(seed):
    generator, kinds = np.random.default_rng(seed), np.arange(150) % 6
    rates = generator.lognormal(0, 2, 2000) * generator.lognormal(0, 0.5, (6, 2000))
    X = generator.multinomial(1500, (rates / rates.sum(axis=1, keepdims=True))[kinds])
    model = GibbsLDA(6, random_state=seed).fit(X)
    assert normalized_mutual_info_score(kinds, model.doc_topic_.argmax(axis=1)) > 0.85


@pytest.mark.parametrize("kind", ["cell_types", "deep", "dozen"])
def test_deep_rows_get_mixtures_as_close_as_scikit_learns(kind):
    planted = hard_corpus(kind, n_rows=min(KINDS[kind]["n_rows"], 60))
    found = []
    for model in (GibbsLDA, LatentDirichletAllocation):
        fitted = model(len(planted.phi), random_state=0)
        theta = fitted.fit_transform(planted.X)
        found.append(errors(planted, fitted.components_, theta)[1])
    assert found[0] < found[1]


def test_rows_between_overlapping_topics_get_their_mixtures_and_alpha():
    planted = hard_corpus("cell_states")
    model = GibbsLDA(4, random_state=0).fit(planted.X)
    assert errors(planted, model.components_, model.doc_topic_)[1] < 0.05
    assert model.alpha_.mean() == pytest.approx(0.5, rel=0.4)


def test_a_few_cells_of_each_type_keep_to_their_topics():
    planted = hard_corpus("cell_types", n_rows=30)
    model = GibbsLDA(6, random_state=0).fit(planted.X)
    assert errors(planted, model.components_, model.doc_topic_)[1] < 0.35


def test_seed_words_number_the_topics_of_deep_rows():
    planted = hard_corpus("cell_states", n_rows=100)
    markers = np.argsort(planted.phi.mean(axis=0) - planted.phi, axis=1)[:, :3]
    model = GibbsLDA(4, seed_topics=markers[[2, 0]].tolist(), random_state=0).fit(planted.X)
    np.testing.assert_array_equal(matching(planted.phi, model.components_)[[2, 0]], [0, 1])


def test_plain_sweeps_have_no_warm_up_even_when_pooled(planted, monkeypatch):
    alphas, advance = set(), Chain.advance

    def spy(chain, priors, streams, relaxed):
        alphas.update(priors.alpha.round(9))
        advance(chain, priors, streams, relaxed)

    monkeypatch.setattr(Chain, "advance", spy)
    GibbsLDA(5, alpha=0.01, n_init=2, tol=None, max_iter=30, random_state=0).fit(planted.X)
    assert alphas == {0.01}


def test_long_documents_still_get_their_repair():
    corpus = make_corpus(300, 2000, 12, doc_length=600, alpha=0.15, beta=0.03, random_state=0)
    model = GibbsLDA(12, random_state=0).fit(corpus.X)
    assert cosines(corpus.phi, model.components_).max(axis=1).min() > 0.95


def test_topics_are_found_in_a_few_very_deep_rows():
    corpus = make_corpus(6, 300, 3, doc_length=100_000, alpha=1.0, random_state=0)
    model = GibbsLDA(3, random_state=0).fit(corpus.X)
    assert cosines(corpus.phi, model.components_).max(axis=1).min() > 0.98


def test_threads_of_linear_algebra_change_nothing():
    X = make_corpus(2500, 2000, 30, doc_length=30, random_state=0).X
    models = []
    for n_threads in (1, 4):
        with threadpool_limits(n_threads):
            models.append(GibbsLDA(30, random_state=0).fit(X))
    assert_same_model(*models)
