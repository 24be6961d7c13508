"""Small texts and models for the tests of analysis, inspection and metrics."""

import numpy as np

from sklearn_gibbslda import GibbsLDA

THEMES = [{"cat", "dog", "pet"}, {"bank", "loan", "tax"}]
TEXTS = [f"aaa {' '.join(sorted(theme) * 8)}" for theme in THEMES] * 10
LABELS = [0, 1] * 10


def small_lda(k=2):
    return GibbsLDA(k, alpha=0.1, beta=0.05, tol=None, max_iter=40, random_state=0)


def as_tokens(X):
    return [[f"x{column}" for column in np.repeat(range(len(row)), row)] for row in X.toarray()]
