"""Lets a crowd of requests compute one after another, with the namespaces taking turns.

Threads that compete for the interpreter pass it to and fro at every statement and array operation, and so take
far longer over the same work.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from erstwhile.core import priority
from erstwhile.core.forks import around_fork
from erstwhile.core.scope import Scope

_LONGEST_ALONE = 0.03  # Then the next one starts beside it, so a slow request holds up nobody for long.


class _Line:
    def __init__(self) -> None:
        self._first_of: WeakValueDictionary[Scope, threading.Lock] = WeakValueDictionary()
        self._first_of_all, self._registering = threading.Lock(), threading.Lock()
        self._last_ended: threading.Event | None = None

    def wait(self, scope: Scope, ended: threading.Event) -> None:
        with self._registering:
            first_of_scope = self._first_of.setdefault(scope, threading.Lock())
        with first_of_scope, self._first_of_all:
            if self._last_ended:
                self._last_ended.wait(_LONGEST_ALONE)
            self._last_ended = ended


_line = _Line()


@contextmanager
def admitted(scope: Scope) -> Iterator[threading.Event]:
    """Setting the event lets the next one in early."""
    ended = threading.Event()
    try:
        if priority.is_crowded():
            _line.wait(scope, ended)
        yield ended
    finally:
        ended.set()


def _leave_parent() -> None:
    global _line
    _line = _Line()


around_fork(after_in_child=_leave_parent)
