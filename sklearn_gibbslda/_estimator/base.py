"""Parameters, saving and fitted state: what the local and the Dask estimator share."""

import copy
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from .._model import FoldIn, TopicModel, from_state, to_state
from .._utils import count_threads
from .._validation import (
    MOST_SHARDS,
    MOST_TOPICS,
    check_prior,
    check_seed_topics,
    check_seeds_occur,
    measured_columns,
)
from .callbacks import CallbacksMixin
from .continuity import check_coverage, check_same_words
from .progress import Progress
from .record import Step, facts_of, new_step, with_step
lazy from .._fitting import Dataset, FitParams, History, WarmStart, fit_topics
lazy from .._sampling import State

# Reading one of these builds a table of all topics and columns.
_DENSE_TABLES = ("components_", "topic_word_counts_")


def _part_of_model(name: str, read: Callable[[TopicModel], Any]) -> Any:
    """A fitted attribute that follows from the model, and so cannot be set alone."""

    def get(estimator: BaseGibbsLDA) -> Any:
        if not estimator.__sklearn_is_fitted__():
            raise AttributeError(f"{name} is set by fit, and this estimator is not fitted yet.")
        return read(estimator._model)

    def refuse(estimator: BaseGibbsLDA, value: Any) -> None:
        raise AttributeError(
            f"{name} follows from the fitted counts and priors, and cannot be set. Work on a "
            "copy of it; the functions in sklearn_gibbslda.metrics take other topics as a matrix."
        )

    return property(get, refuse)


