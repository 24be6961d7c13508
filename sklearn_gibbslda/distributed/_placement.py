"""Which worker should hold which chunk.

Dask weighs the cost of moving a chunk against one short task, not against the hundreds that
will follow, so by itself it leaves a new worker idle. It treats these places as preferences.
"""

from collections.abc import Mapping, Sequence


def balance(
    sizes: Sequence[int], threads: Mapping[str, int], places: Sequence[str | None]
) -> list[str]:
    """A worker for each chunk that evens out the work of `threads`, moving few from `places`."""
    held: dict[str, list[int]] = {worker: [] for worker in sorted(threads)}
    loads = dict.fromkeys(held, 0)

    def duration(worker: str, change: int = 0) -> float:
        return (loads[worker] + change) / threads[worker]

    def soonest(chunk: int) -> str:
        return min(held, key=lambda worker: duration(worker, sizes[chunk]))

    def give(chunk: int, worker: str) -> None:
        held[worker].append(chunk)
        loads[worker] += sizes[chunk]

    for chunk in sorted(range(len(sizes)), key=lambda c: (places[c] not in held, -sizes[c])):
        place = places[chunk]
        give(chunk, place if place is not None and place in held else soonest(chunk))
    while True:
        slowest = max(held, key=duration)
        for chunk in sorted(held[slowest], key=sizes.__getitem__, reverse=True):
            if duration(taker := soonest(chunk), sizes[chunk]) < duration(slowest):
                held[slowest].remove(chunk)
                loads[slowest] -= sizes[chunk]
                give(chunk, taker)
                break
        else:
            worker_of = {chunk: worker for worker, chunks in held.items() for chunk in chunks}
            return [worker_of[chunk] for chunk in range(len(sizes))]
