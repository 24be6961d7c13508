import itertools
import pickle
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln, logsumexp
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import GibbsLDA, inspection, metrics
from sklearn_gibbslda._analysis import diagnostics
from sklearn_gibbslda._kernels import interrupts
from sklearn_gibbslda._kernels.left_to_right import log_probability
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import model_with_topics


def as_tokens(X):
    return [[f"x{column}" for column in np.repeat(range(len(row)), row)] for row in X.toarray()]


@pytest.fixture(scope="module")
def corpus():
    return make_corpus(300, 200, 4, doc_length=50, random_state=0)


@pytest.fixture(scope="module")
def lda(corpus):
    return GibbsLDA(4, random_state=0).fit(corpus.X)


@pytest.mark.parametrize(("measure", "theirs"), [("umass", "u_mass"), ("npmi", "c_npmi")])
def test_coherence_matches_gensim(lda, corpus, measure, theirs):
    gensim = pytest.importorskip("gensim")
    texts = as_tokens(corpus.X)
    # A window longer than any text makes gensim count whole documents.
    reference = gensim.models.CoherenceModel(
        topics=inspection.top_words(lda).tolist(), texts=texts, coherence=theirs, topn=10,
        dictionary=gensim.corpora.Dictionary(texts), window_size=1000, processes=1,
    )  # fmt: skip
    ours = metrics.coherence(lda, corpus.X, measure=measure)
    assert_allclose(ours, reference.get_coherence_per_topic(), atol=1e-8)


@pytest.mark.parametrize(
    ("X", "npmi", "umass"),
    [
        ([[1, 0], [0, 1]], -1, np.log(2e-12)),
        ([[0, 1], [0, 1]], -1, np.log(1e-12)),
        ([[3, 1], [0, 0]], 1, 0),
        ([[1, 1], [1, 0], [0, 1], [0, 0]], 0, np.log(0.5)),
        ([[1, 1], [1, 1]], 0, 0),
    ],
)
def test_coherence_at_its_limits(X, npmi, umass):
    model = model_with_topics([[0.7, 0.3]])
    assert_allclose(metrics.coherence(model, X), npmi, atol=1e-9)
    assert_allclose(metrics.coherence(model, X, measure="umass"), umass, atol=1e-9)


def test_coherence_in_slices_and_on_numpy_1(lda, corpus, monkeypatch):
    expected = metrics.coherence(lda, corpus.X)
    monkeypatch.setattr(diagnostics, "_DOCUMENTS_AT_ONCE", 70)
    monkeypatch.delattr(np, "bitwise_count", raising=False)
    assert_array_equal(metrics.coherence(lda, corpus.X), expected)


@pytest.mark.parametrize("as_text", [False, True])
def test_scorer_in_a_search(corpus, as_text):
    model, X, name = GibbsLDA(random_state=0), corpus.X, "n_components"
    if as_text:
        model, name = make_pipeline(CountVectorizer(), model), "gibbslda__n_components"
        X = [" ".join(tokens) for tokens in as_tokens(X)]
    scorer = pickle.loads(pickle.dumps(metrics.coherence_scorer(n_words=5)))
    search = GridSearchCV(model, {name: [1, 4]}, scoring=scorer, cv=2, error_score="raise").fit(X)
    assert search.best_params_ == {name: 4}
    assert search.score(X) == metrics.coherence(search, X, n_words=5).mean()


def test_diversity_and_exclusivity():
    model = model_with_topics([[0.6, 0.3, 0.1], [0.2, 0.1, 0.7]])
    assert metrics.diversity(model, n_words=1) == 1
    assert metrics.diversity(model, n_words=2) == 0.75
    assert_allclose(metrics.exclusivity(model, n_words=2), [0.75, (0.875 + 0.25) / 2])


def test_health_passes_planted_topics(lda, corpus):
    health = metrics.topic_health(lda, corpus.X)
    assert not (health.empty | health.duplicate | health.background).any()


def test_health_flags_each_fault():
    # Words 0 to 3 each have documents of their own, and word 4 is in all of them.
    X = np.column_stack([20 * np.eye(4, dtype=int), [10] * 4])
    phi = np.vstack([np.eye(5)[[0, 1, 2, 3, 3, 4]], np.ones((2, 5))]) + 1e-6
    model = model_with_topics(
        phi / phi.sum(axis=1, keepdims=True), sizes=[20, 20, 20, 10, 10, 40, 0, 0]
    )
    health = metrics.topic_health(model, X)
    assert np.flatnonzero(health.empty).tolist() == [6, 7]
    assert np.flatnonzero(health.duplicate).tolist() == [3, 4]
    assert np.flatnonzero(health.background).tolist() == [5]
    assert health.nearest[[3, 4]].tolist() == [4, 3]
    assert_allclose(health.word_distance[[0, 5]], np.log([6, 3]), atol=1e-3)
    assert_allclose(health.document_distance[0], np.log(4), atol=0.01)


