import numpy as np
import pandas as pd
import pytest

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import assert_same_model, assert_sound, cosines


@pytest.mark.usefixtures("each_kernel")
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("seed", range(3))
def test_topics_form_around_their_seeds(seed, method):
    corpus = make_corpus(500, 600, 8, doc_length=50, beta=0.03, random_state=seed)
    wanted = [6, 2, 5]
    telling = corpus.phi**2 / corpus.phi.sum(axis=0).clip(1e-12)
    seeds = np.argsort(-telling[wanted])[:, :2]
    model = getattr(GibbsLDA(8, seed_topics=seeds, random_state=seed), method)(corpus.X)
    similarity = cosines(model.components_, corpus.phi)
    assert list(similarity.argmax(axis=1)[:3]) == wanted
    assert similarity.max(axis=0).min() > 0.9
    assert np.ptp(model.alpha_) > 0
    assert_sound(model, corpus.X)  # the pseudo-counts are not reported


def test_names_and_indices_agree(planted):
    X = pd.DataFrame(planted.X.toarray()).add_prefix("w")
    by_name, by_index = (
        GibbsLDA(5, seed_topics=seeds, random_state=0).fit(X)
        for seeds in ([["w3", "w8"], [], {"w1"}], [[8, 3, 3], [], [1]])
    )
    assert_same_model(by_name, by_index)


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ([["navy"]], "'navy'.*vocabulary_"),
        ([[200]], "Unknown seed 200"),
        ([[-1]], "Unknown seed -1"),
        ([1, 2], "one list of seeds per"),
        (["navy"], "one list of seeds per"),
        ([[1], [2], [3]], "guides 3 topics"),
    ],
)
def test_bad_seeds_are_named(planted, seeds, message):
    with pytest.raises(ValueError, match=message):
        GibbsLDA(2, seed_topics=seeds).fit(planted.X)


def test_a_topic_needs_a_seed_that_occurs(planted):
    X = pd.DataFrame(planted.X.toarray()).add_prefix("w").assign(navy=0, fleet=0)
    with pytest.raises(ValueError, match=r"seeds of topic 1 .*'navy', 'fleet'"):
        GibbsLDA(5, seed_topics=[["w3"], ["navy", "fleet"]]).fit(X)
    with_absent, without = (
        GibbsLDA(5, seed_topics=[seeds], random_state=0).fit(X)
        for seeds in (["w3", "navy"], ["w3"])
    )
    assert_same_model(with_absent, without)
