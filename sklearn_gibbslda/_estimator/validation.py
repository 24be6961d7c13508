"""What counts and priors are accepted, and what users are told otherwise."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._model.priors import LARGEST_PRIOR, SMALLEST_PRIOR
from .._utils.matrices import LARGEST_TOTAL
from .._utils.memory import format_size

MOST_TOPICS = 20_000
MOST_SHARDS = 1_024

_TEXT_MESSAGE = (
    "X holds text, but GibbsLDA needs word counts. Put a CountVectorizer before it: "
    "make_pipeline(CountVectorizer(), GibbsLDA())."
)


def check_counts(X: Any, min_rows: int = 1) -> sp.csr_array:
    """X as an int32 CSR array with sorted indices, no duplicates and no stored zeros.

    The result may share memory with X, which is never changed.
    """
    X = _as_numeric_matrix(X, min_rows)
    if max(X.shape) >= 2**31:
        raise ValueError(f"X has shape {X.shape}; rows and columns must number below 2**31.")
    if not X.has_canonical_format:
        # Duplicates are added in a type that cannot wrap round, and in a copy.
        X = _with_data(X, X.data.astype(np.float64)).tocsr(copy=True)
        X.sum_duplicates()
    _check_values(X)
    _check_totals(X)
    X = _with_data(X, X.data.astype(np.int32, copy=False)).tocsr()
    if not X.data.all():
        X = X.copy()
        X.eliminate_zeros()
    counts = sp.csr_array(X.shape, dtype=np.int32)
    counts.data = np.ascontiguousarray(X.data[: X.nnz])
    counts.indices = np.ascontiguousarray(X.indices[: X.nnz], np.int32)
    counts.indptr = np.ascontiguousarray(X.indptr, np.int32 if X.nnz < 2**31 else np.int64)
    return counts


def check_columns(estimator: Any, X: Any) -> None:
    """Check that X has the columns that the estimator was fitted to."""
    try:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    except ValueError as error:
        raise ValueError(
            f"{error} Encode documents with the vectorizer that was fitted for this model."
        ) from None


def check_input(X: Any, check_columns: Callable[[Any], None], min_rows: int = 1) -> sp.csr_array:
    """`check_counts` and an estimator's `check_columns`, the more telling error first."""
    # A frame reindexed by the wrong names is full of NaN, but the names are the cause.
    names_first = hasattr(X, "columns") and not _holds_text(X)
    if names_first:
        check_columns(X)
    counts = check_counts(X, min_rows)
    if not names_first:
        check_columns(X)
    return counts


def _with_data(X: Any, data: NDArray) -> Any:
    """A fresh matrix over X's indices, with none of the flags that SciPy caches."""
    if X.format == "coo":
        return sp.coo_array((data, (X.row, X.col)), shape=X.shape)
    build = sp.csr_array if X.format == "csr" else sp.csc_array
    return build((data, X.indices, X.indptr), shape=X.shape)


def _as_numeric_matrix(X: Any, min_rows: int) -> Any:
    """X in CSR, CSC or COO format, with sound indices."""
    if _is_sparse_frame(X):
        X = X.sparse.to_coo()
    elif isinstance(X, np.matrix):
        X = np.asarray(X)
    if sp.issparse(X):
        X = _check_structure(X)
        if X.dtype.kind in "biuf" and min(X.shape) > 0:
            return X  # `check_array` would pass it, and take longer than inferring a short row
    elif _holds_text(X):
        raise ValueError(_TEXT_MESSAGE)
    elif hasattr(X, "iloc"):
        X = X.to_numpy(np.float64, na_value=np.nan) if _has_special_columns(X) else X.to_numpy()
    X = check_array(
        X,
        accept_sparse=True,
        ensure_all_finite=False,
        ensure_min_samples=min_rows,
        input_name="X",
        estimator="GibbsLDA",
    )
    if sp.issparse(X):
        return X
    # SciPy has no float16, and no foreign byte order.
    dtype = np.float64 if X.dtype.kind in "fO" and X.dtype != np.float32 else X.dtype.type
    return sp.csr_array(X.astype(dtype, copy=False))


def _is_sparse_frame(X: Any) -> bool:
    """Whether X is a pandas DataFrame of sparse columns that leave out zeros."""
    return (
        hasattr(X, "columns")
        and hasattr(X, "sparse")
        and X.shape[1] > 0
        and all(dtype.fill_value == 0 and dtype.kind in "biuf" for dtype in set(X.dtypes))
    )


