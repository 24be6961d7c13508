"""Sorting documents into groups or periods, and adding them up."""

import datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils import check_scalar


def is_continuous(values: NDArray) -> bool:
    """Whether these are numbers or dates, which have a place on an axis."""
    return values.dtype.kind in "iufM"


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def _as_values(by: Any, n_documents: int) -> NDArray:
    # NumPy would turn a NaN in a list of strings into the string "nan".
    values = np.asarray(by, dtype=None if hasattr(by, "dtype") else object)
    if values.shape != (n_documents,):
        raise ValueError(
            f"by needs one value for each of the {n_documents} documents, but has shape "
            f"{values.shape}. Drop the same rows from both."
        )
    missing = any(map(_is_missing, values)) if values.dtype == object else False
    if values.dtype == object and not missing:
        if all(isinstance(value, Real | np.datetime64) for value in values):
            values = np.array(values.tolist())
        elif all(isinstance(value, datetime.datetime) for value in values):
            values = np.array([value.replace(tzinfo=None) for value in values], "datetime64[us]")
        elif all(isinstance(value, datetime.date) for value in values):
            values = values.astype("datetime64[D]")
    if missing or (is_continuous(values) and not np.isfinite(values).all()):
        raise ValueError("by has missing or infinite values. Fill them in, or drop their rows.")
    return values


def group_documents(
    by: Any, n_documents: int, n_bins: int | None
) -> tuple[NDArray, NDArray[np.intp]]:
    """The groups in order, and the number of each document's group."""
    if n_bins is not None:
        check_scalar(n_bins, "n_bins", Integral, min_val=1)
    values = _as_values(by, n_documents)
    categorical = getattr(by, "cat", by)
    if hasattr(categorical, "categories"):
        return np.asarray(categorical.categories, object), np.asarray(categorical.codes, np.intp)
    try:
        groups, members = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"by cannot be sorted ({error}). Give values of one type.") from None
    if n_bins is None or len(groups) <= n_bins or not is_continuous(values):
        return groups, members
    if values.dtype.kind != "M":
        groups = groups.astype(np.float64)
    elif not np.can_cast("datetime64[s]", groups.dtype, "safe"):
        groups = groups.astype("datetime64[s]")  # a bin's centre may fall between two days
    span = groups[-1] - groups[0]
    bins = np.minimum((groups - groups[0]) / span * n_bins, n_bins - 1).astype(np.intp)
    return groups[0] + span * ((np.arange(n_bins) + 0.5) / n_bins), bins[members]


def membership(members: NDArray[np.intp], weights: NDArray) -> csr_array:
    """The (groups, documents) matrix that adds up each group's weighted rows."""
    return csr_array((weights, (members, np.arange(len(members)))))
