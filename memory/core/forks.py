"""Keeps a forked process from using its parent's locks, threads and connections."""

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from itertools import dropwhile
from traceback import walk_stack
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
FORK_WAIT_SECONDS = 10  # For other threads to reach a safe point.
_watched: "weakref.WeakKeyDictionary[Any, Callable[[Any], None]]" = weakref.WeakKeyDictionary()


def around_fork(**hooks: Callable[[], None]) -> None:
    """Takes `before`, `after_in_parent` and `after_in_child`."""
    if hasattr(os, "register_at_fork"):  # Windows has no fork.
        os.register_at_fork(**hooks)


def renew_after_fork(owner: T, renew: Callable[[T], None]) -> None:
    """Calls `renew(owner)` in each child, for as long as the owner lives."""
    _watched[owner] = renew


def abandon(inherited: object) -> None:
    """Never frees it, even at exit: that would wait for the parent's threads, or undo the parent's work."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def _renew_all() -> None:
    for owner, renew in list(_watched.items()):
        renew(owner)


def _finish_lazy_imports() -> None:
    """A module that another thread is importing would stay locked in the child for ever."""
    deadline, me = time.monotonic() + FORK_WAIT_SECONDS, threading.get_ident()
    while time.monotonic() < deadline and any(
        thread != me and _is_importing_for_us(frame) for thread, frame in sys._current_frames().items()
    ):
        time.sleep(0.02)


def _is_importing_for_us(innermost: FrameType) -> bool:
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in walk_stack(innermost))
    importers = dropwhile(lambda name: name != "importlib._bootstrap", modules)
    return any(name.startswith("erstwhile.") for name in importers)


around_fork(before=_finish_lazy_imports, after_in_child=_renew_all)
