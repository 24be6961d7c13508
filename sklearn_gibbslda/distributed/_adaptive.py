"""Telling an adaptive cluster about the work to come.

Dask sizes a cluster by the tasks that it can see, and a fit shows it only one short step at a
time: left alone, it would add no worker, and close those that it finds between two steps.
"""

import math
from typing import Any

import dask
import distributed
from dask.task_spec import Task
from dask.utils import parse_timedelta

from ._graph import PREFIX, new_name


class KeepChunkHolders(distributed.SchedulerPlugin):
    """Spares the workers of a running fit. It has no state, so it need never be removed."""

    name = PREFIX + "keep-chunk-holders"
    idempotent = True

    def valid_workers_downscaling(self, scheduler: Any, workers: list[Any]) -> list[Any]:
        return [
            worker
            for worker in workers
            if not any(task.prefix.name.startswith(PREFIX) for task in worker.has_what)
        ]


def ask_for_threads(client: distributed.Client, n_threads: int) -> list[distributed.Future]:
    """Tasks that stand for later steps. No worker can run them; dropping them ends the request."""
    per_thread = parse_timedelta(
        dask.config.get("distributed.adaptive.target-duration")
    ) / parse_timedelta(dask.config.get("distributed.scheduler.unknown-task-duration"))
    name = new_name("later-steps")
    keys = [(name, i) for i in range(math.floor(per_thread * (n_threads - 1)) + 1)]
    tasks = {key: Task(key, int) for key in keys}
    return client.get(tasks, keys, sync=False, resources={PREFIX + "never": 1})
