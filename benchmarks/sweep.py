"""Nanoseconds per token per sweep on one thread, beside the peers and other builds."""

import argparse

import corpora
from runs import build_folder, call

import sklearn_gibbslda

INEXACT = {"topica_warp"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help=corpora.HELP)
    parser.add_argument("-k", nargs="+", type=int, default=[20, 50, 100])
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["tomotopy", "topica", "topica_warp"],
        choices=["tomotopy", "topica", "topica_warp", "lda", "sklearn"],
    )
    parser.add_argument(
        "--builds",
        nargs="*",
        type=build_folder,
        default=[],
        help="folders that hold another build of this package, as from pip install --target",
    )
    parser.add_argument("--warm", type=int, default=10, help="sweeps before timing starts")
    parser.add_argument("--sweeps", type=int, default=20, help="sweeps timed")
    arguments = parser.parse_args()

    print(f"instruction set: {sklearn_gibbslda.INSTRUCTION_SET}")
    for corpus in arguments.corpora:
        X = corpora.load(corpus)
        for k in arguments.k:
            times = {}
            for library in ["ours", *arguments.builds, *arguments.peers]:
                seconds = call(library, "sweep_seconds", X, k, arguments.warm, arguments.sweeps)
                times[f"{library}{' (inexact)' * (library in INEXACT)}"] = seconds * 1e9 / X.sum()
            cells = (f"{name} {ns:6.1f} ({ns / times['ours']:.2f}x)" for name, ns in times.items())
            print(f"{corpora.name_of(corpus):<20} k={k:<5}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
