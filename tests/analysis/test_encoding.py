import io

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_gibbslda import inspection, metrics
from tests.analysis.examples import TEXTS, THEMES, small_lda


def test_names_from_a_column_transformer_or_a_frame(planted):
    X = planted.X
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


def test_tables_are_not_taken_for_texts(planted):
    model = make_pipeline(CountVectorizer(), small_lda()).fit(TEXTS)
    for not_texts in (pd.DataFrame({"cat": TEXTS}), planted.X):
        with pytest.raises(ValueError, match="one text per document"):
            inspection.top_documents(model, not_texts)


def unchanged(tokens):
    return tokens


@pytest.mark.parametrize(
    "options",
    [
        {"analyzer": list},
        {"tokenizer": unchanged, "preprocessor": unchanged, "token_pattern": None},
    ],
)
def test_a_model_of_token_lists_takes_a_list_of_strings_as_one_document(options):
    model = make_pipeline(CountVectorizer(**options), small_lda())
    model.fit([text.split() for text in TEXTS])
    one = inspection.mixture_interval(model, ["cat", "dog"], n_draws=5)
    assert_array_equal(one, inspection.mixture_interval(model, [["cat", "dog"]], n_draws=5))
    assert inspection.word_topics(model, ("dog", "cat"), n_draws=2).words.tolist() == ["cat", "dog"]
    with pytest.raises(ValueError, match="into letters"):
        inspection.top_documents(model, TEXTS)


@pytest.mark.parametrize("analyzer", [list, str.split])
def test_a_model_of_strings_takes_a_list_of_them_as_many(analyzer):
    model = make_pipeline(CountVectorizer(analyzer=analyzer), small_lda()).fit(TEXTS)
    assert len(inspection.mixture_interval(model, ["cat", "dog"], n_draws=2)[0]) == 2


@pytest.mark.parametrize("window", [None, 3])
def test_documents_that_can_be_read_only_once_are_read_whole(window):
    texts = ["cat\ndog tax", "tax\nloan", "dog cat loan"]
    model = make_pipeline(CountVectorizer(input="file"), small_lda(1)).fit(map(io.StringIO, texts))
    words = inspection.top_words(model)
    expected = metrics.coherence(words, texts, window=window)
    assert_allclose(metrics.coherence(model, map(io.StringIO, texts), window=window), expected)
    tokens = [iter(text.split()) for text in texts]
    assert_allclose(metrics.coherence(words, tokens, window=window), expected)
