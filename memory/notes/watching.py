"""Syncs collections as their files change."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from erstwhile.core.models.ingestion import Collection, SyncReport

_log = logging.getLogger("erstwhile")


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
