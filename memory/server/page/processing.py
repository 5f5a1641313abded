"""Runs "Process now" beside the request, which a slow model would otherwise hold for minutes."""

import logging
import threading
from dataclasses import dataclass

from erstwhile.core.errors import ErstwhileError
from erstwhile.core.models.processing import ProcessReport, Progress
from erstwhile.facade import Memory

_SHUTDOWN_SECONDS = 20


class _ShutdownError(Exception):
    pass


@dataclass
class Run:
    progress: Progress | None = None
    report: ProcessReport | None = None  # Set when it is over.


class Runs:
    """At most one for each namespace."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._lock, self._stop = memory, threading.Lock(), threading.Event()
        self._runs: dict[str, tuple[Run, threading.Thread]] = {}

    def start(self, namespace: str) -> None:
        with self._lock:
            if namespace not in self._runs or self._runs[namespace][0].report:
                run = Run()
                thread = threading.Thread(target=self._process, args=(namespace, run), daemon=True)
                self._runs[namespace] = run, thread
                thread.start()

    def look(self, namespace: str) -> Run | None:
        """One that is over is told of once."""
        with self._lock:
            run, _ = self._runs.get(namespace, (None, None))
            if run and run.report:
                del self._runs[namespace]
            return run

    def stop(self) -> None:
        """Work in flight goes back to the queue."""
        self._stop.set()
        for _, thread in list(self._runs.values()):
            thread.join(_SHUTDOWN_SECONDS)

    def _process(self, namespace: str, run: Run) -> None:
        def follow(progress: Progress) -> None:
            if self._stop.is_set():
                raise _ShutdownError
            run.progress = progress

        try:
            run.report = self._memory.process(namespace=namespace, on_progress=follow)
        except _ShutdownError:
            return
        except Exception as error:  # Another's message might quote a conversation.
            cause = error if isinstance(error, ErstwhileError) else f"Unexpected {type(error).__name__}."
            logging.getLogger("erstwhile").warning("%s", cause)
            run.report = ProcessReport(errors=["Processing stopped; the server's log says why."])
