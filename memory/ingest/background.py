"""Keeps a memory up to date while a process lives: extracts what is due, and syncs watched folders."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from erstwhile.errors import ErstwhileError
from erstwhile.models import Collection, SyncReport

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


def log_failures(report: SyncReport) -> None:
    for message in report.failed_files:
        _log.warning("%s", message)


def watch(
    listed: Callable[[], list[Collection]], sync: Callable[[Collection], None], stop: threading.Event
) -> None:
    """Syncs each collection now and when its files change. Returns when stopped, or when the list changes."""

    def present() -> list[Collection]:
        return [collection for collection in listed() if Path(collection.path).is_dir()]

    if not (watched := present()):
        return
    import watchfiles

    logging.getLogger("watchfiles").setLevel(logging.WARNING)
    paths = {collection.path for collection in watched}
    # The first sync follows the start of watching, so no change falls between them.
    changes = watchfiles.watch(
        *paths, stop_event=stop, rust_timeout=1000, yield_on_timeout=True, raise_interrupt=True
    )
    for count, batch in enumerate(changes):
        for collection in watched:
            if not count or any(Path(path).is_relative_to(collection.path) for _, path in batch):
                sync(collection)
        if present() != watched:
            return