class BaseGibbsLDA(
    CallbacksMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """What the estimators for one machine and for a cluster have in common."""

    components_ = _part_of_model("components_", lambda model: model.components)
    topic_word_counts_ = _part_of_model("topic_word_counts_", lambda model: model.word_counts)
    alpha_ = _part_of_model("alpha_", lambda model: model.alpha)
    beta_ = _part_of_model(
        "beta_", lambda model: model.beta if model.beta.ndim else float(model.beta)
    )
    doc_topic_: Any
    assignments_: Any
    log_likelihoods_: NDArray[np.float64]
    n_iter_: int
    n_burn_in_: int
    converged_: bool
    topic_support_: NDArray[np.float64]
    n_features_in_: int
    _model: TopicModel
    _steps: list[Step]
    _listed_tables: tuple[str, ...] = _DENSE_TABLES

    def __init__(
        self,
        n_components: int = 10,
        *,
        alpha: ArrayLike | str = "auto",
        beta: ArrayLike | str = "auto",
        n_init: int = 1,
        max_iter: int = 1000,
        tol: float | None = 5e-4,
        n_draws: int = 30,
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
        self.n_init = n_init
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
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        return to_state(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(from_state(state))

    def __copy__(self) -> Self:
        """Shares the model, which going through the saved state would pack and unpack."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __dir__(self) -> list[str]:
        """As scikit-learn's, which finds out whether an attribute exists by reading it."""
        names = [n for n in object.__dir__(self) if n not in _DENSE_TABLES and hasattr(self, n)]
        return [*names, *self._listed_tables] if self.__sklearn_is_fitted__() else names

    def _get_fitted_attr_html(self, doc_link: str = "") -> Any:
        """A notebook's display reads every attribute that is listed."""
        shown = copy.copy(self)
        shown._listed_tables = ()
        return super(BaseGibbsLDA, shown)._get_fitted_attr_html(doc_link)

    @property
    def _n_features_out(self) -> int:
        return self._model.n_topics

    @contextmanager
    def _draft(self) -> Iterator[Self]:
        """A copy to fit, whose attributes this estimator takes over in one step if that succeeds.

        So a failed call changes nothing, and another thread never sees half of a fit. Fitted
        arrays are replaced, never changed.
        """
        self._check_parameters()
        draft, before = copy.copy(self), set(vars(self))
        yield draft
        # Meanwhile scikit-learn has added the callbacks' context, which it needs to shut them down.
        self.__dict__ = {n: v for n, v in vars(self).items() if n not in before} | vars(draft)

    def _check_parameters(self) -> None:
        check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=MOST_TOPICS)
        for name in ("n_init", "max_iter", "n_draws"):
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

    def _params(self, continues: bool) -> FitParams:
        """The parameters, checked against the columns."""
        n_topics, n_columns = int(self.n_components), self.n_features_in_
        names = getattr(self, "feature_names_in_", None)
        return FitParams(
            n_topics=n_topics,
            alpha=check_prior(self.alpha, "alpha", n_topics, "topic"),
            beta=check_prior(self.beta, "beta", n_columns, "column of X"),
            max_iter=int(self.max_iter),
            tol=self.tol,
            n_draws=int(self.n_draws),
            n_init=int(self.n_init),
            n_shards=None if isinstance(self.n_shards, str) else int(self.n_shards),
            seed_words=check_seed_topics(self.seed_topics, n_topics, n_columns, names),
            seed=self._model.seed if continues else self._new_seed(),
        )

    def _new_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**63 - 1, dtype=np.int64))

    def _keep(self, model: TopicModel, history: History, step: Step, continues: bool) -> None:
        """Set all the attributes that are not per document or per token."""
        self.__dict__.pop("topic_support_", None)
        if history.support is not None:
            self.topic_support_ = history.support
        self._model, self.log_likelihoods_ = model, history.trace
        self.n_iter_, self.n_burn_in_ = history.n_sweeps, history.n_burn_in
        self.converged_ = history.converged
        self._steps = with_step(self._steps if continues else [], step)

    def _fit_dataset[ChainType: State](
        self,
        dataset: Dataset[ChainType],
        params: FitParams,
        progress: Progress,
        earlier: WarmStart | None,
    ) -> ChainType:
        """Fit and keep the topics. Returns the chain, for its documents and tokens."""
        names = getattr(self, "feature_names_in_", None)

        def describe(topic: int) -> str:
            seeds = params.seed_words[topic]
            return f"the seeds of topic {topic} ({seeds if names is None else list(names[seeds])})"

        check_seeds_occur(params.seed_words, dataset.column_counts, describe)
        if earlier is not None and names is None:
            check_same_words(earlier.model, lambda: dataset.column_counts)
        if earlier is not None and len(params.seed_words) > earlier.model.n_topics:
            raise ValueError(
                f"seed_topics guides {len(params.seed_words)} topics, but the model to continue "
                f"has {earlier.model.n_topics}. Guide fewer, or fit with warm_start=False."
            )
        fit = fit_topics(dataset, params, progress.report, earlier)
        progress.end(fit.model, fit.history)
        facts = facts_of(fit.history, 0 if earlier is None else earlier.history.n_sweeps)
        n_tokens = int(dataset.column_counts.sum())
        step = new_step(self, "fit", n_documents=dataset.n_docs, n_tokens=n_tokens, **facts)
        self._keep(fit.model, fit.history, step, earlier is not None)
        if self.tol is not None and not (fit.history.converged or fit.history.stopped):
            warnings.warn(
                f"The chain had not levelled off when max_iter={self.max_iter} cut burn-in "
                "short. The model is usable; raise max_iter for a better one.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return fit.chain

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


def topic_model_of(estimator: BaseGibbsLDA) -> TopicModel:
    """What a fitted estimator has learned. Everything outside the estimators asks here."""
    if not estimator.__sklearn_is_fitted__():
        check_is_fitted(estimator)  # for its message; it is too slow to call for one row
    return estimator._model


def fit_record_of(estimator: BaseGibbsLDA) -> list[Step]:
    """What was done to the model since its last fresh fit, as far as that was recorded."""
    topic_model_of(estimator)
    return estimator._steps


def for_columns_of[Estimator: BaseGibbsLDA](X: Any, estimator: Estimator) -> Estimator:
    """A copy of a fitted estimator, which no fit changes, that knows which columns X lacks."""
    view = copy.copy(estimator)
    model, names = topic_model_of(view), getattr(view, "feature_names_in_", None)
    if (measured := measured_columns(names, X)) is not None:
        view._model = replace(model, measured=measured)
        check_coverage(view._model, view.feature_names_in_, X)
    return view


def _effort_of(estimator: BaseGibbsLDA) -> tuple[int, int]:
    """The sweeps and the threads of inference."""
    estimator._check_inference_parameters()
    return int(estimator.transform_iter), count_threads(estimator.n_jobs)


def fold_in_for(estimator: BaseGibbsLDA, counts: csr_array) -> FoldIn:
    """Inference for validated counts under the model's `observed` topics."""
    return topic_model_of(estimator).observed.fold_in(counts, *_effort_of(estimator))


def mixtures_of(
    estimator: BaseGibbsLDA, counts: csr_array, normalize: bool = True
) -> NDArray[np.float64]:
    """What `transform` returns for validated counts."""
    return topic_model_of(estimator).mixtures(counts, *_effort_of(estimator), normalize)


def completion_of(estimator: BaseGibbsLDA, counts: csr_array) -> tuple[float, int]:
    """The held-out log-likelihood that `score` averages, and its number of tokens."""
    return topic_model_of(estimator).fold_in(counts, *_effort_of(estimator)).completion()


def check_min_share(min_share: float) -> None:
    if math.isnan(check_scalar(min_share, "min_share", Real, min_val=0, max_val=1)):
        raise ValueError("min_share is NaN. Pass a share from 0 to 1.")


def labels_of(estimator: BaseGibbsLDA, counts: csr_array, min_share: float) -> NDArray[np.int64]:
    """What `predict` returns for validated counts."""
    theta = mixtures_of(estimator, counts)
    largest = theta.argmax(axis=1)
    is_labelled = topic_model_of(estimator).has_known_token(counts)
    is_labelled &= theta[np.arange(len(theta)), largest] >= min_share
    return np.where(is_labelled, largest, -1)
