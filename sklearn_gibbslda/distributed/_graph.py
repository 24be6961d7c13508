"""The tasks of one step of a fit, each with the worker that should run it."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from dask.task_spec import Task, TaskRef

from . import _chunks

# The start of every key that a running fit holds.
PREFIX = "gibbslda-"
# The most values that one task adds up. Two levels then serve 64 workers.
_FAN_IN = 8


def new_name(what: str) -> str:
    return f"{PREFIX}{what}-{uuid.uuid4().hex}"


class Graph:
    """A task's result is passed to another as a reference, as a future is."""

    def __init__(self, places: Sequence[str | None]) -> None:
        self.places = places  # of the chunks
        self.tasks: dict[Any, Task] = {}
        self.workers: dict[Any, str | None] = {}
        self._token = uuid.uuid4().hex[:16]

    def add(
        self, chunk: int, function: Callable[..., Any], *arguments: Any, name: str | None = None
    ) -> TaskRef:
        """A task that should run where this chunk is."""
        name = name or PREFIX + function.__name__.replace("_", "-")
        arguments = tuple(TaskRef(a.key) if isinstance(a, TaskRef) else a for a in arguments)
        key = f"{name}-{self._token}", len(self.tasks)
        self.tasks[key], self.workers[key] = Task(key, function, *arguments), self.places[chunk]
        return TaskRef(key)

    def sum(self, parts: Sequence[TaskRef]) -> TaskRef:
        """The sum of a value for each chunk: first within each worker, then up a tree."""
        by_worker: dict[str | None, list[tuple[int, TaskRef]]] = {}
        for chunk, part in enumerate(parts):
            by_worker.setdefault(self.places[chunk], []).append((chunk, part))
        return self._sum([self._sum(group) for group in by_worker.values()], at_least_once=False)[1]

    def _sum(
        self, level: list[tuple[int, TaskRef]], at_least_once: bool = True
    ) -> tuple[int, TaskRef]:
        # Even a lone state gets a task on its own worker, so that only its sums travel.
        if len(level) == 1 and not at_least_once:
            return level[0]
        sums = []
        for first in range(0, len(level), _FAN_IN):
            chunks, parts = zip(*level[first : first + _FAN_IN], strict=True)
            sums.append((chunks[0], self.add(chunks[0], _chunks.add, *parts)))
        return self._sum(sums, at_least_once=False)
