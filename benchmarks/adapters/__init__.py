"""One module per library, each with some of these functions, all on one thread.

sweep_seconds(X, k, n_warm, n_timed)
    Seconds per sweep under alpha 0.1 and beta 0.01, after `n_warm` from a random start.
fit(X, k, seed, n_iter)
    A `Fitted` with the library's defaults; `n_iter` None leaves the budget to it too.
estimator(train, k)
    A fitted scikit-learn transformer.
inference(train, k)
    For a library that has none: a `Fitted`, and a function from counts and a number of
    iterations to mixtures and seconds.
stream(batches, k, n_docs)
    A `Fitted` from one pass over the batches.
"""

import importlib
from types import ModuleType


def adapter(library: str) -> ModuleType:
    return importlib.import_module(f".{library}", __name__)
