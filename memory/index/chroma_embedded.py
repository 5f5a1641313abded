"""Embedded Chroma, with a folder for each namespace's collection.

Only deleting a folder removes its vectors. So erasing one namespace, or a crash in the middle of its write,
costs no other its index, and no namespace waits for another's write.
"""

import os
import re
import shutil
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from erstwhile.core.forks import abandon, around_fork
from erstwhile.core.text import digest
from erstwhile.index.arrays import Floats
from erstwhile.index.chroma import Chroma
from erstwhile.index.chroma_folder import ChromaFolder, is_doubtful, is_doubtful_copy
from erstwhile.store.interrupts import interruptible

_EPOCH = re.compile(r"[0-9a-f]{32}")

# Chroma shares one system per path within a process, and closes it only with its last client.
_folders: "weakref.WeakValueDictionary[Path, ChromaFolder]" = weakref.WeakValueDictionary()
_opened: dict[Path, ChromaFolder] = {}  # The one used longest ago comes first.
_registry = threading.Lock()


def _leave_parent() -> None:
    """Chroma's core starts its threads once in a process. A child has none of them, and would wait for ever."""
    global _registry
    for folder in list(_folders.values()):
        abandon(folder)
    _folders.clear()
    _opened.clear()
    _registry = threading.Lock()
    ChromaFolder.can_run = "chromadb_rust_bindings" not in sys.modules


around_fork(after_in_child=_leave_parent)


class EmbeddedChroma:
    batch_size = Chroma.batch_size

    def __init__(self, root: Path) -> None:
        self._root = root
        with suppress(OSError):  # It refills in the present layout, unless it is read-only.
            if root.is_file():
                root.unlink()
            elif (root / "chroma.sqlite3").exists():
                self._remove_strays()

    @property
    def can_run(self) -> bool:
        return ChromaFolder.can_run

    def held(self, epoch: str) -> AbstractContextManager[None, None]:
        return self._folder(epoch).held(epoch)

    def count(self) -> int:
        """How many collections it has."""
        return len(os.listdir(self._root)) if self._root.is_dir() else 0  # noqa: PTH208

    def awaits_refill(self, epoch: str) -> bool:
        return is_doubtful_copy(self._root / epoch)

    def size(self, epoch: str) -> int:
        return self._folder(epoch).size(epoch)

    def nearest(self, epoch: str, queries: Floats, count: int) -> list[list[int]]:
        with self._open(epoch) as folder:
            return folder.nearest(epoch, queries, count)

    def append(self, epoch: str, numbers: Sequence[int], vectors: Floats) -> None:
        with self._open(epoch) as folder:
            folder.append(epoch, numbers, vectors)

    def numbers(self, epoch: str) -> set[int]:
        with self._open(epoch) as folder:
            return folder.numbers(epoch)

    def drop(self, epoch: str) -> None:
        self._folder(epoch).drop(epoch)

    def purge(self, epochs: Sequence[str], in_use: Callable[[], set[str]]) -> None:
        """Whatever else no namespace uses goes too: a crash in `reindex` can leave an older copy."""
        self._remove_strays()
        found = {path.name for path in self._entries()}  # Before asking, or a new one would seem unused.
        for epoch in {*epochs, *(found - in_use())}:
            self.drop(epoch)
        for epoch in found:
            if is_doubtful(self._root / epoch) and not self.awaits_refill(epoch):
                self.size(epoch)  # Deletes one that a crash left, whose unused files were never blanked.

    def close(self) -> None:
        with _registry:
            ours = [_opened.pop(path) for path in list(_opened) if path.parent == self._root]
        for folder in ours:
            folder.close()

    def _entries(self) -> list[Path]:
        return list(self._root.iterdir()) if self._root.is_dir() else []

    def _remove_strays(self) -> None:
        """Format 1 kept every collection in the root itself."""
        for path in self._entries():
            if not _EPOCH.fullmatch(path.name):
                with suppress(FileNotFoundError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _folder(self, epoch: str) -> ChromaFolder:
        # A lock's file can't be deleted safely, so there is a fixed set of them.
        path, lock = self._root / epoch, self._root.with_suffix(".locks") / digest(epoch)[:2]
        with _registry:
            return _folders.get(path) or _folders.setdefault(path, ChromaFolder(path, lock))

    @interruptible
    def _open(self, epoch: str) -> Generator[ChromaFolder, None, None]:
        folder, path = self._folder(epoch), self._root / epoch
        with folder.held(epoch):
            with _registry:
                _opened[path] = _opened.pop(path, folder)
                for oldest in list(_opened)[: -_most_open()]:
                    if _opened[oldest].close_if_idle():
                        del _opened[oldest]
            yield folder


def _most_open() -> int:
    """An open folder takes about 11 descriptors, 6 threads and 3 MB. Opening one again takes about 20 ms."""
    if sys.platform == "win32":
        return 4
    import resource

    return max(1, min(32, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 64))
