import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.exceptions import NotFittedError

from sklearn_gibbslda import GibbsLDA
from tests.reference import assert_same_model, assert_sound, plain

DENSE = np.array([[3, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 2, 200, 0, 1], [1, 1, 0, 0, 4]])


def messy(build):
    """DENSE from shuffled bytes, each cell in two parts, with stored zeros."""
    rows, columns = np.indices(DENSE.shape).reshape(2, -1)
    half = DENSE.ravel() // 2
    order = np.random.default_rng(0).permutation(2 * DENSE.size)
    data = np.concatenate([half, DENSE.ravel() - half]).astype(np.int8)[order]
    rows, columns = np.tile(rows, 2)[order], np.tile(columns, 2)[order]
    if build is sp.coo_array:
        return build((data, (rows, columns)), shape=DENSE.shape)
    by_row = np.argsort(rows, kind="stable")
    return build((data[by_row], columns[by_row], np.arange(5) * 10), shape=DENSE.shape)


def read_only():
    X = sp.csr_array(DENSE.astype(np.int32))
    for array in (X.data, X.indices, X.indptr):
        array.flags.writeable = False
    return X


def wide_indices():
    X = sp.csr_array(DENSE)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


SPELLINGS = {
    **{
        f"{form}_{kind}": getattr(sp, f"{form}_{kind}")(DENSE)
        for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
        for kind in ("matrix", "array")
    },
    **{dtype: DENSE.astype(dtype) for dtype in ("u1", "u8", ">i4", "f2", "f4", ">f8", "O")},
    "list": DENSE.tolist(),
    "fortran": np.asfortranarray(DENSE),
    "numpy matrix": sp.csr_matrix(DENSE).todense(),
    "messy coo": messy(sp.coo_array),
    "messy csr": messy(sp.csr_matrix),
    "halves": sp.coo_array(
        (np.tile(DENSE.ravel() / 2, 2), np.tile(np.indices(DENSE.shape).reshape(2, -1), 2))
    ),
    "read-only": read_only(),
    "64-bit indices": wide_indices(),
    "frame": pd.DataFrame(DENSE),
    "nullable frame": pd.DataFrame(DENSE).astype("Int64"),
    "nullable float frame": pd.DataFrame(DENSE).astype("Float32"),
    "sparse frame": pd.DataFrame(DENSE).astype(pd.SparseDtype(int, 0)),
    "sparse frame of ones": pd.DataFrame(DENSE).astype(pd.SparseDtype(int, 1)),
    "sparse float frame": pd.DataFrame.sparse.from_spmatrix(sp.csr_matrix(DENSE.astype(float))),
    "mixed frame": pd.DataFrame(DENSE).astype({0: pd.SparseDtype(int, 0), 1: "Int8", 2: float}),
}


def contents(X):
    return pickle.dumps(vars(X) if sp.issparse(X) else np.array(X).tolist())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_model_and_is_left_alone(spelling):
    X = SPELLINGS[spelling]
    before = contents(X)
    model, expected = plain(3).fit(X), plain(3).fit(DENSE)
    assert_same_model(model, expected)
    np.testing.assert_array_equal(model.transform(X), expected.transform(DENSE))
    assert model.score(X) == expected.score(DENSE)
    assert contents(X) == before


@pytest.mark.parametrize("build", [np.array, sp.csr_array, pd.DataFrame])
def test_bools_count_as_one(build):
    assert_same_model(plain(2).fit(build(DENSE > 0)), plain(2).fit((DENSE > 0).astype(int)))


@pytest.mark.parametrize("n_topics", [1, 300, 10_000])
def test_one_topic_or_more_topics_than_tokens(n_topics):
    model = GibbsLDA(n_topics, random_state=0).fit(DENSE)
    assert_sound(model, DENSE)
    np.testing.assert_allclose(model.transform(DENSE).sum(axis=1), 1)


def with_cell(value):
    X = DENSE.astype(float)
    X[0, 0] = value
    return X


def with_index(form, value):
    X = sp.csr_matrix(DENSE).asformat(form)
    if form == "lil":
        X.rows[0][0] = value
    else:
        (X.col if form == "coo" else X.indices)[0] = value
    return X


def with_falling_indptr():
    X = sp.csr_array(DENSE)
    X.indptr[1] = 7
    return X


BAD_COUNTS = [
    (with_cell(0.5), "tf-idf"),
    (sp.csr_array(with_cell(0.5)), "tf-idf"),
    (with_cell(-1), "Negative values"),
    (with_cell(np.nan), "NaN.*Replace"),
    (pd.DataFrame(with_cell(np.nan)).astype("Int64"), "NaN"),
    (pd.DataFrame(with_cell(np.nan)).astype(pd.SparseDtype(float, 0)), "NaN"),
    (with_cell(np.inf), "infinity"),
    (["some text", "more text"], "CountVectorizer"),
    (pd.Series(["some text", "more text"]), "CountVectorizer"),
    (pd.DataFrame({"text": ["some text", "more text"]}), "CountVectorizer"),
    ([["some", "text"], ["more"]], "CountVectorizer"),
    (with_cell(3e9), "overflow.*GB"),
    (with_cell(1e30), "overflow.*GB"),
    (with_falling_indptr(), "malformed"),
    *[
        (with_index(form, value), "out of range")
        for form in ("csr", "csc", "coo", "lil")
        for value in (-1, 10**8)
    ],
]


@pytest.mark.parametrize("method", ["fit", "partial_fit", "transform", "score"])
@pytest.mark.parametrize(("X", "message"), BAD_COUNTS)
def test_bad_counts_are_refused_and_nothing_is_lost(X, message, method):
    model = plain(2).fit(DENSE)
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(X)
    assert_same_model(model, before)
    assert model.n_features_in_ == 5


def test_a_corpus_beyond_memory_is_refused_with_its_size():
    with pytest.raises(ValueError, match=r"would need 1,080\.\d GB of memory"):
        GibbsLDA().fit(np.full((300, 300), 10**6))


@pytest.mark.parametrize("method", ["fit", "score"])
def test_no_tokens(method):
    with pytest.raises(ValueError, match="no tokens"):
        getattr(plain(2).fit(DENSE), method)(np.zeros((3, 5)))


def test_wrong_width_and_unfitted():
    with pytest.raises(ValueError, match=r"4 features.*expecting 5.*vectorizer"):
        plain(2).fit(DENSE).transform(DENSE[:, :4])
    refused = GibbsLDA(alpha=0)
    with pytest.raises(ValueError, match="alpha"):
        refused.fit(DENSE)
    with pytest.raises(NotFittedError):
        refused.transform(DENSE)
    assert not hasattr(refused, "n_features_in_")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, value) for name in ("alpha", "beta")
          for value in (0, -1, np.nan, np.inf, 1e-10, 1e10, [0.1] * 3, "learn", None, True)],
        ("alpha", [0.1, 0]), ("n_components", 0), ("n_components", 20_001), ("n_components", 2.5),
        ("max_iter", 0), ("n_draws", 0), ("transform_iter", 0), ("tol", -1), ("tol", np.nan),
        ("n_shards", 0), ("n_shards", "many"), ("n_jobs", 0), ("n_jobs", "all"),
        ("warm_start", "yes"), ("verbose", -1),
    ],
)  # fmt: skip
def test_bad_parameters_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        GibbsLDA(2).set_params(**{name: value}).fit(DENSE)
