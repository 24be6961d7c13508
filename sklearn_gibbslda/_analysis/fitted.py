"""One view of a fitted model, whether bare or inside a Pipeline or a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import DictVectorizer, FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimator.base import BaseGibbsLDA, fold_in_for, topic_model_of
from .._estimator.validation import check_columns, check_counts, check_has_tokens
from .._model.topic_model import TopicModel
from .._utils.matrices import digest_of, row_totals
from .._utils.slices import row_slices

_HASHERS = (HashingVectorizer, FeatureHasher)
# These make their own columns, so that earlier steps have no say in the names.
_COLUMN_MAKERS = (CountVectorizer, DictVectorizer, ColumnTransformer, FeatureUnion, *_HASHERS)


def _flatten(model: Any) -> Iterator[Any]:
    if isinstance(model, FrozenEstimator):
        yield from _flatten(model.estimator)
    elif isinstance(model, Pipeline):
        for _, step in model.steps:
            if step is not None and not isinstance(step, str):
                yield from _flatten(step)
    elif hasattr(model, "best_estimator_"):
        yield from _flatten(model.best_estimator_)
    else:
        yield model


def unwrap(model: Any) -> "Fitted":
    """Find the fitted GibbsLDA in `model`, and the steps that feed it."""
    steps = list(_flatten(model))
    places = [place for place, step in enumerate(steps) if isinstance(step, BaseGibbsLDA)]
    if len(places) != 1:
        raise TypeError(
            "model must be a fitted GibbsLDA, a Pipeline with exactly one among its steps, or a "
            f"fitted search over either with refit=True; got a {type(model).__name__} that "
            f"holds {len(places)}."
        )
    check_is_fitted(steps[places[0]])
    return Fitted(steps[places[0]], steps[: places[0]])


@dataclass(frozen=True)
class Fitted:
    """A fitted estimator, and the transformers that turn documents into its counts."""

    lda: BaseGibbsLDA
    encoders: list[Any]

    @property
    def model(self) -> TopicModel:
        return topic_model_of(self.lda)

    @property
    def n_topics(self) -> int:
        return self.model.n_topics

    @property
    def n_columns(self) -> int:
        return self.model.n_columns

    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the training tokens."""
        totals = self.model.topic_sizes
        return totals / totals.sum() if totals.any() else self.lda.alpha_ / self.lda.alpha_.sum()

    def own_words(self) -> NDArray[np.object_] | None:
        """The names that the model has for its columns, if any."""
        makers = [i for i, step in enumerate(self.encoders) if isinstance(step, _COLUMN_MAKERS)]
        steps = self.encoders[max(makers, default=0) :]
        if hasattr(self.lda, "feature_names_in_"):
            return self.lda.feature_names_in_
        if not steps or isinstance(steps[0], _HASHERS):
            return None
        names = None
        for step in steps:
            if not hasattr(step, "get_feature_names_out"):
                raise ValueError(
                    f"The Pipeline's {type(step).__name__} does not say which words its columns "
                    "are. Pass feature_names, or give that step a get_feature_names_out "
                    "(FunctionTransformer takes feature_names_out='one-to-one')."
                )
            names = step.get_feature_names_out(names)
        return names

    def words(self, feature_names: ArrayLike | None) -> NDArray[np.object_]:
        """A name for every column: those given, the model's own, or x0, x1 and so on."""
        names = self.own_words() if feature_names is None else feature_names
        if names is None:
            names = [f"x{column}" for column in range(self.n_columns)]
        words = np.asarray(names, dtype=object)
        if words.shape != (self.n_columns,):
            found = f"shape {words.shape}" if words.ndim else f"a {type(names).__name__}"
            raise ValueError(
                f"feature_names must list the model's {self.n_columns} words in column order; "
                f"got {found}. Pass get_feature_names_out() of the vectorizer fitted for it."
            )
        return words

    def encode(self, X: Any) -> Any:
        """X as the estimator would receive it."""
        first = self.encoders[0] if self.encoders else None
        # A vectorizer would take a DataFrame's column names for the documents.
        if isinstance(first, CountVectorizer | HashingVectorizer) and getattr(X, "ndim", 1) != 1:
            raise ValueError(
                f"This Pipeline takes one text per document, but X has shape {X.shape}. Pass "
                "a list or a column of texts; for counts, pass the GibbsLDA step as the model."
            )
        for step in self.encoders:
            X = step.transform(X)
        return X

    def counts(self, X: Any, needed_to: str | None = None) -> csr_array:
        """X's validated counts. With `needed_to`, an action, X must have some tokens."""
        encoded = self.encode(X)
        counts = check_counts(encoded)
        check_columns(self.lda, encoded)
        if needed_to:
            check_has_tokens(counts.nnz, needed_to)
        return counts

    def as_rows(self, X: Any) -> Any:
        """X, with a lone text or a lone vector of counts as a collection of one."""
        if isinstance(X, str | bytes | dict):
            return [X]
        if self.encoders or np.ndim(X) != 1:
            return X
        if hasattr(X, "iloc"):
            return X.to_frame().T
        return (X if issparse(X) else np.asarray(X)).reshape((1, -1))

    def mixtures(self, counts: csr_array) -> NDArray[np.float64]:
        """Theta, not to be written to: the chain's for the training corpus, else inferred."""
        theta = getattr(self.lda, "doc_topic_", None)
        if (
            isinstance(theta, np.ndarray)
            and len(theta) == counts.shape[0]
            and digest_of(counts) == self.model.corpus_digest
        ):
            return theta
        return fold_in_for(self.lda, counts).theta()

    def topic_counts(self, counts: csr_array) -> Iterator[NDArray[np.float64]]:
        """Topic by topic, the tokens that each document is expected to have in it."""
        theta, alpha = self.mixtures(counts), self.lda.alpha_
        scale = row_totals(counts) + alpha.sum()
        for topics in row_slices(self.n_topics, len(theta)):
            yield from np.maximum(theta.T[topics].copy() * scale - alpha[topics, np.newaxis], 0)
