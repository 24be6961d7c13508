"""Default fits on corpora that are not ordinary text."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.datasets import make_corpus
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
