"""Guided topics: seed words as fixed background counts."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ._validation import LARGEST_TOTAL

# A topic's seeds weigh this much beside a topic of average size.
_WEIGHT = 0.25


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict)


def check_seed_topics(
    seed_topics: Any, n_topics: int, n_columns: int, names: NDArray | None
) -> list[list[int]]:
    """The columns of each guided topic's seeds."""
    if seed_topics is None:
        return []
    if not (_is_list(seed_topics) and all(map(_is_list, seed_topics))):
        raise ValueError(
            "seed_topics must be a list with one list of seeds per guided topic, such as "
            f"[[3, 17], [42]]; got {seed_topics!r}."
        )
    if len(seed_topics) > n_topics:
        raise ValueError(
            f"seed_topics guides {len(seed_topics)} topics, but n_components is {n_topics}. "
            "Raise n_components or guide fewer topics."
        )
    column_of = {} if names is None else {name: column for column, name in enumerate(names)}

    def column(seed: Any) -> int:
        if isinstance(seed, Integral) and not isinstance(seed, bool) and 0 <= int(seed) < n_columns:
            return int(seed)
        if isinstance(seed, str) and seed in column_of:
            return column_of[seed]
        by_name = (
            "X has no column names; look words up in the vectorizer's vocabulary_"
            if names is None
            else "or a name among X's columns"
        )
        raise ValueError(
            f"Unknown seed {seed!r} in seed_topics. Give a column index from 0 to "
            f"{n_columns - 1} ({by_name})."
        )

    return [sorted({column(seed) for seed in seeds}) for seeds in seed_topics]


def seed_counts(seeds: list[list[int]], n_tokens: int, n_columns: int, n_topics: int) -> csr_array:
    """The (columns, topics) pseudo-counts that tie each seed to its topic."""
    sizes = np.array([len(columns) for columns in seeds], np.intp)
    topics = np.repeat(np.arange(len(seeds)), sizes)
    columns = np.array([column for columns in seeds for column in columns], np.intp)
    counts = np.ceil(_WEIGHT * n_tokens / n_topics / sizes[topics])
    counts = np.clip(counts, 1, LARGEST_TOTAL // 4 // max(len(seeds), 1)).astype(np.int32)
    return csr_array((counts, (columns, topics)), shape=(n_columns, n_topics))
