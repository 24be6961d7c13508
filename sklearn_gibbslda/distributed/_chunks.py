"""What a Dask worker holds and does: one chain for each of its chunks of rows.

Chains change in place, so they live in a dictionary here and not in Dask's own store,
which may copy, spill or recompute what it holds.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import reduce
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._estimator.validation import check_counts
from .._fitting.start import Start, start_chain
from .._kernels.rows import mix_seed
from .._model.fold_in import to_proportions
from .._model.priors import Histogram, Priors
from .._sampling.chain import Relabelling, histogram_of, no_counts, table_of
from .._utils.matrices import LARGEST_TOTAL, column_totals, only_columns, sample_rows
from .._utils.memory import check_fit_memory
from .._utils.slices import offsets_of
from .._utils.threads import Team

# Gains travel as multiples of this, so that their sum does not depend on its order.
GAIN_UNIT = 2.0**-12

_fits: dict[str, dict[int, "Chunk"]] = {}


class Packed:
    """Word counts on their way between machines, in the narrowest types that hold them."""

    def __init__(self, counts: csr_array) -> None:
        self._shape = counts.shape
        self._arrays = [
            values.astype(np.min_scalar_type(values.max(initial=0)))
            for values in (counts.data, counts.indices, np.diff(counts.indptr))
        ]

    def __sizeof__(self) -> int:
        return sum(values.nbytes for values in self._arrays)

    def unpack(self) -> csr_array:
        counts, topics, lengths = self._arrays
        return _matrix(counts, topics, offsets_of(lengths), self._shape)


def _matrix(counts: NDArray, topics: NDArray, starts: NDArray, shape: tuple[int, int]) -> csr_array:
    index_type = np.int32 if len(counts) < 2**31 else np.int64
    arrays = counts.astype(np.int32), topics.astype(index_type), starts.astype(index_type)
    return csr_array(arrays, shape=shape)


@dataclass(frozen=True)
class Report:
    """Sums over chunks. All are whole numbers, so any grouping gives the same result."""

    word_counts: Any  # a matrix, `Packed` while it travels
    doc_topic: csr_array  # histograms, as (topics, counts) matrices
    doc_lengths: csr_array
    gains: NDArray[np.int64] | int
    shapes: tuple[tuple[int, int, int], ...]  # each chunk's number, rows and tokens

    def __add__(self, other: "Report") -> "Report":
        return Report(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def _as_matrix(histogram: Histogram, n_topics: int) -> csr_array:
    cells = histogram.topics, histogram.counts
    return csr_array((histogram.frequencies, cells), shape=(n_topics, LARGEST_TOTAL + 1))


def as_histogram(matrix: csr_array) -> Histogram:
    cells = matrix.tocoo()
    return Histogram(cells.row, cells.col, cells.data)


def counts_of(block: Any) -> csr_array:
    # Blocks from the `sparse` package convert themselves.
    convert = getattr(block, "to_scipy_sparse", None)
    return check_counts(convert() if convert else block, min_rows=0)


def totals_of(block: Any) -> tuple[NDArray[np.int64], int]:
    X = counts_of(block)
    return column_totals(X), int(np.count_nonzero(np.diff(X.indptr)))


def sample_of(block: Any, columns: NDArray, share: float, seed: int) -> csr_array:
    return only_columns(sample_rows(counts_of(block), share, seed), columns)


class Chunk:
    def __init__(self, number: int, X: csr_array, start: Start) -> None:
        check_fit_memory(X, start.n_topics)
        seed = mix_seed(start.seed, ~number % 2**64)
        nothing = no_counts(X.shape[1], start.n_topics)
        self._number = number
        self._chain = start_chain(X, replace(start, seed=seed, fixed_counts=nothing), Team())
        self._own_counts = self._take_word_counts()
        self._gains: NDArray[np.int64] | int = 0

    def _take_word_counts(self) -> csr_array:
        """Move the word table into a sparse matrix: a worker may hold many chunks."""
        chain = self._chain
        counts, topics, starts = chain.word_topic.entries()
        del chain.word_topic
        by_word = _matrix(counts, topics, starts, (len(starts) - 1, chain.n_topics))
        by_word.resize(len(starts), chain.n_topics)  # an empty row for the unused columns
        row_of_column = np.full(chain.corpus.n_columns, len(starts) - 1, np.int32)
        row_of_column[chain.corpus.columns] = np.arange(len(starts) - 1)
        return by_word[row_of_column]

    def advance(self, packed: Packed, priors: Priors, seeds: Sequence[int]) -> None:
        """Sweep against all chunks' word counts as they stood at the last exchange."""
        chain = self._chain
        if not chain.n_tokens:
            return
        everyone = packed.unpack()
        chain.word_topic = table_of(everyone[chain.corpus.columns], 0, chain.corpus.sparse)
        chain.totals = np.ones(everyone.shape[0], np.int64) @ everyone
        chain.advance(priors, [mix_seed(seed, self._number) for seed in seeds])
        # Counting the tokens again would be simpler, but costs a third of a sweep.
        self._own_counts = self._take_word_counts() + self._own_counts - self._restrict(everyone)

    def _restrict(self, counts: csr_array) -> csr_array:
        is_used = np.zeros(counts.shape[0], np.int32)
        is_used[self._chain.corpus.columns] = 1
        kept = counts.data * np.repeat(is_used, np.diff(counts.indptr))
        return csr_array((kept, counts.indices, counts.indptr), shape=counts.shape)

    def relabel(self, change: Relabelling) -> None:
        self._chain.relabel(change._replace(seed=mix_seed(change.seed, self._number)))
        self._own_counts = self._take_word_counts()

    def pool(self, alpha: float) -> None:
        self._gains = np.rint(self._chain.doc_pooling_gains(alpha) / GAIN_UNIT).astype(np.int64)

    def record(self) -> None:
        self._chain.doc_mean.add(self._chain.doc_topic)

    def report(self) -> Report:
        chain, gains, self._gains = self._chain, self._gains, 0
        return Report(
            self._own_counts,
            _as_matrix(histogram_of(chain.doc_topic), chain.n_topics),
            _as_matrix(chain.doc_lengths, 1),
            gains,
            ((self._number, len(chain.corpus.doc_lengths), chain.n_tokens),),
        )

    def doc_topic(self, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
        return to_proportions(self._chain.mean_doc_counts(final=False), alpha)

    def assignments(self) -> NDArray[np.uint16]:
        return self._chain.corpus.to_matrix_order(self._chain.topics)


def load(fit: str, number: int, block: Any, columns: NDArray, start: Start) -> None:
    _fits.setdefault(fit, {})[number] = Chunk(
        number, only_columns(counts_of(block), columns), start
    )


def apply(
    fit: str,
    numbers: list[int],
    n_threads: int,
    record: bool,
    action: Callable | None,
    *arguments: Any,
) -> Report | None:
    """Record, act on and report on those of the chunks `numbers` that are here."""
    chunks = [chunk for number, chunk in _fits.get(fit, {}).items() if number in numbers]
    sums: list[Report] = []
    lock = Lock()

    def work(chunk: Chunk) -> None:
        if record:
            chunk.record()
        if action is not None:
            action(chunk, *arguments)
        report = chunk.report()
        with lock:
            sums[:] = [reduce(operator.add, sums, report)]

    with Team(n_threads) as team:
        team.map(work, chunks)
    return replace(sums[0], word_counts=Packed(sums[0].word_counts)) if sums else None


def result(fit: str, number: int, method: Callable, *arguments: Any) -> NDArray:
    if number not in _fits.get(fit, {}):
        raise RuntimeError(
            "This part of doc_topic_ or assignments_ was lost with its worker after the fit. "
            "The topics are intact: use transform(X), or fit again."
        )
    return method(_fits[fit][number], *arguments)


def release(fit: str) -> None:
    _fits.pop(fit, None)
