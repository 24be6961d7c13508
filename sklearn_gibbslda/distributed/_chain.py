"""A chain whose tokens live on Dask's workers. The client sees only their summed counts."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import TaskRef
from distributed import Future
from numpy.typing import NDArray

from .._fitting import ChainSpec, FoldInInit
from .._model import Histogram, Priors, Summary, TopicModel
from .._sampling import (
    Mean,
    Relabelling,
    SweepPriors,
    histogram_of,
    prefers_sparse,
    relabel_counts,
    table_of,
    without,
)
from . import _chunks
from ._cluster import UNREADABLE, DaskCluster, despite_losses, release
from ._graph import Graph, new_name
from ._sums import matrix_to_histogram

# Training looks at the state every five sweeps, which takes an exchange anyway.
_SWEEPS_PER_LOOK, _SWEEPS_PER_HALF = 5, 3
# Stale counts cost no perplexity on film reviews at 180,000 tokens a topic. At
# 25,000 on newsgroups they cost 0.5 to 1%, and a second exchange between looks won that back.
_LARGE_TOPIC = 100_000
# Chunks keep coming to agree on rare words long after perplexity has settled, and the more so
# the rarer their exchanges. With `tol` larger by this much for each sweep between exchanges,
# film reviews ended within a few percent of one machine's perplexity.
_RISE_PER_STALE_SWEEP = 4.0


def sweeps_per_exchange(n_tokens: int, n_topics: int) -> int:
    """The most sweeps that a chunk runs without news of the others."""
    return _SWEEPS_PER_LOOK if n_tokens >= _LARGE_TOPIC * n_topics else _SWEEPS_PER_HALF


class DaskChain:
    """A `State`. Each step is a graph that leads from one generation to the next.

    The first generation comes from a scattered value. Dask cannot compute that again, so it
    forgets each generation that we let go of: the graph does not grow, and a lost worker does
    not set off a replay of the whole fit. We hold on to the last but one, from which Dask
    repeats a task whose worker was retired just as it finished.
    """

    shortest_stretch = _SWEEPS_PER_LOOK

    def __init__(
        self,
        cluster: DaskCluster,
        counts: list[Future],
        census: _chunks.Census,
        columns: NDArray[np.int32],
        spec: ChainSpec,
    ) -> None:
        self._cluster, self._counts, self._census = cluster, counts, census
        self._columns, self._spec, self._fixed_counts = columns, spec, spec.fixed_counts
        self._words = np.arange(len(columns), dtype=np.int32)
        self._word_mean = Mean(len(columns), self._words)
        self._doc_lengths = matrix_to_histogram(census.doc_lengths)
        self.n_tokens, self.n_docs = int(census.column_counts.sum()), int(census.doc_lengths.sum())
        self._sparse = prefers_sparse(spec.n_topics_wanted, census.column_counts)
        is_shared = sum(size.n_tokens > 0 for size in census.sizes.values()) > 1
        self._stretch = sweeps_per_exchange(self.n_tokens, spec.n_topics_wanted)
        self.tol_scale = _RISE_PER_STALE_SWEEP * self._stretch if is_shared else 1.0
        self.n_shards = spec.n_shards or 1
        self._priors: Priors | SweepPriors | None = None
        self._must_record = False
        self._tokens: list[Future] = []
        # The current generation: each chunk's state, then their sums with the fixed counts.
        self._current: list[Future] = []
        self._previous: list[Future] = []
        despite_losses(lambda _: self._load(spec, {}))

    def _load(self, spec: ChainSpec, kept: dict[int, tuple[Future, Future]]) -> None:
        """Start all chunks but the `kept` ones, whose tokens and states are given."""
        plan = self._cluster.scatter(new_name("start"), (self._columns, spec))
        graph = self._cluster.new_graph()
        chunks: list[tuple[TaskRef, TaskRef]] = []
        for i, counts in enumerate(self._counts):
            if i in kept:
                chunks.append(kept[i])
                continue
            if counts.cancelled():
                raise RuntimeError(UNREADABLE)
            both = graph.add(i, _chunks.start, counts, i, plan)
            chunks.append((graph.add(i, getitem, both, 0), graph.add(i, getitem, both, 1)))
        tokens, states = map(list, zip(*chunks, strict=True))
        self._tokens = self._commit(graph, states, self._fixed_counts, tokens)
        self._previous.append(plan)

    def _sum(self, graph: Graph, states: Sequence[TaskRef], fixed_counts: Any) -> TaskRef:
        total = graph.sum(states)
        if not fixed_counts.nnz:
            return total
        return graph.add(0, _chunks.with_fixed_counts, total, fixed_counts.tocoo())

    def _commit(
        self,
        graph: Graph,
        states: Sequence[TaskRef],
        fixed_counts: Any,
        more: Sequence[TaskRef] = (),
    ) -> list[Future]:
        """Run a step and go on from its `states`. Returns the futures of `more`."""
        total = self._sum(graph, states, fixed_counts)
        futures = self._cluster.run(graph, [*states, total, *more])
        generation, others = futures[: len(states) + 1], futures[len(states) + 1 :]
        (self._sums,) = self._cluster.fetch(generation[-1:])
        release(set(self._previous) - {*self._current, *generation})
        self._previous, self._current = list(self._current), generation
        self._fixed_counts = fixed_counts
        self.totals, self.n_topics = self._sums.totals, len(self._sums.totals)
        self.word_topic = table_of(self._sums.word_counts, 0, self._sparse)
        return others

    def _restore(self) -> None:
        """Read the lost chunks again, and fold them in against the last summed counts."""
        chunks = list(zip(self._tokens, self._current[:-1], strict=True))
        held = self._cluster.held([future for chunk in chunks for future in chunk])
        kept = {i: chunk for i, chunk in enumerate(chunks) if held.issuperset(chunk)}
        spec = self._spec
        if len(kept) < len(chunks):
            warnings.warn(
                f"{len(chunks) - len(kept)} of the {len(chunks)} chunks were lost with a worker. "
                "They are read again and folded in against the current topics. The fit goes on, "
                "but will differ from another with the same random_state.",
                stacklevel=2,
            )
            spec = replace(
                spec, initializer=FoldInInit(self._model()), fixed_counts=self._fixed_counts
            )
        self._load(spec, kept)

    def _model(self) -> TopicModel:
        """The current topics, with the chain's words as columns."""
        priors = Priors.given(None, None, self.n_topics, len(self._words))
        if self._priors is not None:
            alpha, beta = self._priors.alpha, self._priors.word_beta
            priors = priors.resumed(np.resize(alpha.mean(), self.n_topics), beta)
        return TopicModel.of_counts(
            self._sums.word_counts.toarray().astype(np.float64), priors, self._spec.seed
        )

    def _step[Result](self, step: Callable[[Graph], Result]) -> Result:
        """Do all of a step, from its beginning again if state is lost on the way."""

        def attempt(follows_loss: bool) -> Result:
            if follows_loss:
                self._restore()
            return step(self._cluster.new_graph())

        return despite_losses(attempt)

    def _each(
        self,
        graph: Graph,
        function: Callable[..., Any],
        *arguments: Any,
        states: Sequence[TaskRef] = (),
        name: str | None = None,
    ) -> list[TaskRef]:
        """A task for each chunk, which takes its tokens and its current state or that given."""
        chunks = zip(self._tokens, states or self._current[:-1], strict=True)
        return [
            graph.add(i, function, *chunk, *arguments, name=name) for i, chunk in enumerate(chunks)
        ]

    def advance(
        self, priors: Priors | SweepPriors, streams: Sequence[int], relaxed: bool = False
    ) -> None:
        self._priors, length = priors, self._stretch

        def step(graph: Graph) -> None:
            shared: Any = SweepPriors(priors.alpha, priors.word_beta, priors.beta_sum)
            if priors.word_beta.ndim:  # too large to go with every task
                shared = graph.add(0, SweepPriors, *shared)
            states: Sequence[TaskRef] = ()
            everyone: TaskRef = self._current[-1]
            for first in range(0, len(streams), length):
                if first:
                    everyone = self._sum(graph, states, self._fixed_counts)
                record, some = self._must_record and not first, streams[first : first + length]
                states = self._each(
                    graph, _chunks.sweep, record, everyone, shared, some, relaxed, states=states
                )
            self._commit(graph, states, self._fixed_counts)

        self._step(step)
        self._must_record = False

    def relabel(self, change: Relabelling) -> None:
        def step(graph: Graph) -> None:
            states = self._each(graph, _chunks.relabel, self._must_record, change)
            self._commit(graph, states, relabel_counts(self._fixed_counts, change))

        self._step(step)
        self._must_record = False

    def doc_pooling_gains(self, alpha: float) -> NDArray[np.float64]:
        def step(graph: Graph) -> NDArray[np.int64]:
            total = graph.sum(self._each(graph, _chunks.pooling_gains, alpha))
            return self._cluster.fetch(self._cluster.run(graph, [total]))[0]

        return self._step(step).astype(np.float64) * _chunks.GAIN_UNIT

    def summary(self, word_groups: NDArray[np.int32] | None = None) -> Summary:
        return Summary(
            matrix_to_histogram(self._sums.doc_histogram),
            self._doc_lengths,
            histogram_of(
                self.word_topic, None if word_groups is None else word_groups[self._words]
            ),
            Histogram.of_values(self.totals),
        )

    def record(self) -> None:
        self._word_mean.add(self.word_topic)
        self._must_record = True  # the documents' part travels with the next step

    def mean_word_counts(self, final: bool) -> NDArray[np.float64]:
        return without(self._word_mean.value(self.word_topic, final), self._fixed_counts)

    def results(self, alpha: NDArray[np.float64]) -> tuple[da.Array, da.Array]:
        """Theta and the assignments, as arrays that stay on the workers after the fit."""

        def step(graph: Graph) -> list[Future]:
            thetas = self._each(graph, _chunks.doc_topic, self._must_record, alpha, name="theta")
            topics = self._each(graph, _chunks.assignments, name="assignments")
            return self._cluster.run(graph, thetas + topics)

        parts = self._cluster.hand_over(self._step(step))
        sizes = [size for _, size in sorted(self._census.sizes.items())]
        return (
            _join(parts[: len(sizes)], [(s.n_rows, self.n_topics) for s in sizes], np.float64),
            _join(parts[len(sizes) :], [(s.n_tokens,) for s in sizes], np.uint16),
        )


def _join(parts: list[Future], shapes: list[tuple[int, ...]], dtype: type) -> da.Array:
    return da.concatenate(
        [da.from_delayed(part, shape, dtype) for part, shape in zip(parts, shapes, strict=True)]
    )
