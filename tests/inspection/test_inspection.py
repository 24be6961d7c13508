import datetime
import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln
from scipy.stats import beta
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_gibbslda import GibbsLDA, inspection, metrics
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import model_with_topics

THEMES = [{"cat", "dog", "pet"}, {"bank", "loan", "tax"}]
TEXTS = [f"aaa {' '.join(sorted(theme) * 8)}" for theme in THEMES] * 10
LABELS = [0, 1] * 10


def small_lda(k=2):
    return GibbsLDA(k, alpha=0.1, beta=0.05, tol=None, max_iter=40, random_state=0)


@pytest.fixture(scope="module")
def X():
    return make_corpus(80, 60, 3, doc_length=40, random_state=0).X


@pytest.fixture(scope="module")
def lda(X):
    return small_lda(3).fit(X)


@pytest.fixture(scope="module")
def pipeline():
    return make_pipeline(CountVectorizer(), small_lda()).fit(TEXTS)


def test_rankings_mark_down_a_shared_word():
    model = model_with_topics([[0.5, 0.3, 0.19, 0.01], [0.6, 0.01, 0.09, 0.3]])

    def ranked(**options):
        return ["".join(row) for row in inspection.top_words(model, list("abcd"), **options)]

    assert ranked() == ranked(ranking="relevance", weight=1) == ["abcd", "adcb"]
    assert ranked(ranking="frex", weight=1) == ["abcd", "adcb"]
    assert ranked(ranking="relevance", weight=0) == ["bcad", "dacb"]
    assert ranked(ranking="frex", weight=0) == ["bcad", "dacb"]
    assert ranked(ranking="relevance", weight=0.3) == ["bacd", "dacb"]
    assert ranked(ranking="frex") == ["bacd", "adcb"]


def test_ties_go_to_the_earlier_column():
    assert inspection.top_words(model_with_topics([[0.2, 0.2, 0.4, 0.2]]), n_words=3).tolist() == [
        ["x2", "x0", "x1"]
    ]


WRAPPERS = {
    "plain": lambda: make_pipeline(CountVectorizer(), small_lda()),
    "steps all round": lambda: make_pipeline(
        FunctionTransformer(list), CountVectorizer(), SelectKBest(chi2, k=6), "passthrough",
        small_lda(), LogisticRegression(),
    ),
    "nested": lambda: Pipeline(
        [("text", make_pipeline(CountVectorizer())), ("topics", make_pipeline(small_lda()))]
    ),
    "search": lambda: GridSearchCV(
        make_pipeline(CountVectorizer(), small_lda()), {"gibbslda__n_draws": [1, 5]}, cv=2
    ),
    "frozen": lambda: make_pipeline(
        FrozenEstimator(make_pipeline(CountVectorizer(), small_lda()).fit(TEXTS)),
        LogisticRegression(),
    ),
}  # fmt: skip


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapped_models_take_texts_and_know_their_words(wrapper):
    model = WRAPPERS[wrapper]().fit(TEXTS, LABELS)
    words = inspection.top_words(model, n_words=3)
    rows = inspection.top_documents(model, TEXTS, 1)[:, 0]
    assert sorted(LABELS[row] for row in rows) == [0, 1]
    assert [set(row) for row in words] == [THEMES[LABELS[row]] for row in rows]


def test_names_from_a_column_transformer_or_a_frame(X):
    columns = ColumnTransformer([("t", CountVectorizer(), "text")], verbose_feature_names_out=False)
    model = make_pipeline(columns, small_lda()).fit(pd.DataFrame({"text": TEXTS}))
    assert set(inspection.top_words(model, n_words=3).flat) == THEMES[0] | THEMES[1]

    frame = pd.DataFrame(X.toarray()).add_prefix("w")
    model = small_lda(3).fit(frame)
    assert_array_equal(
        inspection.top_words(model)[:, 0], frame.columns[model.components_.argmax(axis=1)]
    )
    assert inspection.word_topics(model, frame.iloc[0], n_draws=2).counts.sum() == X[[0]].sum()


def test_steps_without_names():
    hashed = make_pipeline(HashingVectorizer(n_features=64, norm=None, alternate_sign=False))
    hashed = make_pipeline(hashed, small_lda()).fit(TEXTS)
    assert inspection.top_words(hashed)[0, 0].startswith("x")

    flip = FunctionTransformer(lambda X: X[:, ::-1])
    flipped = make_pipeline(CountVectorizer(), flip, small_lda()).fit(TEXTS)
    with pytest.raises(ValueError, match="FunctionTransformer does not say"):
        inspection.top_words(flipped)


