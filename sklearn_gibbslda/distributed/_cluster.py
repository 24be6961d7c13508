"""A chain whose tokens live on Dask workers. The client keeps the word counts alone."""

import operator
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import dask
import dask.array as da
import distributed
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from .._estimator.validation import check_has_tokens
from .._fitting.start import FoldedIn, Start
from .._model.priors import Histogram, Priors, Summary
from .._model.topic_model import TopicModel
from .._sampling.chain import Mean, Relabelling, histogram_of, relabel_counts, table_of, without
from .._sampling.corpus import prefers_sparse
from .._utils.matrices import LARGEST_TOTAL
from .._utils.threads import Team
from . import _chunks
from ._chunks import Chunk, Report

# Stale counts do most harm while topics form, and to corpora that are not large.
_SWEEPS_PER_EXCHANGE, _SWEEPS_PER_EARLY_EXCHANGE, _FORMING_SWEEPS = 5, 3, 100
_LARGE_CORPUS = 4_000_000
_MOST_RECOVERIES = 10
_SECONDS_BETWEEN_ROLL_CALLS = 0.25
_SECONDS_TO_AWAIT_A_WORKER = 120
_KEEP_DYING = (
    "Workers keep dying, or a chunk of X cannot be read again. Check their logs; if they "
    "run out of memory, use more workers or fewer topics."
)


