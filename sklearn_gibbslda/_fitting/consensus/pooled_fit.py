"""A fit from the topics that several short chains agree on."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from ..._kernels.rows import mix_seed
from ..._model import TopicModel
from ..._sampling import State
from ..._utils import check_memory
from ..dataset import Dataset
from ..fitter import Fit, Fitter, never_stop
from ..init.exploration import explore
from ..params import FitParams
from ..phases import FULL_BUDGET, Prior, matching, settling
from ..training import Reporter, Trainer
from .pooling import Pool, pool_memory

# A chain that is to be pooled need only form its topics. It stops at this multiple of `tol`, or
# without one at the budget of a full warm-up, and averages this many states.
_LOOSER, _N_DRAWS = 4, 6


def _run_short(params: FitParams, dataset: Dataset, number: int) -> Trainer:
    budget, seed = min(params.max_iter, FULL_BUDGET), mix_seed(params.seed, ~number % 2**64)
    if params.tol is None:
        params = replace(params, seed=seed, n_draws=_N_DRAWS, max_iter=budget)
    else:
        params = replace(params, seed=seed, n_draws=_N_DRAWS, tol=_LOOSER * params.tol)
    fitter = Fitter(dataset, params)
    plan = explore(fitter, budget, [replace(phase, prior=Prior.EVEN) for phase in settling(params)])
    trainer = fitter.trainer(plan, never_stop)
    trainer.run([replace(phase, name=f"chain {number + 1}") for phase in plan.phases])
    return trainer


def _check_memory(params: FitParams, dataset: Dataset) -> None:
    n_topics, n_chains = params.n_topics, params.n_init
    check_memory(
        dataset.memory_side_by_side(n_topics, n_chains)
        + pool_memory(dataset.column_counts, n_topics, n_chains),
        f"Pooling n_init={n_chains} chains of {n_topics:,} topics, up to n_jobs of them at once,",
    )


def fit_consensus[ChainType: State](fitter: Fitter[ChainType], report: Reporter) -> Fit[ChainType]:
    params = fitter.params
    _check_memory(params, fitter.dataset)
    topics, betas, alpha_sums, stopped = [], [], [], False
    for trainer in fitter.dataset.side_by_side(partial(_run_short, params), params.n_init):
        betas.append(trainer.priors.beta.mean())
        alpha_sums.append(trainer.priors.alpha.sum())
        stopped = report(trainer)
        topics.append(csr_array(trainer.chain.mean_word_counts(final=True).T, dtype=np.float32))
        del trainer  # or its tokens would stay while the next chain runs
        if stopped:
            break
    pool = Pool(topics, len(params.seed_words))

    def agreed() -> TopicModel:
        counts = pool.consensus()
        sizes = counts.sum(axis=0) + 1
        priors = fitter.priors().resumed(np.mean(alpha_sums) * sizes / sizes.sum(), np.mean(betas))
        return TopicModel.of_counts(counts, priors, params.seed)

    phases = matching(params.n_topics) + settling(
        replace(params, max_iter=1) if stopped else params
    )
    fit = fitter.run(fitter.from_topics(agreed(), phases), never_stop if stopped else report)
    stopped |= fit.history.stopped
    history = fit.history._replace(
        support=pool.support(fit.model.counts), stopped=stopped, n_chains=len(betas),
        start="consensus",
    )  # fmt: skip
    return replace(fit, history=history)
