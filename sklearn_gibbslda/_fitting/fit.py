"""A whole fit: from documents and a request to a TopicModel."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from .._model.priors import Priors
from .._model.topic_model import TopicModel
from .clusters import Embedding
from .guidance import seed_word_counts, seed_words_among
from .request import Request
from .schedule import exploring, settling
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
    n_columns = len(source.column_counts)
    columns = np.flatnonzero(source.column_counts).astype(np.int32)
    seed_words = seed_words_among(request.seed_words, columns)
    priors = priors_for(request, columns, n_columns, earlier.model if earlier else None)
    phases = settling(request)
    n_topics = request.n_topics if earlier is None else earlier.model.n_topics
    origin: Origin
    if earlier is None and request.tol is None:
        origin = Uniform(seed_words)
    elif earlier is None:
        phases = exploring(request) + phases
        n_topics = phases[0].n_topics
        embedding = Embedding.of(source, columns, n_topics, request.seed)
        origin = embedding.clusters(n_topics, seed_words, request.seed)
    elif earlier.assignments is None:
        origin = FoldedIn(
            replace(earlier.model.over(columns), alpha=priors.for_topics(n_topics).alpha)
        )
    else:
        origin = Saved(earlier.assignments)
    fixed_counts = seed_word_counts(seed_words, source.column_counts[columns], n_topics)
    start = Start(origin, fixed_counts, request.n_topics, request.n_shards, request.seed)
    chain = source.start_chain(columns, start)
    trainer = Trainer(chain, priors, request, report, earlier.history if earlier else NO_HISTORY)
    history = trainer.run(phases)
    return Fit(trainer.model(), chain, history)
