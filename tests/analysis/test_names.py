import numpy as np
import pandas as pd
import pytest

from sklearn_gibbslda import inspection
from tests.reference import model_with_topics

MODEL = model_with_topics([[0.2, 0.5, 0.3], [0.6, 0.3, 0.1]])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["tax", "pets"], ["tax", "pets"]),
        (np.array(["tax", "None"]), ["tax", "None"]),
        ({1: "pets"}, ["", "pets"]),
        ({"1": "pets"}, ["", "pets"]),
        (["tax", np.nan], ["tax", ""]),
        (pd.Series(["pets", "tax"], index=[1, 0]), ["tax", "pets"]),
    ],
)
def test_topic_names(names, expected):
    assert inspection.topic_table(MODEL, topic_names=names).name.tolist() == expected


@pytest.mark.parametrize(
    ("names", "error", "message"),
    [
        (["tax"], ValueError, "1 names, but the model has 2"),
        ({2: "tax"}, ValueError, "from 0 to 1"),
        ({-1: "tax"}, ValueError, "from 0 to 1"),
        ({"tax": 0}, ValueError, "the key 'tax'"),
        ("ab", TypeError, "got a str"),
        ({"a", "b"}, TypeError, "got a set"),
    ],
)
def test_bad_topic_names(names, error, message):
    with pytest.raises(error, match=message):
        inspection.topic_table(MODEL, topic_names=names)


@pytest.mark.parametrize("names", [{2: "c", 0: "a", 1: "b"}, {"c": 2, "a": 0, "b": 1}, iter("abc")])
def test_words_as_a_mapping_or_an_iterator(names):
    assert inspection.top_words(MODEL, names)[0].tolist() == ["b", "c", "a"]


def test_words_as_a_gensim_dictionary():
    dictionary = pytest.importorskip("gensim").corpora.Dictionary([["c"], ["a"], ["b"]])
    assert inspection.top_words(MODEL, dictionary)[0].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a"], "the 3 words"), ({"a": 0}, "got a dict"), ({1: "a", 2: "b", 3: "c"}, "got a dict")],
)
def test_bad_words(names, message):
    with pytest.raises(ValueError, match=message):
        inspection.top_words(MODEL, names)
