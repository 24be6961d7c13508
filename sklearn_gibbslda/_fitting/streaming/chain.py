"""The chain of one batch, sampled against the counts of the stream so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._kernels.rows import mix_seed
from ..._model import SMALLEST_PRIOR, Histogram, Priors, Summary, TopicModel
from ..._sampling import Chain, Corpus, SweepPriors
from ..._utils import row_slices
from ..fitter import Fit
from ..guidance import seed_word_counts, seed_words_among
from ..params import FitParams
from ..phases import Phase, Prior
from ..training import Reporter, Trainer
from .counts import Batch

# Earlier counts are too sure of themselves, and would hold each word in its first topic for good.
# So a word's beta is at least this many standard errors of its count in an average topic.
_DOUBT = 0.3
# Recording a state costs half a sweep, and a look at it for the trace two.
_MOST_DRAWS, _LOOK_INTERVAL = 10, 40


def sampling_priors(priors: Priors, batch: Batch, is_waiting: NDArray[np.bool_]) -> SweepPriors:
    alpha = priors.alpha
    if priors.learn_alpha:  # a topic that has waited has none yet
        alpha = np.where(alpha > SMALLEST_PRIOR, alpha, alpha.mean())
    alpha = np.where(is_waiting, SMALLEST_PRIOR, alpha)
    if not priors.learn_beta:
        beta = priors.beta[batch.columns] if priors.beta.ndim else priors.beta
        return SweepPriors(alpha, beta, priors.beta_sum)
    beta = np.maximum(_DOUBT * np.sqrt(batch.all_earlier * (batch.scale / len(alpha))), priors.beta)
    return SweepPriors(alpha, beta[batch.rows], float(beta.sum()))


def seed_of(batch: Batch, params: FitParams) -> int:
    return mix_seed(params.seed, round(batch.n_earlier))


def sample_batch(
    chain: BatchChain, priors: Priors, params: FitParams, report: Reporter
) -> Fit[Chain]:
    """Run `params.max_iter` sweeps, and average the later half."""
    trainer = _StreamTrainer(chain, priors, params, report)
    n_topics, end = params.n_topics, params.max_iter
    history = trainer.run(
        [
            Phase("burn-in", Prior.FINAL, n_topics, end // 2),
            Phase(
                "averaging", Prior.FINAL, n_topics, end, n_draws=min(_MOST_DRAWS, params.n_draws)
            ),
        ]
    )
    return Fit(trainer.model(), chain, history)


class BatchChain(Chain):
    """Its summaries give the likelihood of the batch alone, given the earlier counts."""

    def __init__(
        self,
        batch: Batch,
        corpus: Corpus,
        topics: NDArray[np.uint16],
        priors: SweepPriors,
        seed_words: list[list[int]],
    ) -> None:
        self.batch, self.priors = batch, priors
        fixed_counts, others = batch.fixed_counts()
        if seed_words:
            # Their weight is set by the whole stream, not only by this batch's words.
            occurrences = batch.scale * batch.all_earlier
            occurrences[batch.rows] += batch.occurrences
            places = seed_words_among(seed_words, batch.all_columns)
            fixed_counts += seed_word_counts(places, occurrences, len(others))[batch.rows]
        super().__init__(corpus, topics, fixed_counts)
        self.totals += others
        self._earlier_totals = others + np.ones(fixed_counts.shape[0], np.int64) @ fixed_counts

    def advance(
        self, priors: Priors | SweepPriors, streams: Sequence[int], relaxed: bool = False
    ) -> None:
        super().advance(self.priors, streams, relaxed)

    def summary(self, word_groups: NDArray[np.int32] | None = None) -> Summary:
        state = self.last_summary = super().summary(word_groups)
        words = Histogram.of_values(self.fixed_counts.data)
        if word_groups is not None:
            cells = self.fixed_counts.tocoo()
            words = Histogram(word_groups[cells.row], cells.data, np.ones_like(cells.data))
        return state._replace(
            word_topic=_less(state.word_topic, words),
            topic_totals=_less(state.topic_totals, Histogram.of_values(self._earlier_totals)),
        )


def _less(whole: Histogram, part: Histogram) -> Histogram:
    return Histogram.join(whole, part._replace(frequencies=-part.frequencies))


def _histogram(counts: NDArray[np.float64]) -> Histogram:
    return Histogram.of_values(np.rint(counts[counts > 0.5]).astype(np.int64))


class _StreamTrainer(Trainer):
    """Its model is the whole stream's, whose priors each batch moves a step."""

    chain: BatchChain

    def __init__(
        self, chain: BatchChain, priors: Priors, params: FitParams, report: Reporter
    ) -> None:
        self._stream_priors, self._seed = priors, params.seed
        # The same priors held fixed, for a chain whose words are only some of those they cover.
        fixed = Priors.given(
            priors.alpha, priors.beta, params.n_topics, priors.n_words, chain.batch.columns
        )
        params = replace(params, seed=seed_of(chain.batch, params))
        super().__init__(chain, fixed, params, report, interval=_LOOK_INTERVAL)

    def model(self, final: bool = True) -> TopicModel:
        chain, batch, priors = self.chain, self.chain.batch, self._stream_priors
        counts = batch.added_to_past(chain.mean_word_counts(final))
        if priors.learn_alpha:
            state, sampled_with = chain.last_summary, replace(priors, alpha=chain.priors.alpha)
            learned = sampled_with.with_learned_alpha(state.doc_topic, state.doc_lengths).alpha
            alpha = priors.alpha + batch.share * (learned - priors.alpha)
            is_waiting = chain.priors.alpha <= SMALLEST_PRIOR
            priors = replace(priors, alpha=np.where(is_waiting, SMALLEST_PRIOR, alpha))
        # This reads the whole model, which may be far larger than the batch.
        if priors.learn_beta and batch.passes_a_doubling:
            cells = (_histogram(counts[part]) for part in row_slices(*counts.shape))
            found = priors.with_learned_beta(Histogram.join(*cells), _histogram(counts.sum(0)))
            # Doubt has spread the counts, so they show only how large beta is at most.
            priors = found if found.beta < priors.beta else priors
        return TopicModel.of_counts(counts, priors, self._seed)
