import copy
import pickle
import tracemalloc

import joblib
import numpy as np
import pytest
from scipy.sparse import csr_array

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._fitting.consensus import pooling
from sklearn_gibbslda._fitting.phases import Prior
from sklearn_gibbslda._fitting.training import Trainer
from sklearn_gibbslda._utils import memory
from sklearn_gibbslda.datasets import make_corpus
from tests.hard_corpora import overlapping_topics
from tests.reference import assert_same_model, assert_sound, cosines


@pytest.fixture(scope="module")
def pooled(planted):
    return GibbsLDA(5, n_init=5, random_state=0).fit(planted.X)


def test_every_chain_supports_a_planted_topic(planted, pooled, fitted):
    assert_sound(pooled, planted.X)
    assert cosines(planted.phi, pooled.components_).max(axis=1).min() > 0.95
    np.testing.assert_array_equal(pooled.topic_support_, 1)
    assert not hasattr(fitted, "topic_support_")


def test_surplus_topics_have_less_support(planted):
    model = GibbsLDA(12, n_init=6, random_state=0).fit(planted.X)
    is_planted = np.isin(np.arange(12), cosines(planted.phi, model.components_).argmax(axis=1))
    assert model.topic_support_[is_planted].min() > model.topic_support_[~is_planted].mean() + 0.3


@pytest.mark.parametrize("most_for_ward", [100, 0])
def test_a_topic_that_one_chain_lacks_is_kept(monkeypatch, most_for_ward):
    monkeypatch.setattr(pooling, "MOST_FOR_PAIRS", most_for_ward)
    topics = np.kron(np.eye(3), [4.0, 2, 1])
    orders = [0, 1, 2], [2, 0, 1], [1, 1, 0], [1, 2, 0]
    pool = pooling.Pool([csr_array(topics[order]) for order in orders], n_guided=0)
    counts = pool.consensus()
    order = counts.argmax(axis=0).argsort()
    np.testing.assert_allclose(counts.T[order], topics, atol=1e-3)
    np.testing.assert_array_equal(pool.support(counts)[order], [1, 1, 0.75])


def test_a_consensus_of_many_topics_loses_no_planted_topic():
    corpus = make_corpus(1500, 1500, 30, doc_length=40, alpha=0.05, beta=0.02, random_state=0)
    model = GibbsLDA(30, n_init=3, random_state=0).fit(corpus.X)
    assert cosines(corpus.phi, model.components_).max(axis=1).min() > 0.9


def test_threads_do_not_change_a_consensus(planted, pooled, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda **_: 8)
    threaded = GibbsLDA(5, n_init=5, n_jobs=3, random_state=0).fit(planted.X)
    assert_same_model(threaded, pooled)


def test_a_consensus_is_saved_and_resumed_as_one_chain(planted, pooled):
    model = pickle.loads(pickle.dumps(pooled)).set_params(warm_start=True, tol=None, max_iter=7)
    np.testing.assert_array_equal(model.topic_support_, pooled.topic_support_)
    assert model.fit(planted.X).n_iter_ == pooled.n_iter_ + 7


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_support_goes_when_the_topics_move_on(planted, pooled, method):
    model = copy.copy(pooled).set_params(warm_start=True)
    assert not hasattr(getattr(model, method)(planted.X[:100]), "topic_support_")


def test_words_that_all_topics_share_give_no_support():
    phi, _ = overlapping_topics(5, 400, 0.9, np.random.default_rng(0))
    chains = [csr_array(1e4 * phi[[0, 1, own]]) for own in (2, 2, 3, 4)]
    support = pooling.Pool(chains, n_guided=0).support(1e4 * phi[:3].T)
    np.testing.assert_allclose(support, [1, 1, 0.5], atol=0.05)


def test_a_chain_supports_only_one_half_of_a_split_topic():
    topics = np.kron(np.eye(3), [4.0, 2, 1])
    support = pooling.Pool([csr_array(topics)] * 2, n_guided=0).support(topics[[0, 0, 1]].T)
    assert support.tolist() == [1, 0, 1]


@pytest.mark.parametrize(("n_init", "n_jobs"), [(40, 1), (8, 8)])
def test_the_pool_and_the_chains_that_run_at_once_must_fit_in_memory(monkeypatch, n_init, n_jobs):
    X = csr_array(np.full((20, 20_000), 5 if n_jobs > 1 else 1, np.int32))
    monkeypatch.setattr(joblib, "cpu_count", lambda **_: 8)
    monkeypatch.setattr(memory, "_memory_size", lambda: 4 * memory.fit_memory(X, 10))
    with pytest.raises(ValueError, match=f"Pooling n_init={n_init} chains"):
        GibbsLDA(10, n_init=n_init, n_jobs=n_jobs).fit(X)


def test_without_tol_no_pooled_chain_warms_up(planted, monkeypatch):
    phases, run = [], Trainer.run
    monkeypatch.setattr(Trainer, "run", lambda self, own: phases.extend(own) or run(self, own))
    assert GibbsLDA(5, n_init=2, tol=None, max_iter=30).fit(planted.X).n_iter_ == 30
    assert {(p.prior is Prior.WARM, p.n_topics, p.tol) for p in phases} == {(False, 5, None)}


def test_pooling_holds_no_table_of_all_pairs_of_topics(monkeypatch):
    monkeypatch.setattr(pooling, "MOST_FOR_PAIRS", 700)
    rng, n_topics = np.random.default_rng(0), 3000
    chains = [csr_array(rng.poisson(0.1, (n_topics, 100)), dtype=np.float32) for _ in range(2)]
    tracemalloc.start()
    pool = pooling.Pool(chains, n_guided=0)
    pool.support(pool.consensus())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * n_topics**2


@pytest.mark.parametrize("wanted", [[4, 1], [3, 0, 5, 1, 4, 2]])
def test_guided_topics_keep_their_numbers(wanted):
    corpus = make_corpus(400, 400, 6, doc_length=40, beta=0.03, random_state=0)
    seeds = np.argsort(-(corpus.phi**2 / corpus.phi.sum(axis=0).clip(1e-12))[wanted])[:, :2]
    model = GibbsLDA(6, n_init=4, seed_topics=seeds, random_state=0).fit(corpus.X)
    assert (cosines(model.components_, corpus.phi)[range(len(wanted)), wanted] > 0.9).all()


def test_a_given_alpha_is_matched_to_the_topics_sizes():
    alpha = np.array([0.4, 0.05, 1.2, 0.15])
    X = make_corpus(400, 200, 4, alpha=alpha, random_state=0).X
    model = GibbsLDA(4, alpha=alpha, n_init=3, random_state=0).fit(X)
    np.testing.assert_array_equal(model.alpha_, alpha)
    np.testing.assert_array_equal(model.doc_topic_.sum(axis=0).argsort(), alpha.argsort())


@pytest.mark.parametrize("X", [[[1]], [[2, 0, 1], [0, 0, 0]], [[900, 5], [3, 700]]])
def test_more_topics_than_there_is_to_pool(X):
    model = GibbsLDA(4, n_init=3, random_state=0).fit(X)
    assert_sound(model, np.array(X))
    assert model.topic_support_.shape == (4,)
