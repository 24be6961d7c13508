"""DaskGibbsLDA on local worker processes, against one thread."""

import argparse
import math
import tracemalloc

import corpora
import dask.array as da
import distributed
import psutil
from adapters._shared import timed

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.distributed import DaskGibbsLDA


def loopback_bytes():
    counters = psutil.net_io_counters(pernic=True)
    return sum(counter.bytes_sent for name, counter in counters.items() if name.startswith("lo"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help=corpora.HELP)
    parser.add_argument("-k", type=int, default=20)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--chunks", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--memory", action="store_true", help="report the client's peak instead")
    arguments = parser.parse_args()
    with distributed.Client(
        n_workers=arguments.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as client:
        for corpus in arguments.corpora:
            train, test = corpora.split(corpora.load(corpus))
            step = math.ceil(train.shape[0] / arguments.chunks)
            parts = [train[start : start + step] for start in range(0, train.shape[0], step)]
            X = da.concatenate(
                [
                    da.from_delayed(future, part.shape, meta=part[:0, :0])
                    for future, part in zip(client.scatter(parts), parts, strict=True)
                ]
            )
            print(
                f"{corpora.name_of(corpus)}, k={arguments.k}:",
                f"{train.shape[1]} words, {train.sum()} tokens",
            )
            if arguments.memory:
                tracemalloc.start()
                DaskGibbsLDA(arguments.k, tol=None, max_iter=10, random_state=0).fit(X)
                print(f"  client's peak {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
                tracemalloc.stop()
            else:
                for seed in range(arguments.seeds):
                    compare(X, train, test, arguments.k, seed)


def compare(X, train, test, k, seed):
    local, spread = GibbsLDA(k, random_state=seed), DaskGibbsLDA(k, random_state=seed)
    alone, before = timed(lambda: local.fit(train)), loopback_bytes()
    together = timed(lambda: spread.fit(X))
    moved = (loopback_bytes() - before) / spread.n_iter_
    expected, found = local.perplexity(test), spread.to_local().perplexity(test)
    print(
        f"  perplexity {found:.0f} against {expected:.0f} ({found / expected - 1:+.1%}); "
        f"{together:.1f} s against {alone:.1f} s ({alone / together:.2f}x); "
        f"{spread.n_iter_} sweeps against {local.n_iter_}; {moved / 1e6:.2f} MB moved a sweep",
        flush=True,
    )


if __name__ == "__main__":
    main()
