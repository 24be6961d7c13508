"""Nanoseconds per token per sweep on one thread, beside the peers and other builds."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import corpora
from adapters import adapter
from threadpoolctl import threadpool_limits

import sklearn_gibbslda

INEXACT = {"topica_warp"}


def nanoseconds(library, X, k, n_warm, n_timed):
    return adapter(library).sweep_seconds(X, k, n_warm, n_timed) * 1e9 / X.sum()


def nanoseconds_of_build(folder, corpus, k, n_warm, n_timed):
    """Our own figure, from a process that imports the package from `folder`."""
    program = (
        "import corpora, sys, sweep; "
        "print(sweep.nanoseconds('ours', corpora.load(sys.argv[1]), *map(int, sys.argv[2:])))"
    )
    path = os.pathsep.join([str(folder), str(Path(__file__).parent)])
    # -P keeps a checkout in the working directory from taking the build's place.
    command = [sys.executable, "-P", "-c", program, corpus, *map(str, (k, n_warm, n_timed))]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))


def build_folder(text):
    if not (Path(text) / "sklearn_gibbslda").is_dir():
        raise argparse.ArgumentTypeError(f"{text} holds no folder sklearn_gibbslda")
    return Path(text).resolve()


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
    threadpool_limits(1)
    for corpus in arguments.corpora:
        X = corpora.load(corpus)
        for k in arguments.k:
            effort = k, arguments.warm, arguments.sweeps
            times = {"ours": nanoseconds("ours", X, *effort)}
            for folder in arguments.builds:
                times[str(folder)] = nanoseconds_of_build(folder, corpus, *effort)
            for peer in arguments.peers:
                times[peer + " (inexact)" * (peer in INEXACT)] = nanoseconds(peer, X, *effort)
            cells = (f"{name} {ns:6.1f} ({ns / times['ours']:.2f}x)" for name, ns in times.items())
            print(f"{corpora.name_of(corpus):<20} k={k:<5}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