class ClusterChain:
    """Offers training the same `State` as `Chain`, exchanging counts every few sweeps."""

    shortest_stretch = _SWEEPS_PER_EXCHANGE

    def __init__(self, client: distributed.Client, X: da.Array, fresh: bool) -> None:
        self._client, self._fresh, self.team = client, fresh, Team()
        self._blocks = X.to_delayed().ravel()
        self._block_rows = np.nan_to_num(X.chunks[0], nan=1)
        self._name = f"gibbslda-{uuid.uuid4().hex}"
        self._worker_of: dict[int, str] = {}
        self._threads_of: dict[str, int] = {}
        self._must_record = False
        self._n_sweeps = 0
        self._counts: csr_array | None = None
        self._priors: Any = None
        totals = [dask.delayed(_chunks.totals_of)(block) for block in self._blocks]
        counts, n_docs = zip(*dask.compute(*totals), strict=True)
        self.column_counts, self.n_docs = np.sum(counts, axis=0), sum(n_docs)
        check_has_tokens(self.column_counts.sum(), "learn from")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.run(_chunks.release, self._name, on_error="ignore")

    def sample(self, columns: NDArray[np.int32], share: float, seed: int) -> csr_array:
        parts = [dask.delayed(_chunks.sample_of)(b, columns, share, seed) for b in self._blocks]
        return vstack(dask.compute(*parts), format="csr")

    def start_chain(self, columns: NDArray[np.int32], start: Start) -> Self:
        self._start, self._used, self._counts = start, columns, None
        self._columns = np.arange(len(columns), dtype=np.int32)
        self._word_mean = Mean(len(columns), self._columns)
        self._client.run(_chunks.release, self._name, on_error="ignore")
        self._worker_of = {}
        report = self._gather(None)
        self.n_tokens = sum(n_tokens for _, _, n_tokens in report.shapes)
        self._background = start.fixed_counts
        self._adopt(report)
        return self

    def _submit(self, worker: str, function: Callable, *arguments: Any) -> distributed.Future:
        return self._client.submit(function, self._name, *arguments, workers=[worker], pure=False)

    def _finished(
        self, tasks: list[tuple[str, distributed.Future]]
    ) -> Iterator[distributed.Future]:
        """The tasks that succeed. One that is tied to a dead worker would wait for ever."""
        while tasks:
            try:
                distributed.wait([task for _, task in tasks], timeout=_SECONDS_BETWEEN_ROLL_CALLS)
            except TimeoutError:
                self._threads_of = self._client.nthreads()
            except CancelledError:
                pass
            ended = [
                (worker, task) for worker, task in tasks if task.done() and task.status != "lost"
            ]
            tasks = [pair for pair in tasks if pair not in ended and pair[0] in self._threads_of]
            for _, task in ended:
                if task.status == "finished":
                    yield task
                elif task.status == "error" and not isinstance(
                    error := task.exception(), distributed.KilledWorker
                ):
                    raise error

    def _reports(self, action: Callable | None, *arguments: Any) -> Iterator[Report]:
        numbers_of: dict[str, list[int]] = {}
        for number, worker in self._worker_of.items():
            numbers_of.setdefault(worker, []).append(number)
        record, self._must_record = self._must_record, False
        tasks = []
        for worker in numbers_of.keys() & self._threads_of.keys():
            request = numbers_of[worker], self._threads_of[worker], record, action, *arguments
            tasks.append((worker, self._submit(worker, _chunks.apply, *request)))
        for task in self._finished(tasks):
            try:
                report = task.result(timeout=_SECONDS_BETWEEN_ROLL_CALLS)
            except (CancelledError, TimeoutError, OSError):
                continue
            if report is not None:
                yield replace(report, word_counts=report.word_counts.unpack())

    def _gather(self, action: Callable | None, *arguments: Any) -> Report:
        """Apply `action` to the chunks and sum their reports, restoring any that are lost."""
        for attempt in range(_MOST_RECOVERIES):
            reports = self._reports(None) if attempt else self._reports(action, *arguments)
            first = next(reports, None)
            total = first and reduce(operator.add, reports, first)
            present = {shape[0] for shape in total.shapes} if total else set()
            if total and len(present) == len(self._blocks):
                return total
            # A worker that only missed its input still has its chunks, so ask once more.
            if attempt or not self._worker_of:
                self._load_missing(present)
        raise RuntimeError(_KEEP_DYING)

    def _load_missing(self, present: set[int]) -> None:
        """Read chunks onto the least loaded workers. In mid-fit they are folded in."""
        self._client.wait_for_workers(1, timeout=_SECONDS_TO_AWAIT_A_WORKER)
        self._threads_of = self._client.nthreads()
        loads = dict.fromkeys(sorted(self._threads_of), 0.0)
        for number in present:
            if self._worker_of[number] in loads:
                loads[self._worker_of[number]] += self._block_rows[number]
        start = self._client.submit(_identity, self._current_start(), pure=False)
        tasks = []
        for number in sorted(set(range(len(self._blocks))) - present):
            worker = min(loads, key=lambda address: loads[address] / self._threads_of[address])
            loads[worker] += self._block_rows[number]
            self._worker_of[number] = worker
            block = self._client.compute(
                self._blocks[number], workers=[worker], allow_other_workers=True
            )
            tasks.append(
                (worker, self._submit(worker, _chunks.load, number, block, self._used, start))
            )
        list(self._finished(tasks))

    def _current_start(self) -> Start:
        start = replace(self._start, n_shards=self._start.n_shards or 1)
        if self._counts is None:
            return start
        alpha = self._priors.alpha.mean() if self._priors else 0.1
        model = TopicModel.from_topics(self._counts.toarray().T + 0.01, alpha, start.seed)
        return replace(start, origin=FoldedIn(model), fixed_counts=self._background)

    def _adopt(self, report: Report) -> None:
        self._report = report
        self._counts = counts = report.word_counts + self._background
        self.n_topics = counts.shape[1]
        self.totals = np.ones(counts.shape[0], np.int64) @ counts
        # A 32-bit count that has wrapped round loses 2**32 tokens from the totals.
        word_counts = counts @ np.ones(self.n_topics, np.int64)
        if word_counts.max() > 1.5 * LARGEST_TOTAL or self.totals.sum() < self.n_tokens:
            raise ValueError(
                f"A word occurs more than {LARGEST_TOTAL:,} times in X, which would overflow "
                "the counts. Drop the most frequent words, or fit on a sample."
            )
        self.word_topic = table_of(counts, 0, prefers_sparse(self.n_topics, word_counts))

    def advance(self, priors: Priors, seeds: Sequence[int], relaxed: bool = False) -> None:
        self._priors = priors
        forming = self._fresh and self._n_sweeps < _FORMING_SWEEPS
        step = (
            _SWEEPS_PER_EARLY_EXCHANGE
            if forming and self.n_tokens < _LARGE_CORPUS
            else _SWEEPS_PER_EXCHANGE
        )
        for first in range(0, len(seeds), step):
            self._sweep_and_exchange(priors, seeds[first : first + step])
        self._n_sweeps += len(seeds)

    def _sweep_and_exchange(self, priors: Priors, seeds: Sequence[int]) -> None:
        try:
            counts = self._client.scatter(_chunks.Packed(self._counts), hash=False, direct=True)
        except (OSError, TimeoutError):  # a worker died just now: skip these sweeps
            self._adopt(self._gather(None))
        else:
            self._adopt(self._gather(Chunk.advance, counts, priors, seeds))

    def summary(self, by_word: bool) -> Summary:
        return Summary(
            _chunks.as_histogram(self._report.doc_topic),
            _chunks.as_histogram(self._report.doc_lengths),
            histogram_of(self.word_topic, self._columns if by_word else None),
            Histogram.of_values(self.totals),
        )

    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]:
        report = self._gather(Chunk.pool, alpha)
        self._adopt(report)
        return np.broadcast_to(report.gains * _chunks.GAIN_UNIT, (self.n_topics, self.n_topics))

    def relabel(self, change: Relabelling) -> None:
        self._background = relabel_counts(self._background, change)
        self._counts = relabel_counts(self._counts, change)  # for chunks lost meanwhile
        self._adopt(self._gather(Chunk.relabel, change))

    def record(self) -> None:
        self._word_mean.add(self.word_topic)
        self._must_record = True  # travels with the next request

    def mean_word_counts(self, final: bool) -> NDArray[np.float64]:
        return without(self._word_mean.value(self.word_topic, final), self._background)

    def results(self, alpha: NDArray[np.float64]) -> tuple[da.Array, da.Array]:
        """Theta and the assignments, as arrays that stay on the workers."""
        for _ in range(_MOST_RECOVERIES):
            shapes = sorted(self._gather(None).shapes)
            thetas, topics = (
                [(worker, self._submit(worker, _chunks.result, number, *request))
                 for number, worker in sorted(self._worker_of.items())]
                for request in ((Chunk.doc_topic, alpha), (Chunk.assignments,))
            )  # fmt: skip
            done = list(self._finished(thetas + topics))
            if len(done) == 2 * len(shapes):
                break
        else:
            raise RuntimeError(_KEEP_DYING)
        # Should a worker die later, its parts then fail with a message instead of waiting.
        anywhere: dict = {task.key: set() for task in done}
        self._client.sync(self._client.scheduler.set_restrictions, worker=anywhere)
        return (
            _join(thetas, [(n_rows, self.n_topics) for _, n_rows, _ in shapes], np.float64),
            _join(topics, [(n_tokens,) for _, _, n_tokens in shapes], np.uint16),
        )


def _identity(value: Any) -> Any:
    return value


def _join(
    tasks: list[tuple[str, distributed.Future]], shapes: Sequence[tuple], dtype: type
) -> da.Array:
    return da.concatenate(
        [
            da.from_delayed(task, shape, dtype)
            for (_, task), shape in zip(tasks, shapes, strict=True)
        ]
    )
