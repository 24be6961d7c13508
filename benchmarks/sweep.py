"""Nanoseconds per token per sweep on one thread, beside the peers."""

import argparse

import corpora
from adapters import adapter
from threadpoolctl import threadpool_limits

import sklearn_gibbslda

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpora", nargs="+", help=corpora.HELP)
parser.add_argument("-k", nargs="+", type=int, default=[20, 50, 100])
parser.add_argument(
    "--peers",
    nargs="*",
    default=["tomotopy", "topica"],
    choices=["tomotopy", "topica", "lda", "sklearn"],
)
parser.add_argument("--warm", type=int, default=10, help="sweeps before timing starts")
parser.add_argument("--sweeps", type=int, default=20, help="sweeps timed")
arguments = parser.parse_args()

print(f"instruction set: {sklearn_gibbslda.INSTRUCTION_SET}")
threadpool_limits(1)
for corpus in arguments.corpora:
    X = corpora.load(corpus)
    for k in arguments.k:
        times = {
            library: adapter(library).sweep_seconds(X, k, arguments.warm, arguments.sweeps)
            * 1e9
            / X.sum()
            for library in ["ours", *arguments.peers]
        }
        print(
            f"{corpora.name_of(corpus):<20} k={k:<5}",
            *(f"{name} {time:6.1f} ({time / times['ours']:.1f}x)" for name, time in times.items()),
            sep="  ", flush=True,
        )  # fmt: skip
