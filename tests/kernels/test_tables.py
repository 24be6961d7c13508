import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln

from sklearn_gibbslda._kernels.tables import CountTable

# Whether the table holds lists, and its largest count.
LAYOUTS = {"narrow": (False, 900), "wide": (False, 140_000), "lists": (True, 140_000)}


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return LAYOUTS[request.param]


@pytest.fixture(params=[3, 21, 150])
def counts(request, layout):
    rng = np.random.default_rng(0)
    counts = (rng.pareto(1, (40, request.param)) * rng.random((40, 1))).clip(max=200).astype(int)
    counts[0], counts[1, 2], counts[-1, -1] = 0, layout[1], 64
    return counts


@pytest.fixture
def table(counts, layout):
    """Has room for one more token in each row."""
    table = CountTable(counts.sum(axis=1) + 1, counts.shape[1], layout[0])
    rows, topics = np.nonzero(counts)
    tokens = np.random.default_rng(0).permutation(np.arange(len(rows)).repeat(counts[rows, topics]))
    totals = table.add_tokens(rows[tokens].astype(np.int32), topics[tokens].astype(np.uint16))
    np.testing.assert_array_equal(totals, counts.sum(axis=0))
    return table


def as_array(table):
    return csr_array(table.entries(), shape=(table.n_rows, table.n_topics)).toarray()


def test_tokens_and_matrices_are_counted(table, counts):
    np.testing.assert_array_equal(as_array(table), counts)
    rows = np.arange(41)
    table.add_matrix(rows, np.ones(40, np.int32), np.ones(40, np.int32))
    counts[:, 1] += 1
    np.testing.assert_array_equal(as_array(table), counts)


def test_the_histogram_counts_every_positive_cell(table, counts):
    topics, values, n_rows = table.histogram()
    found = zip(topics.repeat(n_rows), values.repeat(n_rows), strict=True)
    assert sorted(found) == sorted(zip(np.nonzero(counts)[1], counts[counts > 0], strict=True))


@pytest.mark.parametrize("spread", [1, 50_000, 400_000])  # many groups leave fewer bins, or one
def test_a_histogram_can_go_by_groups_of_rows(table, counts, spread):
    groups = np.arange(len(counts), dtype=np.int32) % 4 * spread
    labels, values, n_cells = table.histogram(groups)
    found = zip(labels.repeat(n_cells), values.repeat(n_cells), strict=True)
    expected = zip(groups[np.nonzero(counts)[0]], counts[counts > 0], strict=True)
    assert sorted(found) == sorted(expected)


def test_pooling_gains_follow_their_formula(table, counts):
    def rising(n):
        return (gammaln(n + 0.3) - gammaln(0.3)).sum(axis=0)

    pooled = rising(counts[:, :, None] + counts[:, None, :])
    expected = np.triu(pooled - rising(counts)[:, None] - rising(counts), 1)
    totals = counts.sum(axis=1, keepdims=True)
    np.fill_diagonal(expected, rising(totals) - rising(counts) - rising(totals - counts))
    np.testing.assert_allclose(table.pooling_gains(0.3), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32, np.uint64])
def test_counts_are_added_to_sums(table, counts, dtype):
    sums = np.ones(counts.shape, dtype)
    table.add_to(sums)
    np.testing.assert_array_equal(sums, (counts + 1).astype(dtype))
