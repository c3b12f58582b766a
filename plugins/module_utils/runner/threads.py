"""Threads that work beside the main one. They block the signals, so that a timeout interrupts the main thread."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


def start(work: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGALRM, signal.SIGTERM))
        work()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


@contextlib.contextmanager
def alongside(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run `work` during the block. When the block ends, set the event that `work` was given, and wait for it."""
    ended = threading.Event()
    thread = start(lambda: work(ended))
    try:
        yield
    finally:
        ended.set()
        thread.join()
