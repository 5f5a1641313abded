"""Repeats background work while a process lives."""

import logging
import threading
from collections.abc import Callable

from erstwhile.core.errors import ErstwhileError

_POLL_SECONDS = 0.5
_PAUSE_AFTER_ERROR = 3.0
_log = logging.getLogger("erstwhile")


def repeat(step: Callable[[], list[str]], stop: threading.Event) -> None:
    """Runs `step` until stopped, through any failure. Each of its errors is logged once in a row."""
    logged: list[str] = []
    pause = _POLL_SECONDS
    while not stop.wait(pause):
        try:
            errors = step()
        except ErstwhileError as error:
            errors = [str(error)]
        except Exception as error:  # Only its type, since its message might quote a conversation.
            errors = [f"Unexpected {type(error).__name__} in background work."]
        for message in errors:
            if message not in logged:
                _log.warning("%s", message)
        logged, pause = errors, _PAUSE_AFTER_ERROR if errors else _POLL_SECONDS
