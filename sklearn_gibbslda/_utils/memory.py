"""Refusing work that cannot fit in memory."""

import os

import numpy as np
import scipy.sparse as sp


def format_size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes < 1e15 else f"{n_bytes / 1e9:.3g} GB"


def check_memory(n_bytes: float, task: str) -> None:
    """Refuse work that cannot fit, before anything is allocated for it."""
    if not hasattr(os, "sysconf"):
        return
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if n_bytes > physical:
        raise ValueError(
            f"{task} would need {format_size(n_bytes)} of memory, and this machine has "
            f"{format_size(physical)}. Use fewer documents at a time (see partial_fit), fewer "
            "topics or words, or scale the counts down."
        )


def check_fit_memory(X: sp.csr_array, n_topics: int) -> None:
    n_tokens = int(X.data.sum(dtype=np.int64))
    check_memory(
        12 * n_tokens + n_topics * (10 * X.shape[0] + 20 * X.shape[1]),
        f"Fitting {n_topics} topics to {n_tokens:,} tokens in a matrix of shape {X.shape}",
    )
