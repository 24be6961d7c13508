"""Noticing, from counts alone, that a refitted vectorizer gave the columns other words.

Other frequencies prove nothing, since the subject may have changed. The proof is that each
corpus chose its own vocabulary, and that the two disagree on which columns are frequent.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._model.topic_model import TopicModel

_FEWEST_COLUMNS = 100  # below this the rarest tenth is too few to show anything
# Under Zipf's law a cut-off leaves the rarest tenth of the words within about 1.2 times the
# rarest, and the most frequent far above it.
_CUT_OFF_RATIO, _LEAST_SPREAD = 1.35, 10
# Of the most frequent twentieth, the share that must have left the most frequent quarter.
# Unrelated columns give three quarters.
_SHARE_FALLEN = 0.25


def _chose_its_vocabulary(counts: NDArray) -> bool:
    """Whether the words crowd against a cut-off. Over given columns, some are rare or absent."""
    rarest, tenth, most = np.quantile(counts, [0, 0.1, 1])
    return rarest > 0.5 and tenth <= _CUT_OFF_RATIO * rarest and most >= _LEAST_SPREAD * rarest


def check_same_words(model: TopicModel, count_columns: Callable[[], NDArray[np.int64]]) -> None:
    """Refuse to continue `model` on a corpus whose columns are surely other words."""
    if len(model.columns) < max(model.n_columns, _FEWEST_COLUMNS):
        return
    before, now = np.einsum("ij->i", model.counts), count_columns()
    if not (_chose_its_vocabulary(now) and _chose_its_vocabulary(before)):
        return
    were_frequent = before >= np.quantile(before, 0.95)
    if np.mean(now[were_frequent] < np.quantile(now, 0.75)) > _SHARE_FALLEN:
        raise ValueError(
            "The columns of X are no longer the words that this model was fitted to: it seems "
            "that the vectorizer was fitted again and chose another vocabulary. Keep the first "
            "vocabulary (wrap the fitted vectorizer in FrozenEstimator), use TextLDA, which "
            "matches columns by word, or fit afresh with warm_start=False."
        )
