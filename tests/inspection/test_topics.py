import copy
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import inspection, metrics
from tests.analysis.examples import TEXTS, small_lda
from tests.reference import model_with_topics, plain


def test_a_two_word_post_is_not_the_best_document():
    model = model_with_topics([[0.999, 0.001], [0.001, 0.999]], alpha=0.01)
    X = np.array([[0, 0], [2, 0], [70, 30], [10, 90]])
    assert model.transform(X)[:, 0].argmax() == 1
    assert inspection.top_documents(model, X, 10).tolist() == [[2, 1, 3], [3, 2, 1]]


@pytest.mark.parametrize(
    "form", [sp.csr_matrix, sp.csc_array, sp.coo_array, lambda X: X.toarray().astype(float)]
)
def test_every_form_of_counts_gives_the_same_table(fitted, planted, form):
    X = planted.X
    pd.testing.assert_frame_equal(
        inspection.topic_table(fitted, form(X)), inspection.topic_table(fitted, X)
    )


def test_table_agrees_with_the_metrics(fitted, planted):
    X = planted.X
    table = inspection.topic_table(fitted, X, n_words=2)
    assert table.index.tolist() == [0, 1, 2, 3, 4]
    assert_allclose(table.share, fitted.topic_word_counts_.sum(axis=1) / X.sum())
    assert_allclose(table.coherence, metrics.coherence(fitted, X))
    assert_allclose(table.exclusivity, metrics.exclusivity(fitted))
    assert table.words[1] == ", ".join(inspection.top_words(fitted, n_words=2)[1])
    assert list(inspection.topic_table(fitted)) == ["share", "words", "exclusivity"]


def test_missing_pandas_names_the_extra(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[pandas\]"):
        inspection.topic_table(fitted)


def test_copies_of_a_document_count_once():
    model = model_with_topics([[0.999, 0.001], [0.001, 0.999]], alpha=0.01)
    X = np.array([[5, 40], [90, 0], [60, 30], [90, 0], [90, 0], [60, 30]])
    assert inspection.top_documents(model, X, 2).tolist() == [[1, 2], [0, 2]]
    assert inspection.top_documents(model, X, 5).tolist() == [[1, 2, 0], [0, 2, 1]]


def test_the_table_of_topics_with_few_words():
    model = model_with_topics([[0.7, 0.3, 0], [0, 1, 0], [0, 0, 1]], sizes=[9, 9, 0])
    table = inspection.topic_table(model, [[1, 2, 0], [0, 0, 3]])
    assert table.words.tolist() == ["x0, x1", "x1", ""]
    assert_allclose(table.coherence, [1, np.nan, np.nan])
    assert table.exclusivity.isna().tolist() == [False, False, True]


def test_the_table_of_a_one_word_model():
    X = np.full((10, 1), 3)
    assert inspection.topic_table(plain(2).fit(X), X).words.tolist() == ["x0", "x0"]


def test_the_table_shows_support(fitted):
    pooled = copy.copy(fitted)
    pooled.topic_support_ = np.linspace(0.2, 1, 5)
    assert_array_equal(inspection.topic_table(pooled).support, pooled.topic_support_)


def peak_memory(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_table_needs_no_memory_in_the_square_of_k():
    phi = np.random.default_rng(0).dirichlet([1] * 4, 2000)
    X = np.eye(4, dtype=int)
    assert peak_memory(inspection.topic_table, model_with_topics(phi), X) < 8 * 2000**2 / 2


def test_unused_columns_cost_no_table(planted):
    X = sp.csr_array((planted.X.data, planted.X.indices * 5000, planted.X.indptr), (300, 2**20))
    model = plain(20, beta="auto").fit(X)
    assert peak_memory(inspection.topic_table, model, X) < 8 * 20 * 2**20 / 5
    assert inspection.top_words(model)[0, 0].endswith("0")


def test_generators_serve_as_texts():
    model = make_pipeline(CountVectorizer(), small_lda()).fit(TEXTS)
    pd.testing.assert_frame_equal(
        inspection.topic_table(model, iter(TEXTS)), inspection.topic_table(model, TEXTS)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X[:, :5], "vectorizer"),
        (lambda X: X * 0, "no tokens"),
        (lambda X: TEXTS, "holds text"),
    ],
)
def test_bad_documents(fitted, planted, change, message):
    with pytest.raises(ValueError, match=message):
        inspection.top_documents(fitted, change(planted.X))
