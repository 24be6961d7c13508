"""Parameters, saving and fitted state: what the local and the Dask estimator share."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from .._fitting.guidance import check_seed_topics
from .._fitting.start import Start
from .._fitting.training import Plan, Trainer
from .._model.fold_in import FoldIn
from .._model.priors import Priors
from .._sampling.chain import State
from .._utils.memory import check_memory
from .._utils.slices import row_slices
from .._utils.threads import count_threads
from .progress import WRAPPER_FRAMES, CallbackSupportMixin, Progress
from .validation import MOST_SHARDS, MOST_TOPICS, check_input, check_prior

FORMAT_VERSION = 1


class BaseGibbsLDA(
    CallbackSupportMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """What the estimators for one machine and for a cluster have in common."""

    components_: NDArray[np.float64]
    topic_word_counts_: NDArray[np.float64]
    alpha_: NDArray[np.float64]
    beta_: Any
    doc_topic_: Any
    assignments_: Any
    log_likelihoods_: NDArray[np.float64]
    n_iter_: int
    n_burn_in_: int
    converged_: bool
    n_features_in_: int
    _seed: int
    _corpus_digest: str | None

    def __init__(
        self,
        n_components: int = 10,
        *,
        alpha: ArrayLike | str = "auto",
        beta: ArrayLike | str = "auto",
        max_iter: int = 1000,
        tol: float | None = 5e-4,
        n_draws: int = 40,
        transform_iter: int = 20,
        n_shards: int | str = "auto",
        seed_topics: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.max_iter = max_iter
        self.tol = tol
        self.n_draws = n_draws
        self.transform_iter = transform_iter
        self.n_shards = n_shards
        self.seed_topics = seed_topics
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        # Makes scikit-learn's checks pass whole numbers, as for CategoricalNB.
        tags.input_tags.categorical = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This model was saved in format {version}, and this release of sklearn_gibbslda "
                f"reads formats up to {FORMAT_VERSION}. Upgrade sklearn_gibbslda to open it."
            )
        super().__setstate__(state)

    @property
    def _n_features_out(self) -> int:
        return self.components_.shape[0]

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo a failed or interrupted call. Fitted arrays are replaced, never changed."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            # scikit-learn needs these to shut the callbacks down, and then removes them.
            callbacks = {name: value for name, value in vars(self).items() if "callback" in name}
            self.__dict__ = before | callbacks
            raise

    def _check_parameters(self) -> None:
        check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=MOST_TOPICS)
        for name in ("max_iter", "n_draws"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.tol is not None and math.isnan(check_scalar(self.tol, "tol", Real, min_val=0)):
            raise ValueError("tol is NaN. Pass a number from 0 up, or None for plain sweeps.")
        if not isinstance(self.n_shards, str):
            check_scalar(self.n_shards, "n_shards", Integral, min_val=1, max_val=MOST_SHARDS)
        elif self.n_shards != "auto":
            raise ValueError(f"n_shards must be 'auto' or an integer; got {self.n_shards!r}.")
        check_scalar(self.warm_start, "warm_start", (bool, np.bool_))
        check_scalar(self.verbose, "verbose", (Integral, np.bool_), min_val=0)
        self._check_inference_parameters()

    def _check_inference_parameters(self) -> None:
        check_scalar(self.transform_iter, "transform_iter", Integral, min_val=1, max_val=10**7)
        if self.n_jobs is not None:
            check_scalar(self.n_jobs, "n_jobs", Integral)

    def _check_continuation(self, X: Any, continues: bool) -> None:
        """Record X's columns, or check that they and k are those of the model continued."""
        if not continues:
            validate_data(self, X, skip_check_array=True)
            return
        if self.n_components != len(self.components_):
            raise ValueError(
                f"Cannot continue a model of {len(self.components_)} topics with n_components="
                f"{self.n_components}. Restore n_components, or fit with warm_start=False."
            )
        self._check_columns(X)

    def _check_columns(self, X: Any) -> None:
        try:
            validate_data(self, X, reset=False, skip_check_array=True)
        except ValueError as error:
            raise ValueError(
                f"{error} Encode documents with the vectorizer that was fitted for this model."
            ) from None

    def _start(self, continues: bool) -> Start:
        """The priors, plan and topics that the parameters and any fitted state call for."""
        n_topics, n_columns = int(self.n_components), self.n_features_in_
        alpha = check_prior(self.alpha, "alpha", n_topics, "topic")
        beta = check_prior(self.beta, "beta", n_columns, "column of X")
        priors = Priors.given(alpha, beta, n_topics, n_columns)
        names = getattr(self, "feature_names_in_", None)
        seeds = check_seed_topics(self.seed_topics, n_topics, n_columns, names)
        if continues:
            priors, seed = priors.resumed(self.alpha_, self.beta_), self._seed
        else:
            seed = int(check_random_state(self.random_state).randint(2**63 - 1, dtype=np.int64))
        plan = Plan(
            n_topics, int(self.max_iter), self.tol, int(self.n_draws), seed, len(seeds),
            fresh=not continues,
        )  # fmt: skip
        n_shards = None if isinstance(self.n_shards, str) else int(self.n_shards)
        return Start(plan, priors, seeds, n_shards, self.components_ if continues else None)

    def _run(self, chain: State, start: Start, X: Any, y: Any) -> Trainer:
        """Run the chain, and set the attributes that describe the run."""
        progress = Progress(self, X, y, _provisional_attributes)
        trainer = Trainer(chain, start.priors, start.plan, progress.report)
        progress.begin(trainer)
        trainer.run()
        progress.end(trainer)
        before = start.plan.sweeps_before
        earlier = self.log_likelihoods_ if before else np.empty((0, 2))
        self.log_likelihoods_ = np.vstack([earlier, *trainer.trace])
        self.n_iter_, self.n_burn_in_ = before + trainer.n_sweeps, before + trainer.n_burn_in
        self.converged_ = trainer.converged
        return trainer

    def _train(self, chain: State, start: Start, X: Any, y: Any) -> None:
        """Set all the attributes that are not per document or per token."""
        trainer = self._run(chain, start, X, y)
        self._seed, self._corpus_digest = start.plan.seed, None
        self._set_topics(chain.mean_word_counts(final=True), trainer.priors)
        if self.tol is not None and not (trainer.converged or trainer.stopped):
            warnings.warn(
                f"The likelihood had not levelled off when max_iter={self.max_iter} cut burn-in "
                "short. The model is usable; raise max_iter for a better one.",
                ConvergenceWarning,
                stacklevel=3 + WRAPPER_FRAMES,
            )

    def _set_topics(self, word_counts: NDArray[np.float64], priors: Priors) -> None:
        for name, value in _topic_attributes(word_counts, priors).items():
            setattr(self, name, value)

    def _fold_in(self, X: Any) -> FoldIn:
        """Validate X against the fitted model, ready for inference."""
        check_is_fitted(self)
        self._check_inference_parameters()
        counts = check_input(X, self._check_columns)
        return self._fold_in_counts(counts)

    def _fold_in_counts(self, counts: csr_array) -> FoldIn:
        check_memory(8.0 * counts.shape[0] * len(self.alpha_), "The topic mixtures of these rows")
        return FoldIn(
            counts, self.components_, self.alpha_, int(self.transform_iter), self._seed,
            count_threads(self.n_jobs),
        )  # fmt: skip

    def perplexity(self, X: Any) -> float:
        """Held-out perplexity by document completion, ``exp(-score(X))``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Word counts of documents that the model was not fitted to.

        Returns
        -------
        perplexity : float
            Lower is better.
        """
        return math.exp(-self.score(X))


def _topic_attributes(word_counts: NDArray[np.float64], priors: Priors) -> dict[str, Any]:
    """The fitted attributes that follow from (columns, topics) counts and the priors."""
    parts = row_slices(*word_counts.shape)
    totals = sum(word_counts[part].sum(axis=0) for part in parts) + priors.beta_sum
    beta = np.broadcast_to(priors.beta, priors.n_columns)[:, np.newaxis]
    phi = np.empty_like(word_counts)
    for part in parts:
        np.divide(word_counts[part] + beta[part], totals, out=phi[part])
    # Transposed views: inference reads the topics word by word.
    return {
        "topic_word_counts_": word_counts.T,
        "components_": phi.T,
        "alpha_": priors.alpha.copy(),
        "beta_": priors.beta if priors.beta.ndim else float(priors.beta),
    }


def _provisional_attributes(trainer: Trainer) -> dict[str, Any]:
    """What a callback needs to score the model in mid-fit, without any spare topics."""
    counts, priors = trainer.chain.mean_word_counts(final=False), trainer.priors
    kept = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: trainer.plan.n_topics])
    attributes = _topic_attributes(counts[:, kept], replace(priors, alpha=priors.alpha[kept]))
    return attributes | {"_seed": trainer.plan.seed}
