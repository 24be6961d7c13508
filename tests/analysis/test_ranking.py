import numpy as np
import pytest

from sklearn_gibbslda import inspection
from tests.reference import model_with_topics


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


@pytest.mark.parametrize("ranking", ["probability", "relevance", "frex"])
def test_a_topic_lists_only_words_that_it_has(ranking):
    model = model_with_topics([[0, 0.7, 0.3], [0, 0, 1], [0.2, 0.3, 0.5]], sizes=[9, 9, 0])
    words = inspection.top_words(model, list("abc"), ranking=ranking)
    assert words.tolist() == [["b", "c", ""], ["c", "", ""], ["", "", ""]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_words": 0}, "n_words"),
        ({"n_words": 0, "ranking": "frex"}, "n_words"),
        ({"ranking": "lift"}, "ranking must"),
        ({"weight": 0.5}, "no effect"),
        ({"ranking": "frex", "weight": np.nan}, "between"),
    ],
)
def test_bad_options(fitted, options, message):
    with pytest.raises(ValueError, match=message):
        inspection.top_words(fitted, **options)
