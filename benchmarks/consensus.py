"""How far two seeds agree on the topics, with one chain and with a consensus, and at what cost."""

import argparse
from itertools import combinations

import corpora
import evaluation
import numpy as np
from adapters._shared import Fitted, timed
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from sklearn_gibbslda import GibbsLDA


def shared_words(model, other):
    """For each topic, the share of its top ten words that its partner has too."""
    tops = [[set(np.argsort(-row)[:10]) for row in m.components_] for m in (model, other)]
    overlap = np.array([[len(a & b) for b in tops[1]] for a in tops[0]]) / 10
    return overlap[linear_sum_assignment(overlap, maximize=True)]


def measure(train, test, k, n_init, n_seeds):
    """Agreement, perplexity, NPMI, seconds, and the rank correlation of support with agreement."""
    models = [GibbsLDA(k, n_init=n_init, random_state=seed) for seed in range(n_seeds)]
    seconds = np.mean([timed(lambda model=model: model.fit(train)) for model in models])
    fits = [Fitted(model.components_, model.alpha_, 0) for model in models]
    pairs = list(combinations(models, 2))
    shares = np.concatenate([shared_words(*pair) for pair in pairs])
    correlation = np.nan
    if n_init > 1:
        correlation = spearmanr(np.concatenate([m.topic_support_ for m, _ in pairs]), shares)[0]
    perplexity = np.mean([evaluation.perplexity(fit, test) for fit in fits])
    npmi = np.mean([evaluation.npmi(fit, train) for fit in fits])
    return np.array([shares.mean(), perplexity, npmi, seconds, correlation])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=corpora.case, help=corpora.CASE_HELP)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    threadpool_limits(1)
    for corpus, k in arguments.cases:
        train, test = corpora.split(corpora.load(corpus))
        one, ten = (measure(train, test, k, n, arguments.seeds) for n in (1, 10))
        print(
            f"{corpora.name_of(corpus):<12} k={k:<4} shared {one[0]:.3f} to {ten[0]:.3f}  "
            f"perplexity {ten[1] / one[1] - 1:+.1%}  NPMI {ten[2] - one[2]:+.3f}  "
            f"time {ten[3] / one[3]:.1f}x  support's rank correlation {ten[4]:.2f}",
            flush=True,
        )
