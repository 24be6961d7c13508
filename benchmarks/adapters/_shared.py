import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

ALPHA, BETA = 0.1, 0.01


class Fitted(NamedTuple):
    phi: np.ndarray
    alpha: np.ndarray
    seconds: float


def timed(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """Seconds of processor time, which other jobs hardly affect. Threads need the wall clock."""
    start = clock()
    work()
    return clock() - start


def token_lists(X: sp.csr_array) -> list[list[str]]:
    """The non-empty rows as lists of column numbers in text. Peers are not timed on this."""
    names = np.array([str(column) for column in range(X.shape[1])], object)
    documents = np.split(names[np.repeat(X.indices, X.data)], np.cumsum(X.sum(axis=1))[:-1])
    return [document.tolist() for document in documents if len(document)]


def in_columns(weights: np.ndarray, words: Iterable[str], n_columns: int) -> np.ndarray:
    """phi over the matrix's columns, from weights over a library's own word order."""
    phi = np.zeros((len(weights), n_columns))
    phi[:, [int(word) for word in words]] = weights
    return phi / phi.sum(axis=1, keepdims=True)
