"""Repeats background work while a process lives."""

import logging
import threading
from collections.abc import Callable, Sequence

from erstwhile.core import priority
from erstwhile.core.errors import ErstwhileError

Step = Callable[[], list[str]]  # It returns its errors.
_POLL_SECONDS = 0.5
_PAUSE_AFTER_ERROR = 3.0
_log = logging.getLogger("erstwhile")


def side_by_side(steps: Sequence[Step], stop: threading.Event) -> None:
    """Repeats each step in a thread of its own. The first has this one, and Ctrl-C in it stops them all."""
    others = [
        threading.Thread(target=repeat, args=(step, stop), daemon=True, name="erstwhile")
        for step in steps[1:]
    ]
    for thread in others:
        thread.start()
    try:
        repeat(steps[0], stop)
    finally:
        stop.set()
        for thread in others:
            thread.join()


def repeat(step: Step, stop: threading.Event) -> None:
    """Runs `step` until stopped, through any failure. Each of its errors is logged once in a row."""
    logged: list[str] = []
    pause = _POLL_SECONDS
    while not stop.wait(pause):
        pause = _PAUSE_AFTER_ERROR
        try:
            with priority.patient():
                errors = step()
            pause = _POLL_SECONDS  # Those are single namespaces' errors, which must not slow the others.
        except ErstwhileError as error:
            errors = [str(error)]
        except Exception as error:  # Only its type, since its message might quote a conversation.
            errors = [f"Unexpected {type(error).__name__} in background work."]
        for message in errors:
            if message not in logged:
                _log.warning("%s", message)
        logged = errors
