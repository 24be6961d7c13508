"""One batch of a stream: topics form on it, or it is sampled against the counts so far."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..._model import SMALLEST_PRIOR, FoldIn, Priors, TopicModel, is_deep
from ..._sampling import Chain, Corpus
from ..._utils import Team, row_totals
from ..dataset import InMemoryDataset
from ..fit import fit_topics
from ..fitter import Fit, never_stop, priors_for
from ..guidance import start_near_seed_words
from ..params import FitParams
from ..training import Reporter
from .arrivals import Arrivals, waiting_topics
from .chain import BatchChain, sample_batch, sampling_priors, seed_of
from .counts import Batch

# The constants were chosen on shuffled batches of 500 of 20 Newsgroups and IMDb reviews.
_MOST_SWEEPS, _FEWEST_SWEEPS = 220, 12
# A later batch gets this share of the first one's sweeps, times the root of its share of tokens.
_LATER_EFFORT = 0.6
# Long documents show their topics in fewer sweeps, so a document gets at most this many draws.
_DRAWS_PER_DOCUMENT = 24_000
# Earlier counts far short of this are no topics yet, and a larger batch starts afresh.
_TOKENS_TO_FORM_A_TOPIC = 100


def fit_batch(
    X: csr_array, params: FitParams, model: TopicModel | None, team: Team, report: Reporter
) -> Fit[Chain] | TopicModel:
    """Add the documents X to `model`. If they have no tokens, there is no chain to return."""
    n_topics, n_columns = params.n_topics, X.shape[1]
    past = model
    if past is None or not X.nnz:
        columns = np.zeros(0, np.int32) if model is None else model.columns
        counts = np.zeros((0, n_topics)) if model is None else model.counts
        priors = priors_for(params, columns, n_columns, model)
        past = TopicModel.of_counts(counts, priors, params.seed)
    if not X.nnz:
        return past
    batch = Batch(X, past)
    forms_topics = batch.n_earlier < min(batch.n_tokens, _TOKENS_TO_FORM_A_TOPIC * n_topics) / 2
    params = replace(params, max_iter=min(params.max_iter, _count_sweeps(batch, forms_topics)))
    priors = priors_for(params, batch.all_columns, n_columns, past)
    is_waiting = waiting_topics(batch, params.seed_words)
    if not forms_topics:
        arrivals = Arrivals(batch, params.seed_words, is_waiting)
        batch.past = arrivals.past
        # The kernel is chosen for the priors in force, which may have a beta for each word.
        in_force = sampling_priors(priors, batch, is_waiting)
        given = Priors.given(in_force.alpha, in_force.word_beta, n_topics, len(batch.columns))
        corpus = Corpus(batch.X, n_topics, params.n_shards, team, given)
        topics = _first_topics(batch, corpus, arrivals, is_waiting, seed_of(batch, params))
        chain = BatchChain(batch, corpus, topics, in_force, params.seed_words)
        return sample_batch(chain, priors, params, report)

    # Topics form without those that wait, so reporters see only the sweeps that follow.
    report_forming = never_stop if is_waiting.any() else report
    formed = fit_topics(InMemoryDataset(X, team), _without(is_waiting, params), report_forming)
    kept, alpha = np.flatnonzero(~is_waiting), np.full(n_topics, SMALLEST_PRIOR)
    alpha[kept] = formed.model.alpha
    priors = priors.resumed(alpha, formed.model.beta)
    if is_waiting.any():
        topics = kept.astype(np.uint16)[formed.chain.topics]
        in_force = sampling_priors(priors, batch, is_waiting)
        chain = BatchChain(batch, formed.chain.corpus, topics, in_force, params.seed_words)
        fit = sample_batch(chain, priors, params, report)
        if formed.history.support is None:
            return fit
        support = np.bincount(kept, formed.history.support, n_topics).astype(np.float64)
        return replace(fit, history=fit.history._replace(support=support))
    if not batch.n_earlier:
        return formed
    counts = batch.added_to_past(formed.model.counts.copy())
    return replace(formed, model=TopicModel.of_counts(counts, priors, params.seed))


def _count_sweeps(batch: Batch, forms_topics: bool) -> int:
    most = _DRAWS_PER_DOCUMENT * batch.n_docs / batch.n_tokens
    effort = 1 if forms_topics else _LATER_EFFORT * math.sqrt(batch.share)
    return max(_FEWEST_SWEEPS, round(min(_MOST_SWEEPS, most) * effort))


def _without(is_waiting: NDArray[np.bool_], params: FitParams) -> FitParams:
    """The parameters for the topics that do not wait."""
    kept, alpha = np.flatnonzero(~is_waiting), params.alpha
    return replace(
        params,
        n_topics=len(kept),
        alpha=alpha[kept] if alpha is not None and alpha.ndim else alpha,
        seed_words=[words for t, words in enumerate(params.seed_words) if not is_waiting[t]],
    )


def _first_topics(
    batch: Batch, corpus: Corpus, arrivals: Arrivals, is_waiting: NDArray[np.bool_], seed: int
) -> NDArray[np.uint16]:
    """Each token in its word's main topic so far, or a random one, except for arrivals.

    A deep row would stay near such a start, so its tokens are drawn from their posterior.
    """
    generator, choices = np.random.default_rng(seed), np.flatnonzero(~is_waiting).astype(np.uint16)
    of_word = batch.main_topics(otherwise=generator.choice(choices, len(batch.columns)))
    X, lengths = batch.X, row_totals(batch.X)
    topics = of_word[X.indices].repeat(X.data)
    if (deep := is_deep(lengths, len(choices))).any():
        topics[deep.repeat(lengths)] = choices[_fold_in(batch, deep, choices, seed, corpus.team)]
    for topic, words in arrivals.words.items():
        topics[np.isin(X.indices, words).repeat(X.data)] = topic
    topics = corpus.to_sweep_order(topics)
    if any(arrivals.seeds):
        start_near_seed_words(topics, batch.X, corpus, arrivals.seeds, seed)
    return topics


def _fold_in(
    batch: Batch, rows: NDArray[np.bool_], topics: NDArray[np.uint16], seed: int, team: Team
) -> NDArray[np.uint16]:
    """A draw of these rows' assignments, as places among some of the earlier `topics`."""

    def probabilities(words: NDArray[np.integer]) -> NDArray[np.float64]:
        return batch.past.word_probabilities(batch.columns[words]).take(topics, axis=1)

    alpha = batch.past.alpha[topics]
    return FoldIn(batch.X[rows], probabilities, alpha, 1, seed, team.n_threads).assignments()
