"""Lets bulk work give way to short requests in the same process.

Python runs one thread at a time, and a thread that computes takes the interpreter back whenever another waits
for the database. A query does that a hundred times, so beside an upload it would take many times as long.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

_URGENT_FOR = 0.25  # A request that takes longer is waiting for a model, or is no short one.
_BUSY_FOR = 2.0
_CROWD = 4
_LEAST_RUN, _LONGEST_PAUSE = 0.001, 0.06
_PAUSE_PER_RUN = 3  # So bulk work keeps a quarter of the time, however many requests there are.


@dataclass
class _Pace:
    resumed_at: float = field(default_factory=time.monotonic)


_requests: dict[object, float] = {}
_last_ended = (-_BUSY_FOR, 0)  # When, and in which thread.
_request: ContextVar[object] = ContextVar("request", default=None)
_pace: ContextVar[_Pace | None] = ContextVar("pace", default=None)


@contextmanager
def urgent() -> Iterator[None]:
    """For a request that someone is waiting on."""
    global _last_ended
    if _request.get() or _pace.get():
        yield
        return
    request = object()
    _request.set(request)
    try:
        _requests[request] = time.monotonic()
        yield
    finally:
        if _requests.pop(request, None):
            _last_ended = (time.monotonic(), threading.get_ident())
        _request.set(None)


@contextmanager
def patient() -> Iterator[None]:
    """For bulk work, even if a request asked for it. Only here does `give_way` pause."""
    _requests.pop(_request.get(), None)
    with _paced(_Pace()):
        yield


def without_pauses() -> AbstractContextManager[None]:
    """For as long as a lock is held that requests need."""
    return _paced(None)


@contextmanager
def _paced(pace: _Pace | None) -> Iterator[None]:
    before = _pace.get()
    try:
        _pace.set(pace)
        yield
    finally:
        _pace.set(before)


def give_way() -> None:
    if not _requests or not (pace := _pace.get()):
        return
    if (ran := time.monotonic() - pace.resumed_at) >= _LEAST_RUN:
        until = time.monotonic() + min(_PAUSE_PER_RUN * ran, _LONGEST_PAUSE)
        while _is_any_urgent() and time.monotonic() < until:
            time.sleep(0.003)
        pace.resumed_at = time.monotonic()


def is_busy() -> bool:
    """Whether other threads have had requests lately, so that bulk work should take small steps."""
    at, thread = _last_ended
    return _is_any_urgent() or (time.monotonic() - at < _BUSY_FOR and thread != threading.get_ident())


def is_crowded() -> bool:
    """Whether so many requests are under way that they finish sooner in order than side by side."""
    since = time.monotonic() - _BUSY_FOR
    return sum(began > since for began in _requests.copy().values()) >= _CROWD


def _is_any_urgent() -> bool:
    return max(_requests.copy().values(), default=-_URGENT_FOR) > time.monotonic() - _URGENT_FOR
