import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array

from sklearn_gibbslda._model.priors import Histogram
from sklearn_gibbslda.distributed._sums import Sums, add_matrices


@pytest.mark.parametrize("n_topics", [1, 64, 130])
def test_matrices_are_added_by_their_signs_and_rows(n_topics):
    a, b = np.random.default_rng(0).integers(2, size=(2, 4, n_topics), dtype=np.int32)
    own, moved = np.arange(4, dtype=np.int32), np.array([3, -1, 0, 0], np.int32)
    total = add_matrices([(csr_array(a), 1, own), (csr_array(b), -1, moved)])
    expected = csr_array(a - b[moved] * (moved >= 0)[:, np.newaxis])
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(total, part), getattr(expected, part))


def test_a_term_of_another_width_is_refused():
    rows = np.arange(2, dtype=np.int32)
    with pytest.raises(ValueError, match="Term 1"):
        add_matrices([(csr_array((2, 3)), 1, rows), (csr_array((2, 4)), 1, rows)])


@pytest.mark.parametrize("largest", [255, 256, 2**16, 2**30])
def test_sums_survive_travel_in_narrow_types(largest):
    counts = np.ones((3, 300), np.int32)
    counts[1], counts[2, 299] = 0, largest
    sums = Sums.of(csr_array(counts), counts.sum(axis=0), Histogram.of_values(np.array([2, 2, 7])))
    arrived = pickle.loads(pickle.dumps(sums))
    np.testing.assert_array_equal(arrived.word_counts.toarray(), counts)
    np.testing.assert_array_equal(arrived.totals, counts.sum(axis=0))
    assert (arrived.doc_histogram != sums.doc_histogram).nnz == 0
