"""Runs, in a thread of its own, the writes that a search finds wanting but must not wait for."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress

from erstwhile.core import priority
from erstwhile.core.errors import ErstwhileError


class Errands:
    """One that fails is dropped, since the next search or worker will find the same need."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[Hashable, threading.Thread] = {}

    def start(self, name: Hashable, errand: Callable[[], object]) -> None:
        def run() -> None:
            try:
                with priority.patient(), suppress(ErstwhileError):
                    errand()
            finally:
                with self._lock:
                    del self._running[name]

        with self._lock, suppress(RuntimeError):  # No thread can start while Python is exiting.
            if name not in self._running:
                # No daemon: an exit in the middle of Chroma's write would cost its folder.
                thread = threading.Thread(target=run, name="erstwhile-errand", daemon=False)
                thread.start()
                self._running[name] = thread

    def wait(self) -> None:
        with self._lock:
            threads = list(self._running.values())
        for thread in threads:
            thread.join()
