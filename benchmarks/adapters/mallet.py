"""Needs the `mallet` program on PATH. Its time includes starting Java and writing results."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from ._shared import Fitted, in_columns, timed, token_lists


def fit(X, k, seed, n_iter):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def mallet(arguments):
            subprocess.run(
                ["mallet", *arguments.split()], cwd=folder, check=True, capture_output=True
            )

        lines = (f"d x {' '.join(document)}\n" for document in token_lists(X))
        (folder / "text").write_text("".join(lines))
        mallet("import-file --input text --output data --keep-sequence --token-regex [0-9]+")
        seconds = timed(
            lambda: mallet(
                f"train-topics --input data --num-topics {k} --num-iterations {n_iter or 1000} "
                f"--optimize-interval 10 --random-seed {seed + 1} --show-topics-interval 0 "
                "--topic-word-weights-file weights --output-topic-keys keys"
            ),
            time.perf_counter,  # it runs in a process of its own
        )
        _, words, weights = np.loadtxt(folder / "weights", unpack=True)
        alpha = np.loadtxt(folder / "keys", usecols=1, delimiter="\t", ndmin=1)
    phi = in_columns(weights.reshape(k, -1), words[: len(words) // k], X.shape[1])
    return Fitted(phi, np.maximum(alpha, 1e-5), seconds)  # it prints five decimals
