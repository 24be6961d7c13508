import warnings

from sklearn.exceptions import ConvergenceWarning

from sklearn_gibbslda import GibbsLDA

from ._shared import ALPHA, BETA, Fitted, timed


def plain(k, n_iter, **parameters):
    return GibbsLDA(
        k,
        alpha=ALPHA,
        beta=BETA,
        max_iter=n_iter,
        tol=None,
        n_draws=1,
        random_state=0,
        **parameters,
    )


def sweep_seconds(X, k, n_warm, n_timed, **parameters):
    """The difference between two whole fits, so the likelihood trace is counted in."""
    short, long = (
        min(timed(lambda n=n: plain(k, n, **parameters).fit(X)) for _ in range(2))
        for n in (n_warm, n_warm + n_timed)
    )
    return (long - short) / n_timed


def fit(X, k, seed, n_iter, **parameters):
    model = GibbsLDA(k, random_state=seed, **parameters)
    with warnings.catch_warnings():
        if n_iter:
            model.set_params(max_iter=n_iter)
            warnings.simplefilter("ignore", ConvergenceWarning)
        seconds = timed(lambda: model.fit(X))
    return Fitted(model.components_, model.alpha_, seconds)


def estimator(train, k):
    return GibbsLDA(k, random_state=0).fit(train)


def stream(batches, k, n_docs):
    model = GibbsLDA(k, random_state=0)
    seconds = timed(lambda: [model.partial_fit(batch) for batch in batches])
    return Fitted(model.components_, model.alpha_, seconds)
