"""One batch of a stream: how it is sampled against earlier counts, and what is kept of it."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from .._kernels.rows import mix_seed
from .._model.priors import Priors
from .._model.topic_model import TopicModel
from .._sampling.chain import Chain
from .._utils.matrices import LARGEST_TOTAL
from .._utils.threads import Team
from .fit import Fit, fit_topics, priors_for
from .guidance import seed_word_counts
from .request import Request
from .schedule import settling
from .source import InMemory
from .start import FoldedIn, Start
from .training import Reporter, Trainer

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
    return replace(
        priors,
        alpha=alpha * min(1, _SHARP_ALPHA / alpha.mean()) if priors.learn_alpha else alpha,
        beta=np.asarray(np.maximum(beta, _SMOOTH_BETA)) if priors.learn_beta else beta,
        learn_alpha=False,
        learn_beta=False,
    )


def fit_batch(
    X: csr_array, request: Request, model: TopicModel | None, team: Team, report: Reporter
) -> Fit[Chain] | TopicModel:
    """Add the documents X to `model`. If they have no tokens, there is no chain to return."""
    source, n_columns = InMemory(X, team), X.shape[1]
    columns = np.arange(n_columns, dtype=np.int32)
    priors = priors_for(request, columns, n_columns, model)
    earlier = model.counts_of(columns) if model else np.zeros((n_columns, request.n_topics))
    if not X.nnz:
        return TopicModel.of_counts(earlier, priors, request.seed)
    word_totals = earlier.sum(axis=1)
    n_earlier, n_tokens = word_totals.sum(), int(source.column_counts.sum())
    share = n_tokens / (n_tokens + n_earlier)
    kept = (1 - share) ** _RECENCY
    n_sweeps = max(_FEWEST_SWEEPS, round(_MOST_SWEEPS * math.sqrt(share)))
    batch = replace(request, max_iter=min(request.max_iter, n_sweeps))
    if model is None or n_earlier < min(n_tokens, _TOKENS_TO_FORM_A_TOPIC * request.n_topics) / 2:
        formed = fit_topics(source, batch, report)
        chain, history = formed.chain, formed.history
        counts = formed.model.counts_of(columns)
        sampled_with = priors.resumed(formed.model.alpha, formed.model.beta)
    else:
        batch = replace(batch, tol=None, seed=mix_seed(request.seed, round(n_earlier)))
        sampled_with = _for_sampling(priors)
        scale = kept * min(1, LARGEST_TOTAL / 2 / word_totals.max())
        fixed_counts = csr_array((earlier * scale + 0.5).astype(np.int32)) + seed_word_counts(
            request.seed_words, word_totals * scale + source.column_counts, request.n_topics
        )
        origin = FoldedIn(replace(model, alpha=sampled_with.alpha, seed=batch.seed))
        start = Start(origin, fixed_counts, request.n_topics, request.n_shards, batch.seed)
        chain = source.start_chain(columns, start)
        history = Trainer(chain, sampled_with, batch, report).run(settling(batch))
        counts = chain.mean_word_counts(final=True)

    # Each word's counts add up to its occurrences so far.
    counts += kept * earlier
    weights = counts.sum(axis=1)
    counts *= ((word_totals + source.column_counts) / np.where(weights, weights, 1))[:, np.newaxis]
    priors = _priors_after(priors, sampled_with, chain, share)
    return Fit(TopicModel.of_counts(counts, priors, request.seed), chain, history)


def _priors_after(before: Priors, sampled_with: Priors, chain: Chain, share: float) -> Priors:
    state = chain.summary(by_word=before.beta.ndim > 0)
    learned = replace(before, alpha=sampled_with.alpha, beta=sampled_with.beta).updated(state)
    evidence = chain.n_docs / (chain.n_docs + _PRIOR_INERTIA * chain.n_topics)
    step = evidence * math.sqrt(share)
    return replace(
        before,
        alpha=before.alpha + step * (learned.alpha - before.alpha),
        beta=np.asarray(before.beta + step * (learned.beta - before.beta)),
    )