def test_a_two_word_post_is_not_the_best_document():
    model = model_with_topics([[0.999, 0.001], [0.001, 0.999]], alpha=0.01)
    X = np.array([[0, 0], [2, 0], [70, 30], [10, 90]])
    assert model.transform(X)[:, 0].argmax() == 1
    assert inspection.top_documents(model, X, 10).tolist() == [[2, 1, 3], [3, 2, 1]]


@pytest.mark.parametrize(
    "form", [sp.csr_matrix, sp.csc_array, sp.coo_array, lambda X: X.toarray().astype(float)]
)
def test_every_form_of_counts_gives_the_same_table(lda, X, form):
    pd.testing.assert_frame_equal(
        inspection.topic_table(lda, form(X)), inspection.topic_table(lda, X)
    )


def test_table_agrees_with_the_metrics(lda, X):
    table = inspection.topic_table(lda, X, n_words=2)
    assert table.index.tolist() == [0, 1, 2]
    assert_allclose(table.share, lda.topic_word_counts_.sum(axis=1) / X.sum())
    assert_allclose(table.coherence, metrics.coherence(lda, X))
    assert_allclose(table.exclusivity, metrics.exclusivity(lda))
    assert table.words[1] == ", ".join(inspection.top_words(lda, n_words=2)[1])
    assert list(inspection.topic_table(lda)) == ["share", "words", "exclusivity"]


def test_compact_model_with_pandas_output(lda, X):
    compact = pickle.loads(pickle.dumps(lda)).set_output(transform="pandas")
    del compact.doc_topic_, compact.assignments_
    by = np.arange(X.shape[0]) % 2
    assert_allclose(
        inspection.topic_prevalence(compact, X, by).prevalence,
        inspection.topic_prevalence(lda, X, by).prevalence,
        atol=0.02,
    )


def test_the_chains_mixtures_are_not_used_for_shuffled_rows(lda, X):
    rows = inspection.top_documents(lda, X[::-1], 1)[:, 0]
    assert (lda.doc_topic_[::-1][rows, [0, 1, 2]] > 0.9).all()


def test_sparse_counts_are_never_densified(lda, X, monkeypatch):
    for kind in (sp.csr_array, sp.csc_array, sp.coo_array):
        monkeypatch.setattr(kind, "toarray", None)
    assert len(inspection.topic_table(lda, X)) == len(inspection.top_documents(lda, X[1:])) == 3


@pytest.fixture(scope="module")
def enumerated():
    """A model, a document, and every assignment of its tokens with its probability."""
    phi = np.array([[0.6, 0.3, 0.05, 0.05], [0.1, 0.3, 0.2, 0.4], [0.2, 0.1, 0.6, 0.1]])
    alpha, words = np.array([0.3, 0.6, 1.0]), [0, 0, 1, 3]
    z = np.array(list(itertools.product(range(3), repeat=len(words))))
    tallies = (z[:, :, None] == range(3)).sum(axis=1) + alpha
    weights = phi[z, words].prod(axis=1) * np.exp(gammaln(tallies).sum(axis=1))
    return model_with_topics(phi, alpha), np.bincount(words), z, tallies, weights / weights.sum()


def test_word_topics_match_enumeration(enumerated):
    model, document, z, _, weights = enumerated
    result = inspection.word_topics(model, document, list("abcd"), n_draws=20_000)
    assert (result.words.tolist(), result.counts.tolist()) == (["a", "b", "d"], [2, 1, 1])
    exact = [np.bincount(z[:, token], weights) for token in (0, 2, 3)]
    assert_allclose(result.probabilities, exact, atol=0.015)


def test_interval_matches_enumeration(enumerated):
    model, document, _, tallies, weights = enumerated
    ends = inspection.mixture_interval(model, document, level=0.8, n_draws=20_000)
    others = tallies.sum(axis=1, keepdims=True) - tallies
    for end, tail in zip(ends, (0.1, 0.9), strict=True):
        assert_allclose(weights @ beta.cdf(end, tallies, others), tail, atol=0.01)


