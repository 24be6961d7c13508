import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.decomposition import NMF, LatentDirichletAllocation, TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_gibbslda import inspection, metrics
from tests.analysis.examples import TEXTS, as_tokens, small_lda

WORDS = [f"x{column}" for column in range(200)]


@pytest.mark.parametrize(
    "form",
    [np.array, np.ndarray.tolist, sp.csr_array, sp.csc_matrix, pd.DataFrame],
)
def test_a_matrix_of_any_scale_scores_as_its_model(fitted, planted, form):
    matrix = form(fitted.components_ * np.arange(1, 6)[:, np.newaxis])
    assert_allclose(metrics.coherence(matrix, planted.X), metrics.coherence(fitted, planted.X))
    assert_allclose(metrics.exclusivity(matrix), metrics.exclusivity(fitted))
    assert metrics.diversity(matrix, n_words=10) == metrics.diversity(fitted, n_words=10)
    matches, similarity = metrics.align_topics(fitted, matrix)
    assert matches.tolist() == [0, 1, 2, 3, 4]
    assert_allclose(similarity, 1)


def test_frames_are_aligned_by_their_words(fitted):
    frame = pd.DataFrame(fitted.components_, columns=WORDS)
    matches, similarity = metrics.align_topics(frame, frame.iloc[::-1, ::-1])
    assert matches.tolist() == [4, 3, 2, 1, 0]
    assert_allclose(similarity, 1)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda words: pd.Series(words.tolist()),
        lambda words: (list(row) for row in words),
        lambda words: {i: [(word, 0.1) for word in row] for i, row in enumerate(words)},
    ],
    ids=["array", "lists", "frame", "series", "generator", "BERTopic"],
)
def test_lists_of_words_score_as_their_model(fitted, planted, form):
    words, X = inspection.top_words(fitted, n_words=15), planted.X
    expected = metrics.coherence(fitted, X, measure="umass")
    for documents, names in [
        (X, WORDS),
        (pd.DataFrame(X.toarray(), columns=WORDS).iloc[:, ::-1], None),
        (as_tokens(X), None),
        (pd.Series(map(" ".join, as_tokens(X))), None),
    ]:
        found = metrics.coherence(form(words), documents, measure="umass", feature_names=names)
        assert_allclose(found, expected)
    assert metrics.diversity(form(words)) == metrics.diversity(fitted, n_words=15)


def test_padding_and_repeats_are_not_words():
    assert metrics.diversity([["a", "b", "", None], ["b", "b"]]) == 2 / 3


@pytest.mark.parametrize(
    "steps",
    [
        (CountVectorizer(), LatentDirichletAllocation(2, random_state=0)),
        (TfidfVectorizer(), NMF(2, init="nndsvda", tol=0.1, random_state=0)),
    ],
)
def test_pipelines_of_other_models(steps):
    model = make_pipeline(*steps).fit(TEXTS)
    ours = make_pipeline(CountVectorizer(), small_lda(), TruncatedSVD(1)).fit(TEXTS)
    assert_allclose(metrics.coherence(model, TEXTS, n_words=3), 1)
    assert_allclose(metrics.coherence(model[-1], model[0].transform(TEXTS), n_words=3), 1)
    assert_allclose(metrics.coherence(model, TEXTS, n_words=3, window=5), 1)
    assert metrics.exclusivity(model, n_words=3).min() > 0.95
    assert metrics.align_topics(ours, model)[1].min() > 0.95


def test_a_component_of_zeros_is_an_empty_topic():
    matrix = [[2, 1], [0, 0]]
    assert_allclose(metrics.exclusivity(matrix), [1, np.nan])
    assert_allclose(metrics.align_topics(matrix, matrix)[1], [1, 0])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: metrics.diversity(np.log([[0.2, 0.8]])), ValueError, "negative weights"),
        (lambda: metrics.diversity([[0.2, np.nan]]), ValueError, "NaN"),
        (lambda: metrics.diversity([0.2, 0.8]), ValueError, "one row per topic"),
        (lambda: metrics.diversity(["cat", "dog"]), TypeError, "one list of strings for each"),
        (lambda: metrics.diversity(NMF()), NotFittedError, "not fitted"),
        (lambda: metrics.diversity(CountVectorizer().fit(TEXTS)), TypeError, "components_"),
        (lambda: metrics.exclusivity([["cat"]]), TypeError, "lists of words"),
        (lambda: metrics.coherence(np.eye(2, 3), np.eye(2)), ValueError, "3 columns"),
        (lambda: metrics.coherence(np.eye(2), [[], [(0, 1)]]), ValueError, "corpus2csc"),
        (lambda: metrics.coherence([["a", "b"]], iter([])), ValueError, "no documents"),
        (lambda: metrics.coherence([["a"]], pd.DataFrame({"t": TEXTS})), ValueError, "texts as X"),
        (lambda: metrics.coherence(np.eye(2), -np.eye(2)), ValueError, "Negative"),
        (lambda: metrics.coherence([["a", "b"]], np.eye(2)), ValueError, "feature_names"),
        (
            lambda: metrics.coherence([["a", "z"]], np.eye(2), feature_names=["a", "b"]),
            ValueError,
            r"no column for 1 .*'z'",
        ),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
