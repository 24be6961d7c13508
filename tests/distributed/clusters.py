"""Local clusters on the loopback address, and a corpus to fit on them."""

import logging
import time

import dask.array as da
import distributed

from sklearn_gibbslda.datasets import make_corpus

CORPUS = make_corpus(700, 200, 5, doc_length=40, random_state=0)
X, HELD_OUT = CORPUS.X[:600], CORPUS.X[600:]
LOOPBACK = dict(
    threads_per_worker=1, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0",
    scheduler_kwargs={"dashboard": False}, silence_logs=logging.ERROR,
)  # fmt: skip


def start_cluster(n_workers, processes=False, **options):
    return distributed.Client(n_workers=n_workers, processes=processes, **LOOPBACK, **options)


def chunked(X, rows=(250, 0, 200, 150)):
    return da.from_array(X, chunks=(rows, -1), asarray=False)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