def _has_special_columns(X: Any) -> bool:
    """Whether a pandas object has nullable or sparse columns, which would become objects."""
    dtypes = set(X.dtypes) if X.ndim == 2 else {X.dtype}
    return not all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _holds_text(X: Any) -> bool:
    if hasattr(X, "iloc"):
        return any(map(_holds_text, X.iloc[:1].to_numpy().flat))
    if isinstance(X, np.ndarray):
        return any(map(_holds_text, X.flat[:1]))
    if isinstance(X, list | tuple):
        return any(map(_holds_text, X[:1]))
    return isinstance(X, str | bytes)


def _check_structure(X: Any) -> Any:
    """SciPy trusts its indices, and crashes on bad ones when it converts or sums."""
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, one row per document, but has shape {X.shape}.")
    try:
        if X.format == "lil":
            X = X.tocsr()
        if X.format in ("csr", "csc", "bsr"):
            X = copy.copy(X)  # checking rebinds the arrays
            X.check_format(full_check=True)
            if (np.diff(X.indptr) < 0).any():
                raise ValueError("indptr must be a non-decreasing sequence")
        if X.format not in ("csr", "csc", "coo"):
            X = X.tocoo()
        return _with_data(X, X.data)  # COO's constructor checks its indices
    except ValueError as error:
        raise ValueError(
            f"The sparse matrix X is malformed, or has indices out of range for its shape "
            f"{X.shape}: {error}. Rebuild it with valid indices or a larger shape."
        ) from error


def _check_values(X: Any) -> None:
    values = X.data
    if not values.size:
        return
    lowest, highest = values.min(), values.max()
    if not (np.isfinite(lowest) and np.isfinite(highest)):
        found = "NaN" if np.isnan(lowest) else "infinity"
        raise ValueError(
            f"X contains {found}, but GibbsLDA needs finite word counts. "
            "Replace missing counts with 0, or drop their rows."
        )
    if lowest < 0:
        raise ValueError(
            f"Negative values in data passed to GibbsLDA: X contains {lowest}. Pass raw word "
            "counts, not centred or signed ones (HashingVectorizer needs alternate_sign=False)."
        )
    if values.dtype.kind == "f":
        fractions = values != np.floor(values)
        if fractions.any():
            raise ValueError(
                f"X contains fractions, such as {values[fractions.argmax()]:.6g}, but GibbsLDA "
                "needs whole word counts. The likely cause is tf-idf or normalised rows: "
                "use CountVectorizer instead of TfidfVectorizer."
            )


def _check_totals(X: Any) -> None:
    with np.errstate(over="ignore"):
        n_tokens = X.data.sum(dtype=np.float64)
    if n_tokens <= LARGEST_TOTAL:
        return
    X = _with_data(X, X.data.astype(np.float64))
    largest = max((X @ np.ones(X.shape[1])).max(), (np.ones(X.shape[0]) @ X).max())
    if largest > LARGEST_TOTAL:
        raise ValueError(
            f"X has a document or word of {largest:.3g} tokens, which would overflow the "
            f"counts (limit {LARGEST_TOTAL:,}); its {n_tokens:.3g} tokens would need "
            f"{format_size(12 * float(n_tokens))}. Check that X holds counts, or scale them down."
        )


def check_has_tokens(n_cells: int, action: str) -> None:
    if not n_cells:
        raise ValueError(
            f"X has no tokens to {action}: every count is 0. Check that the vectorizer's "
            "stop words, min_df and vocabulary leave some words."
        )


def check_prior(value: ArrayLike | str, name: str, length: int, per: str) -> NDArray | None:
    """A prior as a 0-d or 1-d array of its own, or None if it is to be learned."""
    if isinstance(value, str) and value == "auto":
        return None
    prior = np.array(value)
    if prior.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be 'auto', a number or one number per {per}; got {value!r}.")
    if prior.shape not in ((), (length,)):
        raise ValueError(
            f"{name} has shape {prior.shape}, but needs length {length}, one value per {per}. "
            "Pass a vector of that length, a single number or 'auto'."
        )
    outside = ~((prior >= SMALLEST_PRIOR) & (prior <= LARGEST_PRIOR))
    if outside.any():
        raise ValueError(
            f"{name} must be positive and between {SMALLEST_PRIOR:g} and {LARGEST_PRIOR:g}, so "
            f"that sampling weights stay in range; got {prior[outside][0]}. Choose a value in "
            "that range, or 'auto'."
        )
    return prior.astype(np.float64)
