import logging

import lda

from ._shared import ALPHA, BETA, timed


def sweep_seconds(X, k, n_warm, n_timed):
    logging.getLogger("lda").setLevel(logging.ERROR)
    short, long = (
        timed(lambda n=n: lda.LDA(k, n_iter=n, alpha=ALPHA, eta=BETA, refresh=10**6).fit(X))
        for n in (n_warm, n_warm + n_timed)
    )
    return (long - short) / n_timed
