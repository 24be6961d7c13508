"""Fits for the quality benchmarks, kept on disk if asked because the peers take an hour."""

import argparse
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from adapters import adapter
from adapters._shared import Fitted
from corpora import name_of
from threadpoolctl import threadpool_limits

_CALL = (
    "import pickle, sys; from adapters import ours; "
    "name, arguments = pickle.load(sys.stdin.buffer); "
    "pickle.dump(getattr(ours, name)(*arguments), sys.stdout.buffer)"
)


def build_folder(text: str) -> Path:
    if not (Path(text) / "sklearn_gibbslda").is_dir():
        raise argparse.ArgumentTypeError(f"{text} holds no folder sklearn_gibbslda")
    return Path(text).resolve()


def call(library: str | Path, name: str, *arguments):
    """A function of a library's adapter. A folder stands for another build of this package."""
    if isinstance(library, str):
        with threadpool_limits(1):
            return getattr(adapter(library), name)(*arguments)
    path = os.pathsep.join([str(library), str(Path(__file__).parent)])
    # -P keeps a checkout in the working directory from taking the build's place.
    output = subprocess.check_output(
        [sys.executable, "-P", "-c", _CALL],
        input=pickle.dumps((name, arguments)),
        env=os.environ | {"PYTHONPATH": path},
    )
    return pickle.loads(output)


def fit(library, corpus, train, k, seed, n_iter=None, cache: Path | None = None) -> Fitted:
    name = f"{Path(library).name}-{name_of(corpus)}-{k}-{seed}-{n_iter}.npz".replace(":", "-")
    path = cache and cache / name
    if path and path.exists():
        with np.load(path) as saved:
            return Fitted(saved["phi"], saved["alpha"], float(saved["seconds"]))
    fitted = call(library, "fit", train, k, seed, n_iter)
    if path and library != "ours":
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **fitted._asdict())
    return fitted
