"""A chain's first state: random, inferred from fitted topics, or where a fit left off."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._model.fold_in import FoldIn
from .._model.priors import Priors
from .._sampling.chain import Chain
from .._sampling.corpus import Corpus
from .._utils.slices import row_slices
from .._utils.threads import Team
from .guidance import seed_counts, start_near_seeds
from .training import Plan

_FOLD_IN_SWEEPS = 2


@dataclass(frozen=True)
class Start:
    plan: Plan
    priors: Priors
    seeds: list[list[int]]
    n_shards: int | None
    # Topics to start from, if not at random.
    components: NDArray[np.float64] | None

    @property
    def n_topics(self) -> int:
        """With the spares."""
        if self.components is not None:
            return len(self.components)
        return self.plan.n_topics + self.plan.n_spares

    def seed_counts(self, occurrences: NDArray) -> csr_array:
        return seed_counts(self.seeds, occurrences, self.n_topics)


def _random_topics(n_tokens: int, n_topics: int, seed: int) -> NDArray[np.uint16]:
    generator = np.random.default_rng(seed)
    topics = np.empty(n_tokens, np.uint16)
    for part in row_slices(n_tokens, 1):
        topics[part] = generator.integers(n_topics, size=len(topics[part]), dtype=np.uint16)
    return topics


def start_chain(
    X: csr_array,
    start: Start,
    team: Team,
    background: csr_array | None = None,
    assignments: NDArray[np.uint16] | None = None,
) -> Chain:
    """A chain over X. Its `background` is by default the seed words' counts."""
    corpus = Corpus(X, start.plan.n_topics, start.n_shards, team)
    seed = start.plan.seed
    if assignments is None and start.components is not None:
        assignments = FoldIn(
            X, start.components, start.priors.alpha, _FOLD_IN_SWEEPS, seed, team.n_threads
        ).assignments()
    if assignments is None:
        topics = _random_topics(corpus.n_tokens, start.n_topics, seed)
        if start.seeds and corpus.n_tokens:
            start_near_seeds(topics, X, corpus, start.seeds, seed)
    elif assignments.shape != (corpus.n_tokens,) or not (
        assignments.min(initial=0) >= 0 and assignments.max(initial=0) < start.n_topics
    ):
        raise ValueError(
            "assignments_ no longer holds one valid topic per token. Delete it, or fit with "
            "warm_start=False."
        )
    else:
        topics = corpus.to_sweep_order(assignments.astype(np.uint16, copy=False))
    if background is None:
        background = start.seed_counts(corpus.column_counts)
    return Chain(corpus, topics, background)
