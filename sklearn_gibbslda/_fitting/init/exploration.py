"""A chain's start, and the phases in which its topics form."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from ..._model import TopicModel
from ..dataset import InMemoryDataset
from ..fitter import ChainPlan, Fitter, never_stop
from ..initializers import UniformInit
from ..phases import Phase, exploring, matching, settling
from ..repair import count_spares
from .em import em_topics
from .kmeans import KMeansInit, sample_share

# A sweep moves a count by about its root. So with more tokens a row and topic than this, the
# sweeps in which topics form would not carry a row across its topics, and EM takes their place.
_DEEP_ROW = 30
# EM stays near its clusters, so they get the sample and the dimensions of this many times as many.
_DETAIL_FOR_EM = 4
# Where several sets of topics fit alike the priors decide, but they cannot move cells of more
# tokens than the first number. Topics are then found on counts thinned to the second.
_LARGE_CELL, _THINNED_CELL = 16, 5


def _has_deep_rows(fitter: Fitter) -> bool:
    n_topics, dataset = fitter.params.n_topics, fitter.dataset
    return n_topics > 1 and int(dataset.column_counts.sum()) > _DEEP_ROW * dataset.n_docs * n_topics


def _sample_for(fitter: Fitter, n_centres: int) -> csr_array:
    """Rows that have tokens, and enough of them to find that many centres."""
    dataset = fitter.dataset
    share = sample_share(n_centres, dataset.n_docs, int(dataset.column_counts.sum()))
    sample = dataset.sample(fitter.columns, share, fitter.params.seed)
    is_filled = np.diff(sample.indptr) > 0
    return sample if is_filled.all() else sample[np.flatnonzero(is_filled)]


def resized_by_em(fitter: Fitter, model: TopicModel) -> TopicModel | None:
    """An earlier model with the number of topics wanted, unless sweeps can make that change.

    Merging or splitting moves every row's shares, and on deep rows further than a chain follows.
    """
    params, n_new = fitter.params, fitter.params.n_topics - model.n_topics
    if params.tol is None or not n_new or not _has_deep_rows(fitter):
        return None
    detail = max(params.n_topics, model.n_topics) * _DETAIL_FOR_EM
    sample = _sample_for(fitter, detail)
    n_slots = params.n_topics + count_spares(params.n_topics)
    if sample.shape[0] <= n_slots:
        return None
    narrow = model.over(fitter.columns)
    shares = narrow.fold_in(sample, 1, fitter.dataset.team.n_threads).theta()
    if n_new > 0:
        # The rows' clusters that no earlier topic accounts for compete to be the new topics.
        fresh = KMeansInit.of_sample(fitter, sample, n_slots, detail).shares(sample, n_slots)
        taken = linear_sum_assignment(shares.T @ fresh, maximize=True)[1]
        fresh = np.delete(fresh, taken, axis=1)
        shares = np.hstack([shares * (1 - fresh.sum(axis=1, keepdims=True)), fresh])
    return em_topics(fitter, sample, shares)


def explore(fitter: Fitter, budget: int, ending: list[Phase]) -> ChainPlan:
    """A plan that seeks good topics as fits of `budget` sweeps do, and then takes `ending`."""
    params, seed_words = fitter.params, fitter.seed_words
    n_topics, priors = params.n_topics, fitter.priors()
    if params.tol is None:
        return ChainPlan(UniformInit(seed_words), n_topics, priors, ending)
    n_slots = n_topics + count_spares(n_topics)
    is_deep = _has_deep_rows(fitter)
    detail = n_topics * _DETAIL_FOR_EM if is_deep else n_slots
    sample = _sample_for(fitter, detail)

    if is_deep and sample.nnz and sample.data.mean() > _LARGE_CELL:
        return _from_thinned(fitter, sample, budget, matching(n_topics) + ending)
    # With a slot for each row, EM would only make the rows its topics.
    if is_deep and sample.shape[0] > n_slots:
        k_means = KMeansInit.of_sample(fitter, sample, n_slots, detail)
        topics = em_topics(fitter, sample, k_means.shares(sample, n_slots))
        return fitter.from_topics(topics, matching(n_topics) + ending, "EM")

    phases = exploring(n_topics, n_slots, budget)
    n_slots = phases[0].n_topics
    if not sample.nnz or n_slots == len(seed_words):
        return ChainPlan(UniformInit(seed_words), n_slots, priors, phases + ending)
    k_means = KMeansInit.of_sample(fitter, sample, n_slots, n_slots)
    return ChainPlan(k_means, n_slots, priors, phases + ending)


def _from_thinned(fitter: Fitter, sample: csr_array, budget: int, phases: list[Phase]) -> ChainPlan:
    generator = np.random.default_rng(fitter.params.seed)
    # Rounding at random keeps each count's expectation.
    scaled = sample.data * (_THINNED_CELL / sample.data.mean())
    counts = (scaled + generator.random(len(scaled))).astype(np.int32)
    shape = sample.shape[0], len(fitter.dataset.column_counts)
    thinned = csr_array((counts, fitter.columns[sample.indices], sample.indptr.copy()), shape)
    thinned.eliminate_zeros()
    params = replace(fitter.params, max_iter=budget)
    small = Fitter(InMemoryDataset(thinned, fitter.dataset.team), params)
    fit = small.run(explore(small, budget, settling(params)), never_stop)
    return fitter.from_topics(fit.model, phases, "thinned")