def test_interval_of_a_row_ignores_the_others(lda, X):
    together = inspection.mixture_interval(lda, X[:3], n_draws=50)
    alone = inspection.mixture_interval(lda, X[[2]], n_draws=50)
    assert_array_equal(np.array(together)[:, 2:], alone)


def test_empty_documents_and_one_topic(pipeline):
    assert inspection.word_topics(pipeline, "unknown").probabilities.shape == (0, 2)
    lower, upper = inspection.mixture_interval(pipeline, "")
    assert (lower < 0.01).all() and (upper > 0.99).all()
    assert_allclose(inspection.mixture_interval(model_with_topics([[0.5, 0.5]]), [1, 2]), 1)


def test_prevalence_pools_tokens_without_the_prior():
    model = model_with_topics([[1 - 1e-9, 1e-9], [1e-9, 1 - 1e-9]], alpha=5.0)
    X = [[1, 0], [0, 3], [2, 0], [0, 0]]
    by = pd.Series(["b", "b", "a", "c"], index=[3, 2, 1, 0])
    result = inspection.topic_prevalence(model, X, by)
    assert (result.groups.tolist(), result.n_documents.tolist()) == (["a", "b"], [1, 2])
    assert_allclose(result.prevalence, [[1, 0], [0.25, 0.75]], atol=1e-5)
    ordered = by.astype(pd.CategoricalDtype(["c", "b", "a"]))
    assert inspection.topic_prevalence(model, X, ordered).groups.tolist() == ["b", "a"]


DAYS = pd.date_range("2020-01-01", periods=80)


@pytest.mark.parametrize(
    "by",
    [
        list(range(80)),
        np.arange(-120, 120, 3, dtype=np.int8),
        DAYS,
        pd.Series(DAYS.tz_localize("UTC")),
        DAYS.to_numpy().astype("datetime64[D]"),
        [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(80)],
    ],
)
def test_numbers_and_dates_are_binned_alike(lda, X, by):
    result = inspection.topic_prevalence(lda, X, by, n_bins=4)
    expected = inspection.topic_prevalence(lda, X, np.arange(80) // 20)
    assert_allclose(result.prevalence, expected.prevalence)
    assert (result.groups[1:] > result.groups[:-1]).all()


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT])
@pytest.mark.parametrize("value", ["a", 1.0])
def test_missing_groups_are_refused(lda, X, value, missing):
    with pytest.raises(ValueError, match="missing"):
        inspection.topic_prevalence(lda, X, [value] * 79 + [missing])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lda, X: inspection.top_words(lda, ["a"]), "60 words"),
        (lambda lda, X: inspection.top_words(lda, {"a": 0}), "got a dict"),
        (lambda lda, X: inspection.top_words(lda, n_words=0), "n_words"),
        (lambda lda, X: inspection.top_words(lda, ranking="lift"), "ranking must"),
        (lambda lda, X: inspection.top_words(lda, weight=0.5), "no effect"),
        (lambda lda, X: inspection.top_words(lda, ranking="frex", weight=np.nan), "between"),
        (lambda lda, X: inspection.top_documents(lda, X[:, :5]), "vectorizer"),
        (lambda lda, X: inspection.top_documents(lda, X * 0), "no tokens"),
        (lambda lda, X: inspection.top_documents(lda, TEXTS), "holds text"),
        (lambda lda, X: inspection.word_topics(lda, X), "one document"),
        (lambda lda, X: inspection.mixture_interval(lda, X, level=95), "level"),
        (lambda lda, X: inspection.topic_prevalence(lda, X, [1, 2]), "80 documents"),
        (lambda lda, X: inspection.topic_prevalence(lda, X, ["a", 1] * 40), "one type"),
    ],
)
def test_bad_input(lda, X, call, message):
    with pytest.raises(ValueError, match=message):
        call(lda, X)


def test_bad_models_and_texts(pipeline, X):
    with pytest.raises(NotFittedError):
        inspection.top_words(make_pipeline(CountVectorizer(), GibbsLDA()))
    with pytest.raises(TypeError, match="fitted GibbsLDA"):
        inspection.top_words(LogisticRegression())
    for not_texts in (pd.DataFrame({"cat": TEXTS}), X):
        with pytest.raises(ValueError, match="one text per document"):
            inspection.top_documents(pipeline, not_texts)


def test_missing_pandas_names_the_extra(lda, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[pandas\]"):
        inspection.topic_table(lda)
