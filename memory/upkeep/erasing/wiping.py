"""The second half of an erasure: its bytes are wiped, by a later process if need be."""

import time
from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock, Timeout

from erstwhile.core.errors import StorageError
from erstwhile.core.scope import Scope
from erstwhile.index.storage import Storage
from erstwhile.store import erasure
from erstwhile.store.database import Database

WAIT_SECONDS = 30  # For a reader whose snapshot still holds the erased rows.
_TURN_SECONDS = 0.01  # How long the deleting keeps SQLite's write lock, and then leaves it to others.


def finish_erasures(storage: Storage, wait_seconds: float) -> bool:
    """False if that has to wait for a long reader, or for another process that is at it."""
    database = storage.database
    try:
        with _sole_wiper(database, wait_seconds):
            with database.transaction() as connection:
                epochs, retired = erasure.pending_scrubs(connection), erasure.retired_namespaces(connection)
            if not epochs:
                return True
            database.dialect.remove_backups()
            for scope in retired:
                _delete_in_turns(database, scope)
            with database.guarded():
                is_wiped = database.dialect.scrub(wait_seconds)
            storage.index.chroma.purge(epochs, lambda: {state.epoch for state in database.namespace_states()})
            if is_wiped:
                with database.transaction(write=True) as connection:
                    erasure.finish_scrubs(connection, epochs)
            return is_wiped
    except Timeout:
        return False
    except OSError as error:
        raise StorageError(f"{error.filename or database.dialect.file}: {error.strerror}.") from None


def _sole_wiper(database: Database, wait_seconds: float) -> AbstractContextManager[object]:
    file = database.dialect.file
    return FileLock(f"{file}.erasing", wait_seconds, mode=0o600) if file else nullcontext()


def _delete_in_turns(database: Database, scope: Scope) -> None:
    while True:
        with database.writing(scope, create=False) as tx:
            until = time.monotonic() + _TURN_SECONDS
            while time.monotonic() < until:
                if not erasure.delete_some_of_namespace(tx):
                    return
        time.sleep(_TURN_SECONDS)
