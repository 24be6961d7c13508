"""Fits for the quality benchmarks, kept on disk if asked because the peers take an hour."""

from pathlib import Path

import numpy as np
from adapters import adapter
from adapters._shared import Fitted
from corpora import name_of
from threadpoolctl import threadpool_limits


def fit(library, corpus, train, k, seed, n_iter=None, cache: Path | None = None) -> Fitted:
    path = cache and cache / f"{library}-{name_of(corpus)}-{k}-{seed}-{n_iter}.npz".replace(
        ":", "-"
    )
    if path and path.exists():
        with np.load(path) as saved:
            return Fitted(saved["phi"], saved["alpha"], float(saved["seconds"]))
    with threadpool_limits(1):
        fitted = adapter(library).fit(train, k, seed, n_iter)
    if path and library != "ours":
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **fitted._asdict())
    return fitted
