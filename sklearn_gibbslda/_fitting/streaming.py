"""One batch of a stream: how it is sampled against earlier counts, and what is kept of it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._kernels.rows import mix_seed
from .._model.priors import Priors
from .._sampling.chain import Chain
from .._utils.matrices import LARGEST_TOTAL, column_totals
from .start import Start

# Sweeps for the first batch, and for one that is small beside what came before.
_MOST_SWEEPS, _FEWEST_SWEEPS = 220, 30
# Earlier tokens were sampled under worse topics. In dividing a word among the topics, a
# token counts in proportion to this power of its place in the stream.
_RECENCY = 2
# Priors learned from half-formed topics would keep them blurred, so batches are sampled
# with a mean alpha no larger than this, and a beta no smaller.
_SHARP_ALPHA, _SMOOTH_BETA = 0.05, 0.07
# Earlier counts far short of this are no topics yet, and a larger batch starts afresh.
_TOKENS_TO_FORM_A_TOPIC = 100
# Learned priors move as if this many documents per topic spoke for their present values.
_PRIOR_INERTIA = 4


def _for_sampling(priors: Priors) -> Priors:
    alpha, beta = priors.alpha, priors.beta
    return Priors(
        alpha * min(1, _SHARP_ALPHA / alpha.mean()) if priors.learn_alpha else alpha,
        np.asarray(np.maximum(beta, _SMOOTH_BETA)) if priors.learn_beta else beta,
        priors.n_columns,
    )


class Batch:
    """X, to be added to the (columns, topics) counts `earlier`."""

    def __init__(self, X: csr_array, earlier: NDArray[np.float64], start: Start) -> None:
        self._earlier, self._priors = earlier, start.priors
        self._word_totals = earlier.sum(axis=1)
        n_earlier, n_tokens = self._word_totals.sum(), int(X.data.sum(dtype=np.int64))
        self._share = n_tokens / (n_tokens + n_earlier)
        self._kept = (1 - self._share) ** _RECENCY
        n_sweeps = max(_FEWEST_SWEEPS, round(_MOST_SWEEPS * math.sqrt(self._share)))
        plan = replace(start.plan, max_iter=min(start.plan.max_iter, n_sweeps))
        if n_earlier < min(n_tokens, _TOKENS_TO_FORM_A_TOPIC * plan.n_topics) / 2:
            self.start = replace(start, plan=replace(plan, fresh=True), components=None)
            self.background: csr_array | None = None
            return
        plan = replace(plan, tol=None, seed=mix_seed(plan.seed, round(n_earlier)))
        self.start = replace(start, plan=plan, priors=_for_sampling(start.priors))
        scale = self._kept * min(1, LARGEST_TOTAL / 2 / self._word_totals.max())
        counts = csr_array((earlier * scale + 0.5).astype(np.int32))
        self.background = counts + start.seed_counts(self._word_totals * scale + column_totals(X))

    def counts_after(self, chain: Chain) -> NDArray[np.float64]:
        """The counts with the batch. Each word's add up to its occurrences so far."""
        counts = chain.mean_word_counts(final=True)
        counts += self._kept * self._earlier
        weights = counts.sum(axis=1)
        occurrences = self._word_totals + chain.corpus.column_counts
        counts *= (occurrences / np.where(weights, weights, 1))[:, np.newaxis]
        return counts

    def priors_after(self, chain: Chain, sampled_with: Priors) -> Priors:
        before = self._priors
        state = chain.summary(by_column=before.beta.ndim > 0)
        learned = replace(before, alpha=sampled_with.alpha, beta=sampled_with.beta).updated(state)
        evidence = chain.n_docs / (chain.n_docs + _PRIOR_INERTIA * chain.n_topics)
        step = evidence * math.sqrt(self._share)
        return replace(
            before,
            alpha=before.alpha + step * (learned.alpha - before.alpha),
            beta=np.asarray(before.beta + step * (learned.beta - before.beta)),
        )
