import itertools
import pickle
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln, logsumexp

from sklearn_gibbslda import metrics
from sklearn_gibbslda._kernels import interrupts
from sklearn_gibbslda._kernels.left_to_right import log_probability
from tests.reference import model_with_topics


@pytest.mark.parametrize("n_revisits", [0, 2, None])
def test_left_to_right_matches_enumeration(n_revisits):
    rng = np.random.default_rng(0)
    phi, alpha = rng.dirichlet([0.5] * 5, 3), np.array([0.05, 0.2, 0.5])
    X, exact = rng.multinomial(7, [0.2] * 5, 4), []
    z = np.array(list(itertools.product(range(3), repeat=7)))
    tallies = (z[:, :, None] == range(3)).sum(axis=1)
    prior = (gammaln(tallies + alpha) - gammaln(alpha)).sum(axis=1)
    prior += gammaln(alpha.sum()) - gammaln(alpha.sum() + 7)
    for row in X:
        exact.append(logsumexp(prior + np.log(phi[z, np.repeat(range(5), row)]).sum(axis=1)))
    model = model_with_topics(phi, alpha)
    estimate = metrics.left_to_right(model, X, n_particles=200_000, n_revisits=n_revisits)
    assert_allclose(estimate, exact, atol=0.02)


def test_left_to_right_depends_on_the_row_alone(fitted, planted):
    X = np.vstack([planted.X[:5].toarray(), np.zeros(200)])
    result = metrics.left_to_right(fitted, X)
    threaded = pickle.loads(pickle.dumps(fitted)).set_params(n_jobs=2)
    assert_array_equal(metrics.left_to_right(threaded, X[::-1])[::-1], result)
    assert result[-1] == 0


def test_left_to_right_can_be_interrupted():
    cancelled = threading.Event()
    cancelled.set()
    with interrupts.obeying(cancelled), pytest.raises(CancelledError):
        log_probability(np.zeros(1000, np.int32), np.ones((1, 10)), np.ones(10), 10, 1000, 0)


@pytest.mark.parametrize(("name", "value"), [("n_particles", 0), ("n_revisits", -1)])
def test_bad_options(fitted, planted, name, value):
    with pytest.raises(ValueError, match=name):
        metrics.left_to_right(fitted, planted.X, **{name: value})
