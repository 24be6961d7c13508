"""Whether default fits find planted topics, and a plain grid search their number."""

import argparse

import numpy as np
from corpora import planted
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV

from sklearn_gibbslda import GibbsLDA

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-k", nargs="+", type=int, default=[12, 20, 40])
parser.add_argument("--fits", type=int, default=10)
parser.add_argument("--searches", type=int, default=2)
parser.add_argument("--n-jobs", type=int)
arguments = parser.parse_args()


def recovers(k, seed):
    corpus = planted(k, seed)
    similarity = cosine_similarity(
        corpus.phi, GibbsLDA(k, random_state=seed).fit(corpus.X).components_
    )
    return similarity[linear_sum_assignment(-similarity)].min() > 0.85


for k in arguments.k:
    n_found = sum(recovers(k, seed) for seed in range(arguments.fits))
    print(f"k={k}: every topic recovered in {n_found} of {arguments.fits} fits", flush=True)
    for seed in range(arguments.searches):
        grid = {"n_components": [2, k // 2, k, 2 * k, 4 * k]}
        search = GridSearchCV(
            GibbsLDA(random_state=seed), grid, refit=False, n_jobs=arguments.n_jobs
        )
        scores = search.fit(planted(k, seed).X).cv_results_["mean_test_score"]
        print(
            f"  search picks {search.best_params_['n_components']}; the planted k's perplexity "
            f"is {np.expm1(scores.max() - scores[2]):.2%} above the best",
            flush=True,
        )
