"""SQLite connections that let go of their locks when closed, and are never carried across a fork.

SQLite counts its file locks per process, and a child inherits the count without the locks. Its writes then
go to a log that the parent deletes. So every connection is closed before a fork, and reopened on demand.
"""

import sqlite3
import threading
import time
import weakref
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from erstwhile.core.errors import StorageError
from erstwhile.core.forks import FORK_WAIT_SECONDS, abandon, around_fork

_PAUSE_SECONDS = 0.25

_gate = threading.RLock()  # Held across a fork, and to change the two sets.
_pools: "weakref.WeakSet[Pool]" = weakref.WeakSet()
_open: "weakref.WeakSet[Connection]" = weakref.WeakSet()
_carried_across: set[Path] = set()
_raw_files: dict[Path, FileIO] = {}


class Connection(sqlite3.Connection):
    file: Path
    is_closed = False
    is_single_use = False
    # Not a WeakSet, whose callback would swallow a Ctrl-C that struck in it.
    _cursors: tuple[weakref.ref[sqlite3.Cursor], ...] = ()

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(*arguments, **options)
        self._cursors = (*(known for known in self._cursors if known()), weakref.ref(cursor))
        return cursor

    def close(self) -> None:
        # SQLite keeps its locks and snapshot while a cursor lives, and an interrupted call's traceback keeps one.
        with suppress(sqlite3.Error):
            for cursor in filter(None, (known() for known in self._cursors)):
                cursor.close()
            self.rollback()
        super().close()
        self.is_closed = True
        if self.file in _raw_files:
            _close_unused_raw_files()


class Pool(sa.QueuePool):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        with _gate:
            _pools.add(self)

    def connect(self) -> sa.PoolProxiedConnection:
        with _gate:
            pass  # Waits while a fork is being prepared.
        return super().connect()

    def _do_return_conn(self, record: sa.pool.ConnectionPoolEntry) -> None:
        if getattr(record.dbapi_connection, "is_single_use", False):
            record.close()
        super()._do_return_conn(record)


def open_connection(file: Path, options: str, timeout: float) -> Connection:
    if file in _carried_across:
        raise StorageError(
            f"{file} was in the middle of a transaction when this process was forked, so it can't be used "
            "safely here. Fork between calls, or start the process with 'spawn'. Nothing was changed."
        )
    with _gate:
        connection = sqlite3.connect(
            file.as_uri() + options,
            uri=True,
            timeout=timeout,
            isolation_level=None,
            check_same_thread=False,
            factory=Connection,
        )
        connection.file = file
        _open.add(connection)
    return connection


def raw_file(file: Path) -> FileIO:
    """The file's bytes. Closing it would drop this process's locks, so it lasts while any connection does."""
    with _gate:
        if file not in _raw_files:
            _raw_files[file] = FileIO(file, "r+")
        return _raw_files[file]


def _close_unused_raw_files() -> None:
    with _gate:
        for file in _raw_files.keys() - {connection.file for connection in _still_open()}:
            _raw_files.pop(file).close()


def _still_open() -> list[Connection]:
    return [connection for connection in _open if not connection.is_closed]


def _close_all_before_fork() -> None:
    deadline = time.monotonic() + (FORK_WAIT_SECONDS if threading.active_count() > 1 else 0)
    _gate.acquire()
    while not _drain(min(deadline, time.monotonic() + _PAUSE_SECONDS)) and time.monotonic() < deadline:
        _gate.release()  # A thread at the gate may hold a lock that one in a transaction is waiting for.
        time.sleep(0.01)
        _gate.acquire()


def _drain(deadline: float) -> bool:
    while True:
        for pool in _pools:
            pool.dispose()
        if not _still_open():
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.002)


def _resume_in_parent() -> None:
    _gate.release()


def _resume_in_child() -> None:
    global _gate
    _gate = threading.RLock()
    for connection in _still_open():
        abandon(connection)
        _carried_across.add(connection.file)
    _open.clear()
    _close_unused_raw_files()


around_fork(before=_close_all_before_fork, after_in_parent=_resume_in_parent, after_in_child=_resume_in_child)
