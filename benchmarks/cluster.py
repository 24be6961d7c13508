"""DaskGibbsLDA on local worker processes, against one thread."""

import argparse
import asyncio
import math
import resource
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import corpora
import dask.array as da
import distributed
import psutil
from adapters._shared import timed

from sklearn_gibbslda import GibbsLDA
from sklearn_gibbslda.distributed import DaskGibbsLDA
from sklearn_gibbslda.distributed._chain import sweeps_per_exchange

LOOPBACK = "127.0.0.1"


class Relay:
    """Stands between the client and the scheduler, to count and delay the bytes that pass."""

    def __init__(self, port: int, round_trip: float) -> None:
        self._port, self._delay, self.n_bytes = port, round_trip / 2, 0
        self._loop = asyncio.new_event_loop()
        server = self._loop.run_until_complete(asyncio.start_server(self._serve, LOOPBACK, 0))
        self.address = f"tcp://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _serve(self, reader, writer) -> None:
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self._port)
        await asyncio.gather(self._forward(reader, far_writer), self._forward(far_reader, writer))

    async def _forward(self, reader, writer) -> None:
        with suppress(ConnectionError):
            while data := await reader.read(2**20):
                self.n_bytes += len(data)
                self._loop.call_later(self._delay, writer.write, data)
        self._loop.call_later(self._delay, writer.close)


def loopback_bytes() -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(counter.bytes_sent for name, counter in counters.items() if name.startswith("lo"))


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)


@contextmanager
def connect(arguments) -> Iterator[tuple[distributed.Client, Relay | None]]:
    with distributed.LocalCluster(
        n_workers=arguments.workers,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        relay = Relay(cluster.scheduler.port, arguments.round_trip) if arguments.sizes else None
        with distributed.Client(relay.address if relay else cluster) as client:
            # The local fit does not pay for its imports either.
            client.run(__import__, DaskGibbsLDA.__module__)
            yield client, relay


def scattered(client, X, n_chunks: int) -> da.Array:
    step = math.ceil(X.shape[0] / n_chunks)
    parts = [X[start : start + step] for start in range(0, X.shape[0], step)]
    return da.concatenate(
        [
            da.from_delayed(future, part.shape, meta=part[:0, :0])
            for future, part in zip(client.scatter(parts, direct=False), parts, strict=True)
        ]
    )


def compare(X, train, test, k: int, seed: int) -> None:
    local, spread = GibbsLDA(k, random_state=seed), DaskGibbsLDA(k, random_state=seed)
    alone = timed(lambda: local.fit(train), time.perf_counter)
    together = timed(lambda: spread.fit(X), time.perf_counter)
    expected, found = local.perplexity(test), spread.to_local().perplexity(test)
    print(
        f"  perplexity {found:.0f} against {expected:.0f} ({found / expected - 1:+.1%}); "
        f"{together:.1f} s against {alone:.1f} s ({alone / together:.2f}x); "
        f"{spread.n_iter_} sweeps against {local.n_iter_}",
        flush=True,
    )


def measure_sizes(client, relay: Relay, X, test, k: int, seed: int) -> None:
    memory, moved, relayed = client.run(peak_bytes), loopback_bytes(), relay.n_bytes
    model = DaskGibbsLDA(k, random_state=seed).fit(X)
    relayed = relay.n_bytes - relayed
    moved = loopback_bytes() - moved - relayed  # the relay sends everything a second time
    growth = [peak - memory[worker] for worker, peak in client.run(peak_bytes).items()]
    per_look = math.ceil(5 / sweeps_per_exchange(round(model.topic_word_counts_.sum()), k))
    n_exchanges = len(model.log_likelihoods_) * per_look
    print(
        f"  perplexity {model.to_local().perplexity(test):.0f}; {model.n_iter_} sweeps; "
        f"MB through the client: {relayed / 1e6:.0f}, {relayed / n_exchanges / 1e6:.2f} an "
        f"exchange; MB moved in all: {moved / n_exchanges / 1e6:.1f} an exchange; "
        f"the workers' peaks grew by {sum(growth) / 1e6:.0f} MB together",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help=corpora.HELP)
    parser.add_argument("-k", type=int, default=20)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--chunks", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--sizes", action="store_true", help="report traffic and memory, not time")
    parser.add_argument("--round-trip", type=float, default=0, help="in seconds, with --sizes")
    arguments = parser.parse_args()
    with connect(arguments) as (client, relay):
        for corpus in arguments.corpora:
            train, test = corpora.split(corpora.load(corpus))
            X = scattered(client, train, arguments.chunks)
            print(
                f"{corpora.name_of(corpus)}, k={arguments.k}:",
                f"{train.shape[1]} words, {train.sum()} tokens",
            )
            for seed in range(arguments.seeds):
                if relay:
                    measure_sizes(client, relay, X, test, arguments.k, seed)
                else:
                    compare(X, train, test, arguments.k, seed)


if __name__ == "__main__":
    main()
