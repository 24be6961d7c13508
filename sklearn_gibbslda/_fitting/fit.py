"""A whole fit: from documents and a request to a TopicModel."""

from dataclasses import dataclass, replace
from typing import Generic, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._kernels.rows import mix_seed
from .._model.priors import Priors
from .._model.topic_model import TopicModel
from .clusters import Embedding
from .guidance import seed_word_counts, seed_words_among
from .pooling import Pool
from .request import Request
from .schedule import POOLED_SWEEPS, Phase, exploring, finishing, settling
from .source import ChainType, Source
from .start import FoldedIn, Origin, Saved, Start, Uniform
from .training import NO_HISTORY, History, Reporter, Trainer


@dataclass(frozen=True)
class Earlier:
    """The fit that a warm start continues, with its chain if the corpus is the same."""

    model: TopicModel
    assignments: NDArray[np.uint16] | None = None
    history: History = NO_HISTORY


@dataclass(frozen=True)
class Fit(Generic[ChainType]):
    model: TopicModel
    chain: ChainType
    history: History


def priors_for(
    request: Request, columns: NDArray[np.int32], n_columns: int, earlier: TopicModel | None
) -> Priors:
    """The request's priors. Learned ones go on from those of an `earlier` model."""
    priors = Priors.given(request.alpha, request.beta, request.n_topics, n_columns, columns)
    return priors if earlier is None else priors.resumed(earlier.alpha, earlier.beta)


def fit_topics(
    source: Source[ChainType], request: Request, report: Reporter, earlier: Earlier | None = None
) -> Fit[ChainType]:
    """Fit afresh, from one chain or from a consensus of several, or go on from `earlier`."""
    job = Job(source, request, earlier.model if earlier else None)
    if earlier is not None:
        n_topics = earlier.model.n_topics
        origin = (
            job.folded_in(earlier.model)
            if earlier.assignments is None
            else Saved(earlier.assignments)
        )
        return job.run(origin, n_topics, settling(request), report, earlier.history)
    if request.n_init > 1:
        return _fit_consensus(job, report)
    if request.tol is None:
        return job.run(Uniform(job.seed_words), request.n_topics, settling(request), report)
    phases = exploring(request) + settling(request)
    n_topics = phases[0].n_topics
    embedding = Embedding.of(source, job.columns, n_topics, request.seed)
    return job.run(
        embedding.clusters(n_topics, job.seed_words, request.seed), n_topics, phases, report
    )


def _fit_consensus(job: "Job[ChainType]", report: Reporter) -> Fit[ChainType]:
    """Pool short chains, and finish one chain from the topics that they agree on."""
    request, source = job.request, job.source
    short = replace(request, max_iter=min(request.max_iter, POOLED_SWEEPS), tol=None)
    phases = exploring(short) + settling(short)
    n_topics = phases[0].n_topics
    embedding = Embedding.of(source, job.columns, n_topics, request.seed)

    def run_short(own_source: Source[ChainType], number: int) -> Trainer:
        seed = mix_seed(request.seed, ~number % 2**64)
        own = Job(own_source, replace(short, seed=seed), None)
        trainer = own.trainer(
            embedding.clusters(n_topics, job.seed_words, seed), n_topics, _never_stop
        )
        trainer.run([replace(phase, name=f"chain {number + 1}") for phase in phases])
        return trainer

    topics, betas, alpha_sums, stopped = [], [], [], False
    for trainer in source.side_by_side(run_short, request.n_init):
        topics.append(csr_array(trainer.chain.mean_word_counts(final=False).T, dtype=np.float32))
        betas.append(trainer.priors.beta_sum / trainer.priors.n_words)
        alpha_sums.append(trainer.priors.alpha.sum())
        stopped = report(trainer)
        del trainer  # or its tokens would stay while the next chain runs
        if stopped:
            break
    pool = Pool(topics, len(request.seed_words))
    del topics
    counts = pool.consensus()
    sizes = counts.sum(axis=0) + 1
    job.priors = job.priors.resumed(
        np.mean(alpha_sums) * sizes / sizes.sum(), float(np.mean(betas))
    )
    origin = job.folded_in(TopicModel.of_counts(counts, job.priors, request.seed))
    del counts
    ending = finishing(replace(request, max_iter=1) if stopped else request)
    fit = job.run(origin, request.n_topics, ending, _never_stop if stopped else report)
    history = fit.history._replace(
        support=pool.support(fit.model.counts), stopped=stopped or fit.history.stopped
    )
    return replace(fit, history=history)


def _never_stop(_: object) -> bool:
    return False


class Job(Generic[ChainType]):
    """A request on a source: its words and priors, and chains over them."""

    def __init__(
        self, source: Source[ChainType], request: Request, earlier: TopicModel | None
    ) -> None:
        self.source, self.request = source, request
        self.columns = np.flatnonzero(source.column_counts).astype(np.int32)
        self.seed_words = seed_words_among(request.seed_words, self.columns)
        self.priors = priors_for(request, self.columns, len(source.column_counts), earlier)

    def folded_in(self, model: TopicModel) -> Origin:
        alpha = self.priors.for_topics(model.n_topics).alpha
        return FoldedIn(replace(model.over(self.columns), alpha=alpha))

    def trainer(
        self, origin: Origin, n_topics: int, report: Reporter, before: History = NO_HISTORY
    ) -> Trainer:
        request, occurrences = self.request, self.source.column_counts[self.columns]
        fixed_counts = seed_word_counts(self.seed_words, occurrences, n_topics)
        start = Start(origin, fixed_counts, request.n_topics, request.n_shards, request.seed)
        return Trainer(
            self.source.start_chain(self.columns, start), self.priors, request, report, before
        )

    def run(
        self,
        origin: Origin,
        n_topics: int,
        phases: list[Phase],
        report: Reporter,
        before: History = NO_HISTORY,
    ) -> Fit[ChainType]:
        trainer = self.trainer(origin, n_topics, report, before)
        history = trainer.run(phases)
        return Fit(trainer.model(), cast(ChainType, trainer.chain), history)
