"""How a long compiled loop learns that it should stop."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager


class _Thread(threading.local):
    signals: tuple[threading.Event, ...] = ()


_thread = _Thread()


def obeyed() -> tuple[threading.Event, ...]:
    """The signals that stop kernels on the calling thread."""
    return _thread.signals


@contextmanager
def obeying(*signals: threading.Event) -> Iterator[None]:
    """Make kernels on the calling thread stop once any of `signals` is set."""
    before, _thread.signals = _thread.signals, signals
    try:
        yield
    finally:
        _thread.signals = before


def poll() -> None:
    """Raise if the work was cancelled. Entering Python also delivers a pending Ctrl-C."""
    for signal in _thread.signals:
        if signal.is_set():
            raise CancelledError
