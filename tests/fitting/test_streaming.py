import copy
import pickle
import tracemalloc
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pytest
import scipy.sparse as sp

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._fitting.streaming import counts as streaming_counts
from sklearn_gibbslda.datasets import make_corpus
from tests.hard_corpora import errors, hard_corpus
from tests.reference import (
    assert_same_model,
    assert_sound,
    cosines,
    count_tables,
    log_joint,
    plain,
    tokens_of,
)

CORPUS = make_corpus(1300, 300, 6, doc_length=40, random_state=0)
X, HELD_OUT = CORPUS.X[:1000], CORPUS.X[1000:]


def stream(model, bounds):
    for start, end in pairwise(bounds):
        model.partial_fit(X[start:end])
    return model


@pytest.mark.usefixtures("each_kernel")
@pytest.mark.parametrize(
    "bounds",
    [range(0, 1001, 100), [0, 0, 1, 2, 2, 3, 200, 201, 500, 500, 1000]],
    ids=["even", "odd"],
)
def test_a_stream_comes_close_to_a_batch_fit(bounds):
    model = stream(GibbsLDA(6, random_state=0), bounds)
    assert_sound(model, X)
    assert model.perplexity(HELD_OUT) < 1.03 * GibbsLDA(6, random_state=0).fit(X).perplexity(
        HELD_OUT
    )


def test_streaming_after_fit_keeps_the_numbers_and_the_size():
    model = GibbsLDA(6, random_state=0).fit(X[:300])
    before = model.components_
    size = len(pickle.dumps(stream(model, [300, 400])))
    stream(model, range(400, 1001, 100))
    assert np.diag(cosines(before, model.components_)).min() > 0.95
    assert len(pickle.dumps(model)) < size + 4 * before.size  # only counts that were zero can add
    assert model.doc_topic_.shape == (100, 6)
    assert_sound(model, X)


def test_one_seed_gives_one_stream_and_given_priors_stay():
    first, second = (
        stream(GibbsLDA(6, alpha=0.3, beta=0.02, random_state=0), [0, 50, 100]) for _ in range(2)
    )
    assert_same_model(first, second)
    assert (set(first.alpha_), first.beta_) == ({0.3}, 0.02)


def test_empty_and_refused_batches_leave_the_topics_alone():
    model = stream(GibbsLDA(6, random_state=0), [0, 100])
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match="expecting 300 features"):
        model.partial_fit(X[:5, :10])
    assert_same_model(model, before)
    model.partial_fit(np.zeros((2, 300)))
    np.testing.assert_array_equal(model.components_, before.components_)


def test_counts_beyond_32_bits_do_not_overflow():
    model = stream(GibbsLDA(6, random_state=0), [0, 500])
    model._model = replace(
        model._model, counts=model._model.counts * 1e9, totals=model._model.totals * 1e9
    )
    before = model.components_
    assert np.diag(cosines(before, stream(model, [500, 600]).components_)).min() > 0.99
    assert np.isfinite(model.log_likelihoods_).all()


def test_unused_columns_change_no_count():
    places = np.sort(np.random.default_rng(0).choice(2**24, X.shape[1], replace=False))
    wide_X = sp.csr_array((X.data, places[X.indices], X.indptr), (X.shape[0], 2**24))
    narrow, wide = stream(GibbsLDA(6, random_state=0), [0, 20, 40, 60]), GibbsLDA(6, random_state=0)
    for start in (0, 20, 40):
        wide.partial_fit(wide_X[start : start + 20])
    np.testing.assert_array_equal(wide.assignments_, narrow.assignments_)
    np.testing.assert_array_equal(wide._model.counts, narrow._model.counts)
    np.testing.assert_array_equal(wide._model.columns, places[narrow._model.columns])


def test_a_wide_batch_keeps_to_the_documented_memory():
    n_topics, generator = 60, np.random.default_rng(0)
    first, second = (sp.csr_array(generator.poisson(0.03, (60, 30_000))) for _ in range(2))
    model = GibbsLDA(n_topics, max_iter=4, tol=None, random_state=0).partial_fit(first)
    tracemalloc.start()
    model.partial_fit(second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * second.sum() + n_topics * (10 * 60 + 20 * len(model._model.columns))


@pytest.mark.parametrize("beta", [0.1, np.linspace(0.05, 0.5, 300)], ids=["one", "per word"])
def test_the_trace_is_the_likelihood_of_the_batch_given_the_past(beta, monkeypatch):
    monkeypatch.setattr(streaming_counts, "_RECENCY", 0)
    model = plain(3, beta=beta).partial_fit(X[:30])
    past = model.topic_word_counts_.T
    docs, words = tokens_of(X[30:40])
    model.partial_fit(X[30:40])
    doc_topic, word_topic = count_tables((10, 300), docs, words, model.assignments_, 3)
    before = log_joint(np.zeros((0, 3)), past, model.alpha_, beta)
    expected = log_joint(doc_topic, past + word_topic, model.alpha_, beta) - before
    np.testing.assert_allclose(model.log_likelihoods_[-1], [5, expected])
    np.testing.assert_allclose(model.topic_word_counts_.T, past + word_topic)


def batches_on(themes, n_batches, size, generator):
    """Documents of 40 tokens, each on one theme. Theme t has the 50 columns from 50 t."""
    for _ in range(n_batches):
        words = 50 * generator.choice(themes, (size, 1)) + generator.integers(50, size=(size, 40))
        yield np.array([np.bincount(row, minlength=300) for row in words])


def theme_shares(model):
    return model.components_.reshape(-1, 6, 50).sum(axis=2)


@pytest.mark.parametrize("seed_topics", [None, [[200, 201]]], ids=["unguided", "guided"])
@pytest.mark.parametrize(
    ("n_batches", "size", "later_themes"),
    [(4, 200, range(5)), (4, 200, [4]), (40, 10, range(5)), (4, 200, range(6))],
    ids=["among the others", "alone", "in a trickle", "two at once"],
)
def test_a_late_theme_gets_a_topic_and_the_others_keep_theirs(
    seed_topics, n_batches, size, later_themes
):
    generator, n_topics = np.random.default_rng(0), max(later_themes) + 1
    model = GibbsLDA(n_topics, seed_topics=seed_topics, random_state=0)
    for batch in chain(
        *(batches_on(range(4), *shape, generator) for shape in [(1, 200), (n_batches, size)])
    ):
        model.partial_fit(batch)
    before = theme_shares(model)
    for batch in batches_on(later_themes, n_batches, size, generator):
        model.partial_fit(batch)
    after = theme_shares(model)
    assert after.max(axis=0)[:n_topics].min() > 0.9
    assert before[after.argmax(axis=0)[:4], range(4)].min() > 0.9
    assert seed_topics is None or after[0, 4] > 0.9


@pytest.mark.usefixtures("each_kernel")
def test_a_guided_topic_stays_empty_until_its_seeds_occur():
    generator = np.random.default_rng(0)
    model = GibbsLDA(3, alpha=[0.1, 0.2, 0.3], seed_topics=[[200], [60]], random_state=0)
    for batch in batches_on([0, 1], 3, 100, generator):
        model.partial_fit(batch)
        assert not model.topic_word_counts_[0].any() and 0 not in model.assignments_
    assert theme_shares(model)[1:].argmax(axis=1).tolist() == [1, 0]
    alone = GibbsLDA(1, seed_topics=[[200]]).partial_fit(batch).partial_fit(batch)
    assert alone.topic_word_counts_.sum() == pytest.approx(2 * batch.sum())


def test_a_stray_early_seed_does_not_cost_its_theme_the_topic():
    generator = np.random.default_rng(0)
    model = GibbsLDA(5, seed_topics=[[200, 201, 202]], random_state=0)
    for batch in batches_on(range(4), 3, 200, generator):
        batch[0, 200] = 1
        model.partial_fit(batch)
    for batch in batches_on(range(5), 3, 200, generator):
        model.partial_fit(batch)
    assert theme_shares(model)[0, 4] > 0.9
    assert theme_shares(model).max(axis=0)[:5].min() > 0.9


def test_one_odd_document_clears_no_topic():
    generator = np.random.default_rng(0)
    model = GibbsLDA(4, random_state=0).fit(next(batches_on(range(4), 1, 200, generator)))
    before = theme_shares(model)
    model.partial_fit(10 * next(batches_on([5], 1, 1, generator)))
    np.testing.assert_array_equal(theme_shares(model).argmax(axis=1), before.argmax(axis=1))


def test_a_topic_that_waits_has_no_support():
    batch = next(batches_on([0, 1], 1, 100, np.random.default_rng(0)))
    model = GibbsLDA(3, n_init=2, seed_topics=[[200]], random_state=0).partial_fit(batch)
    assert model.topic_support_.tolist() == [0, 1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_topics_keep_their_numbers_while_their_words_drift(seed):
    generator, words = np.random.default_rng(seed), np.arange(3000).reshape(10, 300)
    weights = 1 / np.arange(5, 305)

    def batch(size):
        themes = generator.integers(10, size=size)
        tokens = words[themes[:, None], generator.choice(300, (size, 30), p=weights / sum(weights))]
        cells = np.arange(size).repeat(30), tokens.ravel()
        return sp.csr_array((np.ones(30 * size, int), cells), (size, 15_000)), themes

    model = GibbsLDA(10, random_state=seed).partial_fit(batch(1000)[0])
    X, themes = batch(200)
    home = np.zeros(10, int)
    home[themes] = model.predict(X)
    for _ in range(60):
        is_renamed = generator.random(words.shape) < 0.05
        words[is_renamed] = words.max() + 1 + np.arange(is_renamed.sum())
        model.partial_fit(batch(12)[0])
    X, themes = batch(200)
    assert np.mean(model.predict(X) == home[themes]) > 0.97


@pytest.mark.parametrize("kind", ["mixed", "cell_types", "cell_states"])
def test_a_stream_finds_the_mixtures_and_the_alpha_of_hard_corpora(kind):
    planted, model = hard_corpus(kind, n_rows=900), GibbsLDA(random_state=0)
    model.set_params(n_components=len(planted.phi))
    for start in range(0, 900, 150):
        model.partial_fit(planted.X[start : start + 150])
    last = planted._replace(theta=planted.theta[-150:])
    assert errors(last, model.components_, model.doc_topic_)[1] < 0.1
    assert model.alpha_.mean() == pytest.approx(planted.alpha.mean(), rel=0.35, abs=0.04)


@pytest.mark.parametrize("beta", [0.01, 0.3])
def test_a_stream_ends_with_about_the_beta_of_a_fit(beta):
    X = make_corpus(1600, 500, 5, doc_length=60, alpha=0.1, beta=beta, random_state=0).X
    model = GibbsLDA(5, random_state=0)
    for start in range(0, 1600, 200):
        model.partial_fit(X[start : start + 200])
    assert model.beta_ == pytest.approx(GibbsLDA(5, random_state=0).fit(X).beta_, rel=0.4)


def test_a_stream_lowers_the_beta_of_a_first_batch_that_showed_little():
    X = make_corpus(2000, 500, 5, doc_length=60, alpha=0.1, beta=0.01, random_state=0).X
    blurred = np.random.default_rng(0).poisson(0.1, (20, 500))
    model = GibbsLDA(5, random_state=0).partial_fit(blurred)
    first = model.beta_
    for start in range(0, 2000, 200):
        model.partial_fit(X[start : start + 200])
    assert model.beta_ < 0.8 * first
