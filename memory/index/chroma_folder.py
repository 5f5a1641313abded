"""Embedded Chroma, made safe for several processes and for crashes.

Chroma caches its index per process, and a stale writer destroys another's vectors. So every operation takes
a file lock and compares a generation token, and the client is reopened if another process wrote. A crash
during a write can leave files that segfault the next reader, so a doubtful folder is deleted unopened.
"""

import os
import secrets
import shutil
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from erstwhile.core.errors import StorageError
from erstwhile.core.forks import abandon, around_fork
from erstwhile.index.chroma import Chroma, client_settings
from erstwhile.store.interrupts import interruptible

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from chromadb.api.models.Collection import Collection

_DIRTY = "dirty".ljust(32)
_LOCK_WAIT_SECONDS = 120

# Chroma shares one system per path within a process, and closes it only with its last client.
_folders: dict[Path, "ChromaFolder"] = {}


def chroma_folder(path: Path) -> "ChromaFolder":
    return _folders.get(path) or _folders.setdefault(path, ChromaFolder(path))


def _leave_parent() -> None:
    """Chroma's core starts its threads once in a process. A child has none of them, and would wait for ever."""
    for folder in _folders.values():
        abandon(folder)
    _folders.clear()
    ChromaFolder.can_run = "chromadb_rust_bindings" not in sys.modules


around_fork(after_in_child=_leave_parent)


class ChromaFolder(Chroma):
    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        super().__init__()
        self._path = path
        self._state = path / "generation"
        self._threads = threading.RLock()
        self._processes = FileLock(
            path.with_suffix(".lock"), _LOCK_WAIT_SECONDS, mode=0o600, poll_interval=0.002
        )
        self._depth = 0
        self._generation: str | None = None
        self._sizes: dict[str, int] = {}
        self._loaded_files = False

    def size(self, epoch: str) -> int:
        with self.held():
            if epoch not in self._sizes:
                size = super().size(epoch)
                self._sizes[epoch] = size
            return self._sizes[epoch]

    def drop(self, epoch: str) -> None:
        if self.can_run:
            super().drop(epoch)
        else:
            self.purge([epoch])

    def purge(self, epochs: Sequence[str]) -> None:
        """Deleted vectors stay in Chroma's files, so the whole folder goes. It refills on use."""
        with self.held():
            self._delete_folder()

    def close(self) -> None:
        with self._threads:
            super().close()
            self._generation, self._sizes = None, {}

    @interruptible
    def held(self) -> Generator[None, None, None]:
        try:
            with self._threads, self._processes:
                self._depth += 1
                try:
                    if self._depth == 1:
                        self._catch_up()
                    yield
                finally:
                    self._depth -= 1
                if self._loaded_files and self._generation:
                    os.utime(self._state)  # Loading a collection can rewrite its files.
                    self._loaded_files = False
        except OSError as error:
            raise StorageError(f"The Chroma folder {self._path} can't be used: {error}.") from error

    def _catch_up(self) -> None:
        try:
            generation = self._state.read_text(encoding="ascii", errors="replace")
        except OSError:
            generation = _DIRTY
        if generation == self._generation:
            return
        self.close()
        if generation == _DIRTY or self._changed_behind_us():
            self._delete_folder()
        else:
            self._generation = generation

    def _changed_behind_us(self) -> bool:
        """Index files newer than the token were not written by a finished operation of ours."""
        newest = self._state.stat().st_mtime_ns
        folders = [entry for entry in os.scandir(self._path) if entry.is_dir()]
        files = (entry for folder in folders for entry in (folder, *os.scandir(folder)))
        return any(entry.stat().st_mtime_ns > newest for entry in files)

    def _delete_folder(self) -> None:
        self.close()
        if self._path.is_dir():
            self._state.unlink(missing_ok=True)  # First, so that a half-deleted folder is never trusted.
            shutil.rmtree(self._path)
        else:
            self._path.unlink(missing_ok=True)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._connected()
        self._write_state(_DIRTY)
        self._sizes = {}
        try:
            yield
        except BaseException:
            self.close()
            raise
        self._start_generation()

    def _start_generation(self) -> None:
        self._generation = secrets.token_hex(16)
        self._write_state(self._generation)

    def _write_state(self, token: str) -> None:
        # In place and at one length, which needs no new space on a full disk.
        with os.fdopen(os.open(self._state, os.O_WRONLY | os.O_CREAT, 0o600), "w") as state:
            state.write(token)
            state.flush()
            os.fsync(state.fileno())

    def _connect(self) -> "ClientAPI":
        import chromadb

        if not self.can_run:
            raise StorageError(
                "Embedded Chroma can't run in a process forked from one that had used it. "
                "Searches here score the database's vectors instead."
            )
        is_new = not self._state.exists()
        self._path.mkdir(mode=0o700, exist_ok=True)
        settings = client_settings(chroma_api_impl="chromadb.api.rust.RustBindingsAPI")
        try:
            client = chromadb.PersistentClient(self._path, settings)
        except BaseException:
            _forget_system(self._path)
            raise
        if is_new:
            self._start_generation()
        return client

    def _collection(self, epoch: str, *, create: bool = False) -> "Collection | None":
        if epoch not in self._collections and len(self._collections) >= _most_open_collections():
            Chroma.close(self)
        self._loaded_files = True
        return super()._collection(epoch, create=create)

    def _recover(self) -> None:
        self.close()
        with suppress(OSError):
            self._delete_folder()


def _forget_system(path: Path) -> None:
    """Chroma keeps a system that failed to start, and would hand it to every later client."""
    from chromadb.api.shared_system_client import SharedSystemClient

    SharedSystemClient._identifier_to_system.pop(str(path), None)
    SharedSystemClient._identifier_to_refcount.pop(str(path), None)


def _most_open_collections() -> int:
    """How many collections can never be evicted, which silently loses their newest vectors.

    Chroma's cache has a fifth as many places as the descriptor limit, spread by hash over 64 shards.
    """
    if sys.platform == "win32":
        return 1
    import resource

    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(1, min(32, descriptors // 5 // 64))
