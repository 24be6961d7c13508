"""Held-out perplexity, coherence and time of each library's defaults, against tomotopy's."""

import argparse
from pathlib import Path

import corpora
import evaluation
import numpy as np
import runs
from scipy.stats import gmean

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="+", help=f"CORPUS@K, where CORPUS is {corpora.HELP}")
parser.add_argument("--seeds", type=int, default=3, help="for us and tomotopy")
parser.add_argument("--others", nargs="*", default=["sklearn", "topica"], help="and mallet")
parser.add_argument("--other-seeds", type=int, default=1)
parser.add_argument(
    "--budgets", nargs="*", type=int, default=[50, 70, 100, 130, 160, 200, 250],
    help="values of max_iter to try, until one matches tomotopy's perplexity",
)  # fmt: skip
parser.add_argument("--cache", type=Path, help="folder that keeps the peers' fits")
arguments = parser.parse_args()


def measure(corpus, k, library, n_seeds, n_iter=None):
    """Means over seeds of perplexity, seconds, NPMI and agreement with the labels."""
    X, labels = corpora.load_labelled(corpus)
    train, test = corpora.split(X)
    rows = []
    for seed in range(n_seeds):
        fitted = runs.fit(library, corpus, train, k, seed, n_iter, arguments.cache)
        row = [evaluation.perplexity(fitted, test), fitted.seconds, np.nan, np.nan]
        if n_iter is None:
            row[2] = evaluation.npmi(fitted, train)
        if n_iter is None and labels is not None:
            row[3] = evaluation.label_agreement(
                fitted, test, labels[corpora.split_rows(len(labels))[1]]
            )
        rows.append(row)
    return np.mean(rows, axis=0)


ratios = []
for case in arguments.cases:
    corpus, k = case.rpartition("@")[0], int(case.rpartition("@")[2])
    seeds = dict.fromkeys(["tomotopy", "ours"], arguments.seeds)
    seeds |= dict.fromkeys(arguments.others, arguments.other_seeds)
    results = {library: measure(corpus, k, library, n) for library, n in seeds.items()}
    target, target_seconds = results["tomotopy"][:2]
    print(f"{corpora.name_of(corpus)}, k={k}")
    for library, (perplexity, seconds, npmi, agreement) in results.items():
        print(
            f"  {library:<9} perplexity {perplexity:7.1f} ({perplexity / target - 1:+6.1%})  "
            f"NPMI {npmi:6.3f}  NMI {agreement:5.3f}  "
            f"{seconds:6.1f} s ({target_seconds / seconds:.1f}x)"
        )
    sooner = np.nan
    for budget in arguments.budgets:
        perplexity, seconds = measure(corpus, k, "ours", arguments.seeds, budget)[:2]
        if perplexity <= target:
            sooner = target_seconds / seconds
            print(
                f"  max_iter={budget} matches tomotopy in {seconds:.2f} s ({sooner:.0f}x)",
                flush=True,
            )
            break
    ratios.append([*(results["ours"][:2] / results["tomotopy"][:2]), sooner])

perplexity, seconds, sooner = gmean(ratios)
print(
    f"geometric means: perplexity {perplexity - 1:+.1%}, {1 / seconds:.1f}x faster, "
    f"matched {sooner:.0f}x sooner"
)
