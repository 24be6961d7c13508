import time

import numpy as np
import topica

from ._shared import ALPHA, BETA, Fitted, in_columns, timed, token_lists


def sweep_seconds(X, k, n_warm, n_timed, sampler="sparse"):
    stamps = {}
    model = topica.LDA(k, alpha_sum=ALPHA * k, beta=BETA, optimize_interval=0, sampler=sampler)
    # Each report costs it a likelihood, so there are as few as possible.
    model.fit(
        token_lists(X), iters=n_warm + n_timed, num_samples=1, sample_interval=1,
        keep_theta_draws=False, check_every=0, progress_interval=int(np.gcd(n_warm, n_timed)),
        progress=lambda sweep, *_: stamps.setdefault(sweep, time.process_time()),
    )  # fmt: skip
    return (stamps[n_warm + n_timed] - stamps[n_warm]) / n_timed


def fit(X, k, seed, n_iter, **parameters):
    documents, model = token_lists(X), topica.LDA(k, seed=seed, **parameters)
    # It averages five states after `iters`; with a small budget they are close together.
    budget = {"iters": n_iter, "sample_interval": max(1, n_iter // 40)} if n_iter else {}
    seconds = timed(lambda: model.fit(documents, progress=False, **budget))
    phi = in_columns(np.asarray(model.topic_word), model.vocabulary, X.shape[1])
    return Fitted(phi, np.asarray(model.alpha), seconds)