def test_health_of_one_topic():
    health = metrics.topic_health(model_with_topics([[0.5, 0.5]]), [[1, 2], [0, 0], [3, 0]])
    assert (health.nearest[0], health.duplicate[0], health.empty[0]) == (-1, False, False)


@pytest.mark.parametrize("n_revisits", [0, 2, None])
def test_left_to_right_matches_enumeration(n_revisits):
    rng = np.random.default_rng(0)
    phi, alpha = rng.dirichlet([0.5] * 5, 3), np.array([0.05, 0.2, 0.5])
    X, exact = rng.multinomial(7, [0.2] * 5, 4), []
    z = np.array(list(itertools.product(range(3), repeat=7)))
    tallies = (z[:, :, None] == range(3)).sum(axis=1)
    prior = (gammaln(tallies + alpha) - gammaln(alpha)).sum(axis=1)
    prior += gammaln(alpha.sum()) - gammaln(alpha.sum() + 7)
    for row in X:
        exact.append(logsumexp(prior + np.log(phi[z, np.repeat(range(5), row)]).sum(axis=1)))
    model = model_with_topics(phi, alpha)
    estimate = metrics.left_to_right(model, X, n_particles=200_000, n_revisits=n_revisits)
    assert_allclose(estimate, exact, atol=0.02)


def test_left_to_right_depends_on_the_row_alone(lda, corpus):
    X = np.vstack([corpus.X[:5].toarray(), np.zeros(200)])
    result = metrics.left_to_right(lda, X)
    threaded = pickle.loads(pickle.dumps(lda)).set_params(n_jobs=2)
    assert_array_equal(metrics.left_to_right(threaded, X[::-1])[::-1], result)
    assert result[-1] == 0


def test_left_to_right_can_be_interrupted():
    cancelled = threading.Event()
    cancelled.set()
    with interrupts.obeying(cancelled), pytest.raises(CancelledError):
        log_probability(np.zeros(1000, np.int32), np.ones((1, 10)), np.ones(10), 10, 1000, 0)


def test_alignment_undoes_a_permutation(corpus):
    model = model_with_topics(corpus.phi)
    matches, similarity = metrics.align_topics(model, model_with_topics(corpus.phi[[2, 0, 3]]))
    assert matches.tolist() == [1, -1, 0, 2]
    assert_allclose(similarity, [1, 0, 1, 1])


def test_alignment_matches_words_by_name():
    model = model_with_topics([[0.9, 0.1], [0.1, 0.9]], names=["a", "b"])
    other = model_with_topics([[0.9, 0.1, 1e-12], [0.1, 0.9, 1e-12]], names=["b", "a", "c"])
    matches, similarity = metrics.align_topics(model, other)
    assert matches.tolist() == [1, 0]
    assert_allclose(similarity, 1)
    with pytest.raises(ValueError, match="no names"):
        metrics.align_topics(model, model_with_topics(other.components_))
    with pytest.raises(ValueError, match="no words in common"):
        metrics.align_topics(model, model_with_topics([[0.5, 0.5]], names=["y", "z"]))


def test_planted_topics_are_stable_and_noise_is_not(lda, corpus):
    assert metrics.topic_stability(lda, corpus.X, n_refits=2).min() > 0.97
    noise = np.random.default_rng(0).poisson(0.2, (200, 200))
    model = GibbsLDA(4, alpha=0.1, beta=0.01, tol=None, max_iter=50, random_state=0).fit(noise)
    before = model.components_.copy()
    assert metrics.topic_stability(model, noise, n_refits=2).max() < 0.8
    assert_array_equal(model.components_, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lda, X: metrics.coherence(lda, X, measure="c_v"), "'npmi' or 'umass'"),
        (lambda lda, X: metrics.coherence_scorer(n_words=1), "n_words"),
        (lambda lda, X: metrics.coherence(lda, X / 3), "whole word counts"),
        (lambda lda, X: metrics.coherence(lda, X * 0), "no tokens"),
        (lambda lda, X: metrics.left_to_right(lda, X, n_particles=0), "n_particles"),
        (lambda lda, X: metrics.left_to_right(lda, X, n_revisits=-1), "n_revisits"),
        (lambda lda, X: metrics.topic_stability(lda, X[:, :9]), "vectorizer"),
    ],
)
def test_bad_input(lda, corpus, call, message):
    with pytest.raises(ValueError, match=message):
        call(lda, corpus.X)
