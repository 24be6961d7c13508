"""Held-out perplexity, coherence and time of each library's defaults, against the first peer's."""

import argparse
from pathlib import Path

import corpora
import evaluation
import numpy as np
import runs
from scipy.stats import gmean

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="+", type=corpora.case, help=corpora.CASE_HELP)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--peers", nargs="+", default=["tomotopy", "topica"])
parser.add_argument("--others", nargs="*", default=[], help="peers that get one seed")
parser.add_argument("--builds", nargs="*", type=runs.build_folder, default=[])
parser.add_argument(
    "--budgets", nargs="*", type=int, default=[15, 20, 25, 30, 40, 50, 70, 100, 140],
    help="values of max_iter to try, until one matches the first peer's perplexity",
)  # fmt: skip
parser.add_argument("--cache", type=Path, help="folder that keeps the fits of all but this build")
arguments = parser.parse_args()


def measure(corpus, k, library, n_seeds, n_iter=None):
    """Perplexity, seconds, NPMI and agreement with the labels.

    All are means over the seeds, but for a peer's time, which is the least: cached fits may
    have shared the machine.
    """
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
    means = np.mean(rows, axis=0)
    if library != "ours":
        means[1] = min(row[1] for row in rows)
    return means


seeds = dict.fromkeys([*arguments.peers, "ours", *arguments.builds], arguments.seeds)
seeds |= dict.fromkeys(arguments.others, 1)
relative, sooner = {library: [] for library in seeds}, []
for corpus, k in arguments.cases:
    results = {library: measure(corpus, k, library, n) for library, n in seeds.items()}
    target, target_seconds = results[arguments.peers[0]][:2]
    print(f"{corpora.name_of(corpus)}, k={k}")
    for library, (perplexity, seconds, npmi, agreement) in results.items():
        relative[library].append([perplexity / target, target_seconds / seconds, npmi])
        print(
            f"  {Path(library).name:<11} perplexity {perplexity:7.1f} "
            f"({perplexity / target - 1:+6.1%})  NPMI {npmi:6.3f}  NMI {agreement:5.3f}  "
            f"{seconds:6.2f} s ({target_seconds / seconds:.1f}x)",
            flush=True,
        )
    sooner.append(np.nan)
    for budget in arguments.budgets:
        perplexity, seconds = measure(corpus, k, "ours", arguments.seeds, budget)[:2]
        if perplexity <= target:
            sooner[-1] = target_seconds / seconds
            print(f"  max_iter={budget} matches it in {seconds:.2f} s ({sooner[-1]:.0f}x)")
            break

for library, rows in relative.items():
    (perplexity, speed), npmi = gmean(np.array(rows)[:, :2]), np.mean(rows, axis=0)[2]
    print(
        f"{Path(library).name:<11} perplexity {perplexity - 1:+.1%}, {speed:.1f}x, NPMI {npmi:.3f}"
    )
print(f"matched {gmean(sooner):.0f}x sooner")
