import copy
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.datasets import make_corpus
from tests.reference import assert_same_model, assert_sound, cosines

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
