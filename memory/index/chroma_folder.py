"""One collection in a folder of its own, made safe for several processes and for crashes.

Chroma caches its index per process, and a stale writer destroys another's vectors. So every operation takes
a file lock and compares a generation token, and the client is reopened if another process wrote. A crash
during a write can leave files that segfault the next reader, so a doubtful folder is deleted unopened.
"""

import os
import re
import secrets
import shutil
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from erstwhile.core.errors import StorageError
from erstwhile.index.chroma import Chroma, client_settings
from erstwhile.store.interrupts import interruptible

if TYPE_CHECKING:
    from chromadb.api import ClientAPI
    from chromadb.api.models.Collection import Collection

_DIRTY = "dirty".ljust(32)
_SOUND = re.compile(r"[0-9a-f]{16} \d{15}")
_DATABASE = "chroma.sqlite3"
_LOCK_WAIT_SECONDS = 120
_ORIGINAL, _LONG_AGO = "original", 10**9  # An empty file, dated 2001 until a copy gives it the day's date.


class ChromaFolder(Chroma):
    """The state file holds the generation and the collection's size, so that asking for that opens nothing."""

    _empty_database = b""  # Copying it spares each new folder Chroma's migrations, and their many syncs.

    def __init__(self, path: Path, lock: Path) -> None:
        from filelock import FileLock

        super().__init__()
        self._path, self._locks = path, lock.parent
        self._state = path / "generation"
        self._threads = threading.RLock()
        self._processes = FileLock(lock, _LOCK_WAIT_SECONDS, mode=0o600, poll_interval=0.002)
        self._depth = 0
        self._generation: str | None = None
        self._loaded_files = False

    def size(self, epoch: str) -> int:
        with self.held(epoch):
            return int(self._generation.split()[1]) if self._generation else 0

    def drop(self, epoch: str) -> None:
        """Deleted vectors would stay in Chroma's files, so the whole folder goes."""
        with self.held(epoch):
            self._delete_folder()

    def close(self) -> None:
        with self._threads:
            super().close()
            self._generation = None

    def close_if_idle(self) -> bool:
        if not self._threads.acquire(blocking=False):
            return False
        try:
            if not self._depth:
                self.close()
            return not self._depth
        finally:
            self._threads.release()

    @interruptible
    def held(self, epoch: str) -> Generator[None, None, None]:
        try:
            self._locks.mkdir(mode=0o700, exist_ok=True)
            with self._threads, self._processes:
                self._depth += 1
                try:
                    if self._depth == 1:
                        self._catch_up()
                    yield
                finally:
                    self._depth -= 1
                if self._loaded_files and self._generation and not self._depth:
                    self._blank_unused_files()
                    os.utime(self._state)  # Loading a collection can rewrite its files.
                    self._loaded_files = False
        except OSError as error:
            raise StorageError(f"The Chroma folder {self._path} can't be used: {error}.") from error

    def _blank_unused_files(self) -> None:
        """Until its first flush, Chroma fills these with uninitialised memory, which may be anyone's text."""
        for links in self._path.glob("*/link_lists.bin"):
            for name in () if links.stat().st_size else ("data_level0.bin", "length.bin"):
                with links.with_name(name).open("r+b") as file:
                    if (held := file.read()) != (zeros := bytes(len(held))):
                        file.seek(0)
                        file.write(zeros)

    def _catch_up(self) -> None:
        generation = _read_state(self._path)
        if generation == self._generation:
            return
        self.close()
        if is_doubtful(self._path):
            self._delete_folder()
        else:
            self._generation = generation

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
        try:
            yield
            size = sum(collection.count() for collection in self._collections.values())
        except BaseException:
            self.close()
            raise
        self._start_generation(size)

    def _start_generation(self, size: int) -> None:
        self._generation = f"{secrets.token_hex(8)} {size:015}"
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
        for folder in (self._path.parent, self._path):
            folder.mkdir(mode=0o700, exist_ok=True)
        if is_new and ChromaFolder._empty_database:
            (self._path / _DATABASE).write_bytes(ChromaFolder._empty_database)
        settings = client_settings(chroma_api_impl="chromadb.api.rust.RustBindingsAPI")
        try:
            client = chromadb.PersistentClient(self._path, settings)
        except BaseException:
            _forget_system(self._path)
            raise
        if is_new:
            (self._path / _ORIGINAL).touch()
            os.utime(self._path / _ORIGINAL, (_LONG_AGO, _LONG_AGO))
            ChromaFolder._empty_database = (self._path / _DATABASE).read_bytes()
            self._start_generation(0)
        return client

    def _collection(self, epoch: str, *, create: bool = False) -> "Collection | None":
        if not (create or self._generation):
            return None  # Opening it would make the folder of an erased collection again.
        self._loaded_files = True
        is_loaded = epoch in self._collections
        collection = super()._collection(epoch, create=create)
        if not is_loaded and (collection.count() if collection else 0) != self.size(epoch):
            raise RuntimeError("it has lost vectors")
        return collection

    def _recover(self) -> None:
        self.close()
        with suppress(OSError):
            self._delete_folder()


def _read_state(path: Path) -> str:
    try:
        return (path / "generation").read_text(encoding="ascii", errors="replace")
    except OSError:
        return _DIRTY


def is_doubtful(path: Path) -> bool:
    """Index files newer than the token were not written by a finished operation of ours."""
    if not _SOUND.fullmatch(_read_state(path)):
        return True
    try:
        newest = (path / "generation").stat().st_mtime_ns
        folders = [entry for entry in os.scandir(path) if entry.is_dir()]
        files = (entry for folder in folders for entry in (folder, *os.scandir(folder)))
        return any(entry.stat().st_mtime_ns > newest for entry in files)
    except FileNotFoundError:
        return True


def is_doubtful_copy(path: Path) -> bool:
    """`cp -r` dates files in the order of copying, so a sound folder can look unfinished."""
    try:
        was_copied = (path / _ORIGINAL).stat().st_mtime > _LONG_AGO
    except OSError:
        return False
    return was_copied and bool(_SOUND.fullmatch(_read_state(path))) and is_doubtful(path)


def _forget_system(path: Path) -> None:
    """Chroma keeps a system that failed to start, and would hand it to every later client."""
    from chromadb.api.shared_system_client import SharedSystemClient

    SharedSystemClient._identifier_to_system.pop(str(path), None)
    SharedSystemClient._identifier_to_refcount.pop(str(path), None)
