"""A dataset under a fit's parameters: its words and priors, and chains over them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .._model import Bands, Priors, TopicModel
from .._sampling import State
from .dataset import Dataset
from .guidance import seed_word_counts, seed_words_among
from .initializers import ChainSpec, FoldInInit, Initializer
from .params import FitParams
from .phases import Phase
from .training import NO_HISTORY, History, Reporter, Trainer


@dataclass(frozen=True)
class Fit[ChainType: State]:
    model: TopicModel
    chain: ChainType
    history: History


class ChainPlan(NamedTuple):
    """How a chain starts, and what it goes through."""

    initializer: Initializer
    n_topics: int  # at the start
    priors: Priors
    phases: list[Phase]


def never_stop(_: object) -> bool:
    return False


def priors_for(
    params: FitParams, columns: NDArray[np.int32], n_columns: int, earlier: TopicModel | None
) -> Priors:
    """The priors asked for. Learned ones go on from those of an `earlier` model."""
    priors = Priors.given(params.alpha, params.beta, params.n_topics, n_columns, columns)
    return priors if earlier is None else priors.resumed(earlier.alpha, earlier.beta)


class Fitter[ChainType: State]:
    def __init__(self, dataset: Dataset[ChainType], params: FitParams) -> None:
        self.dataset, self.params = dataset, params
        self.columns = np.flatnonzero(dataset.column_counts).astype(np.int32)
        self.seed_words = seed_words_among(params.seed_words, self.columns)

    def priors(self, earlier: TopicModel | None = None) -> Priors:
        counts = self.dataset.column_counts
        priors = priors_for(self.params, self.columns, len(counts), earlier)
        used, n_tokens = counts[self.columns], float(counts.sum())
        return replace(
            priors, repeat_rate=float((used * (used - 1)).sum(dtype=float) / n_tokens**2)
        )

    def from_topics(
        self, model: TopicModel, phases: list[Phase], name: str = "topics"
    ) -> ChainPlan:
        """A plan that starts from a model over all of the dataset's columns."""
        priors = self.priors(model)
        narrow = replace(model.over(self.columns), alpha=priors.for_topics(model.n_topics).alpha)
        return ChainPlan(FoldInInit(narrow, name), model.n_topics, priors, phases)

    def trainer(self, plan: ChainPlan, report: Reporter, before: History = NO_HISTORY) -> Trainer:
        params, occurrences = self.params, self.dataset.column_counts[self.columns]
        fixed_counts = seed_word_counts(self.seed_words, occurrences, plan.n_topics)
        spec = ChainSpec(
            plan.initializer,
            fixed_counts,
            params.n_topics,
            params.n_shards,
            params.seed,
            plan.priors,
        )
        chain = self.dataset.start_chain(self.columns, spec)
        is_banded = plan.priors.learn_alpha and plan.priors.learn_beta
        bands = Bands.of(occurrences) if is_banded else None
        return Trainer(chain, plan.priors, params, report, before, bands=bands)

    def run(
        self, plan: ChainPlan, report: Reporter, before: History = NO_HISTORY
    ) -> Fit[ChainType]:
        trainer = self.trainer(plan, report, before)
        phases, start = plan.phases, plan.initializer.name
        del plan  # its initializer may hold a table as large as the model
        history = trainer.run(phases)._replace(start=start)
        return Fit(trainer.model(), cast(ChainType, trainer.chain), history)
