"""How a long compiled loop learns that it should stop."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

_thread = threading.local()


@contextmanager
def obeying(cancelled: threading.Event) -> Iterator[None]:
    """Make kernels on the calling thread stop once `cancelled` is set."""
    _thread.cancelled = cancelled
    try:
        yield
    finally:
        _thread.cancelled = None


def poll() -> None:
    """Raise if the work was cancelled. Entering Python also delivers a pending Ctrl-C."""
    cancelled = getattr(_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError
