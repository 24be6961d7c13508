"""Random shapes, formats and priors. Set GIBBSLDA_EXAMPLES for a longer search."""

import gc
import os
import threading
import tracemalloc
from unittest import mock

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda._sampling import corpus as _corpus
from tests.reference import assert_same_model, assert_sound, plain

counts = arrays(
    np.int64, array_shapes(min_dims=2, max_dims=2, max_side=20),
    elements=st.sampled_from([0, 0, 1, 2, 7, 120, 5000]), fill=st.sampled_from([0, 1]),
).filter(np.any)  # fmt: skip
# Around every multiple of the vector width at which a kernel changes its method.
topic_numbers = st.builds(
    int.__add__, st.sampled_from([2, 8, 16, 24, 32, 64, 128, 192, 288]), st.integers(-1, 1)
)
prior_values = st.sampled_from([1e-9, 1e-3, 0.5, 1e9])


def priors(length):
    return st.just("auto") | prior_values | arrays(float, length, elements=prior_values)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(
    max_examples=int(os.environ.get("GIBBSLDA_EXAMPLES", "60")),
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck),
)  # fmt: skip
@given(counts, topic_numbers, st.booleans(), st.booleans(), st.data())
def test_any_input_gives_one_sound_model(X, n_topics, sparse_kernel, by_word, data):
    parameters = {
        "alpha": data.draw(priors(n_topics)),
        "beta": data.draw(priors(X.shape[1])),
        "n_shards": data.draw(st.integers(1, 5)),
        "tol": data.draw(st.sampled_from([None, 1e-3])),
        "max_iter": data.draw(st.sampled_from([1, 6, 45])),
        "seed_topics": data.draw(st.sampled_from([None, [[int(X.sum(axis=0).argmax())]]])),
        "transform_iter": 2,
        "random_state": 0,
    }
    build = data.draw(
        st.sampled_from([np.array, sp.csr_matrix, sp.csc_array, sp.coo_array, sp.lil_array])
    )
    spelled = build(X.astype(data.draw(st.sampled_from(["i2", "u4", "f4", "f8"]))))
    rules = {"prefers_sparse": lambda *_: sparse_kernel, "prefers_word_order": lambda *_: by_word}
    with mock.patch.multiple(_corpus, **rules):
        model = GibbsLDA(n_topics, **parameters).fit(X)
        other = GibbsLDA(n_topics, n_jobs=2, **parameters).fit(spelled)
        assert_sound(model, X)
        assert_same_model(model, other)
        theta = model.transform(X)
        np.testing.assert_allclose(theta.sum(axis=1), 1)
        np.testing.assert_array_equal(other.transform(spelled), theta)
        assert -np.inf < model.score(X) <= 1e-9
        batch = X[[X.sum(axis=1).argmax()]]
        assert_sound(model.partial_fit(batch), np.vstack([X, batch]))


def test_a_thousand_fits_leak_neither_memory_nor_threads(planted):
    X = planted.X[:5]

    def memory_after(n_fits):
        for _ in range(n_fits):
            plain(4, 1, n_shards=2, n_jobs=2).fit(X)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    threads = threading.active_count()
    tracemalloc.start()
    try:
        assert -memory_after(50) + memory_after(1000) < 100_000
    finally:
        tracemalloc.stop()
    assert threading.active_count() <= threads
