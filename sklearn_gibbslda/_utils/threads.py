"""Plain threads around kernels that release the GIL.

No pool outlives the call that made it, so a forked process inherits none.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

import joblib
from joblib.parallel import get_active_backend

from .._kernels import interrupts

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_threads(n_jobs: int | None) -> int:
    """Threads for `n_jobs`, within the cores that are this process's to use."""
    wanted = joblib.effective_n_jobs(n_jobs)
    if wanted == 1:
        return 1
    if get_active_backend()[0].nesting_level:
        # Inside a joblib worker. Process back ends publish its share of the cores here.
        wanted = min(wanted, int(os.environ.get("OMP_NUM_THREADS", "1").partition(",")[0]))
    return max(1, min(wanted, joblib.cpu_count()))


class Team:
    """The calling thread and `n_threads - 1` helpers."""

    def __init__(self, n_threads: int = 1) -> None:
        self.n_threads = n_threads
        self._helpers = ThreadPoolExecutor(n_threads - 1) if n_threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._helpers is not None:
            self._helpers.shutdown()

    def run(self, work: Callable[[], Any], at_most: int) -> None:
        """Call `work` on up to `at_most` threads. A failure in one stops them all."""
        n_threads = min(self.n_threads, at_most)
        if self._helpers is None or n_threads < 2:
            work()
            return
        cancelled = threading.Event()
        failures: list[BaseException] = []

        def share() -> None:
            try:
                with interrupts.obeying(cancelled):
                    work()
            except CancelledError:
                pass
            except BaseException as failure:
                failures.append(failure)
                cancelled.set()

        try:
            helping = [self._helpers.submit(share) for _ in range(n_threads - 1)]
            share()
            wait(helping)
        finally:
            cancelled.set()
        if failures:
            raise failures[0]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function` of each item, in order."""
        tasks = list(enumerate(items))
        pending = iter(tasks)
        results: dict[int, Result] = {}

        def work() -> None:
            for index, item in pending:
                interrupts.poll()
                results[index] = function(item)

        self.run(work, len(tasks))
        return [results[index] for index, _ in tasks]
