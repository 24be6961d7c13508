"""A TopicModel as the plain arrays and numbers of a saved state, and older states' migration.

A state holds no class of this package, so that skops need trust only the estimator.
"""

from typing import Any

import numpy as np

from .topic_model import TopicModel, topic_totals

FORMAT_VERSION = 2
_AS_THEY_ARE = (
    "columns", "totals", "n_columns", "alpha", "beta", "unseen_probability", "seed",
    "corpus_digest",
)  # fmt: skip


def packed(model: TopicModel) -> dict[str, Any]:
    """What cannot be derived. Most counts are zero, and take one bit."""
    is_filled = model.counts != 0
    saved = {name: getattr(model, name) for name in _AS_THEY_ARE}
    return saved | {"is_filled": np.packbits(is_filled), "counts": model.counts[is_filled]}


def unpacked(saved: dict[str, Any]) -> TopicModel:
    counts = np.zeros((len(saved["columns"]), len(saved["alpha"])))
    is_filled = np.unpackbits(saved["is_filled"], count=counts.size).view(bool)
    counts.ravel()[is_filled] = saved["counts"]
    return TopicModel(counts=counts, **{name: saved[name] for name in _AS_THEY_ARE})


def to_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """An estimator's attributes as they are saved."""
    state = attributes | {"_format_version": FORMAT_VERSION}
    if "_model" in state:
        state["_model"] = packed(attributes["_model"])
    return state


def from_state(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's attributes, from a state of any released format."""
    attributes = dict(state)
    version = attributes.pop("_format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved in format {version}, and this release of sklearn_gibbslda "
            f"reads formats up to {FORMAT_VERSION}. Upgrade sklearn_gibbslda to open it."
        )
    if version == 1:
        _migrate_format_1(attributes)
    elif "_model" in attributes:
        attributes["_model"] = unpacked(attributes["_model"])
    return attributes


def _migrate_format_1(attributes: dict[str, Any]) -> None:
    """Format 1 kept dense counts and phi as attributes, under a beta over every column."""
    attributes["n_init"] = 1
    if attributes.pop("components_", None) is None:
        return
    counts = np.ascontiguousarray(attributes.pop("topic_word_counts_").T)
    beta = np.asarray(attributes.pop("beta_"))
    columns = np.flatnonzero(counts.any(axis=1)).astype(np.int32)
    attributes["_model"] = TopicModel(
        columns,
        counts[columns],
        topic_totals(counts) + float(beta.sum() if beta.ndim else beta * len(counts)),
        len(counts),
        attributes.pop("alpha_"),
        beta,
        None,
        attributes.pop("_seed"),
        attributes.pop("_corpus_digest"),
    )
