"""Plot held-out perplexity against wall time. Each point is a fit with its own budget."""

import argparse
from pathlib import Path

import corpora
import evaluation
import matplotlib.pyplot as plt
import runs

# Each library's label and budgets; None is its default.
LIBRARIES = {
    "ours": ("GibbsLDA", [10, 20, 40, 80, None]),
    "tomotopy": ("tomotopy", [30, 100, 300, None]),
    "topica": ("topica", [30, 100, 300, None]),
    "topica_warp": ("topica's warp (inexact)", [30, 100, 300, None]),
    "mallet": ("MALLET", [30, 100, 300, None]),
    "sklearn": ("scikit-learn", [3, None, 30]),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", help=corpora.HELP)
parser.add_argument("picture", type=Path)
parser.add_argument("-k", type=int, default=20)
parser.add_argument("--libraries", nargs="+", default=list(LIBRARIES), choices=LIBRARIES)
parser.add_argument("--cache", type=Path, help="folder that keeps the peers' fits")
arguments = parser.parse_args()

train, test = corpora.split(corpora.load(arguments.corpus))
figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
for library in arguments.libraries:
    label, budgets = LIBRARIES[library]
    fits = [
        runs.fit(library, arguments.corpus, train, arguments.k, 0, n, arguments.cache)
        for n in budgets
    ]
    points = [(fit.seconds, evaluation.perplexity(fit, test)) for fit in fits]
    print(label, *(f"{seconds:.1f} s: {value:.0f}" for seconds, value in points), sep="  ")
    ax.plot(
        *zip(*points, strict=True), "o-", label=label, linewidth=3 if library == "ours" else 1.5
    )
ax.set(
    xscale="log", xlabel="Seconds on one thread", ylabel="Held-out perplexity (lower is better)",
    title=f"{corpora.name_of(arguments.corpus)}, {arguments.k} topics",
)  # fmt: skip
ax.xaxis.set_major_formatter("{x:g}")
ax.grid(alpha=0.3)
ax.legend()
figure.savefig(arguments.picture, dpi=100)
