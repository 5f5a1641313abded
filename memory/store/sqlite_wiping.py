"""Wipes what is left of deleted rows from an SQLite file and its log, without rewriting the file.

`secure_delete` zeroes a row where it lies. But when SQLite moves rows between pages, it leaves old copies in
the gap between a page's cell pointers and its cells, and no statement but VACUUM clears those. SQLite never
reads a gap, so they are zeroed in the file itself, while no checkpoint can write to it.
"""

import os
import sqlite3
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from io import FileIO
from pathlib import Path

from erstwhile.store.sqlite_connections import raw_file

_PAUSE_SECONDS = 0.25  # The longest that writers are held up for a reader.
_BLOCK_BYTES = 2**20
_LOCK_PAGE_AT = 2**30  # SQLite's locks lie on this page, which Windows won't read.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # By a b-tree page's first byte.
_MOST_PAGES = 2**25  # From here on, an overflow page's first byte could be one of those.
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24


def wipe(file: Path, connect: Callable[[], sqlite3.Connection], wait_seconds: float) -> bool:
    """False if a reader's snapshot outlasted the wait. Writers go on meanwhile."""
    deadline = time.monotonic() + max(wait_seconds, _PAUSE_SECONDS)
    with ExitStack() as connections:
        writer = connections.enter_context(closing(connect()))
        if writer.execute("PRAGMA locking_mode").fetchone() == ("exclusive",):  # As a full disk is opened.
            raise sqlite3.OperationalError("database or disk is full")
        reader, checkpointer = (connections.enter_context(closing(connect())) for _ in range(2))
        wiper = _Wiper(file, writer, reader, checkpointer)
        for step in (wiper.clear_gaps, wiper.empty_log):
            while not (wiper.copy_log(deadline) and step()):
                if time.monotonic() > deadline:
                    return False
                time.sleep(_PAUSE_SECONDS)
    return True


class _Wiper:
    def __init__(
        self,
        file: Path,
        writer: sqlite3.Connection,
        reader: sqlite3.Connection,
        checkpointer: sqlite3.Connection,
    ) -> None:
        self._file, self._writer, self._reader, self._checkpointer = file, writer, reader, checkpointer
        self._page_bytes = self._setting("page_size")
        checkpointer.execute(f"PRAGMA busy_timeout={_PAUSE_SECONDS * 1000:.0f}")

    def copy_log(self, deadline: float) -> bool:
        """Waits, holding no lock, until all that the log now holds is in the file."""
        wanted = None
        while True:
            is_busy, logged, copied = self._checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if not is_busy:
                wanted = logged if wanted is None else min(wanted, logged)
                if copied >= wanted:
                    return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)

    def empty_log(self) -> bool:
        return not self._checkpointer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def clear_gaps(self) -> bool:
        if self._setting("auto_vacuum") or self._setting("page_count") >= _MOST_PAGES:
            self._writer.execute("VACUUM")  # Such a file has pages that can't be told from a b-tree's.
            return True
        with self._writers_paused():
            if not self.copy_log(time.monotonic() + _PAUSE_SECONDS):
                return False
            self._reader.execute("BEGIN")  # No checkpoint goes past a snapshot, so the file now stands still.
            self._reader.execute("SELECT count(*) FROM sqlite_master").fetchall()
        raw = raw_file(self._file)
        for start in range(0, os.fstat(raw.fileno()).st_size, _BLOCK_BYTES):
            skipped = self._page_bytes if start == _LOCK_PAGE_AT else 0
            self._zero_gaps(raw, start + skipped, _BLOCK_BYTES - skipped)
        os.fsync(raw.fileno())
        with self._writers_paused():
            written_since = self._logged_pages()  # Their old gaps went with them.
            self._reader.rollback()
            if not self.copy_log(time.monotonic() + _PAUSE_SECONDS):
                return False
            for number in written_since:
                self._zero_gaps(raw, (number - 1) * self._page_bytes, self._page_bytes)
            os.fsync(raw.fileno())
            # A commit makes every other connection drop its cached pages, which have the old gaps.
            self._writer.execute(f"PRAGMA user_version={self._setting('user_version')}")
            self._writer.commit()
        return True

    @contextmanager
    def _writers_paused(self) -> Iterator[None]:
        self._writer.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._writer.rollback()

    def _setting(self, name: str) -> int:
        return int(self._writer.execute(f"PRAGMA {name}").fetchone()[0])

    def _logged_pages(self) -> set[int]:
        """The numbers in the log's frames. The log holds no locks, so it is safe to open."""
        numbers = set()
        with self._file.with_name(f"{self._file.name}-wal").open("rb", buffering=_BLOCK_BYTES) as log:
            log.seek(_LOG_HEADER_BYTES)
            while frame := log.read(_FRAME_HEADER_BYTES + self._page_bytes):
                numbers.add(int.from_bytes(frame[:4]))
        return numbers - {0}

    def _zero_gaps(self, raw: FileIO, start: int, size: int) -> None:
        raw.seek(start)
        for gap in used_gaps(raw.read(size), self._page_bytes):
            raw.seek(start + gap.start)
            raw.write(bytes(len(gap)))


def used_gaps(block: bytes, page_bytes: int) -> Iterator[range]:
    """The gaps in these pages that hold anything. A page whose header doesn't fit its cells is left alone."""
    zeros = memoryview(bytes(page_bytes))
    for page in range(0, len(block) - page_bytes + 1, page_bytes):
        if header := _HEADER_BYTES.get(block[page]):
            cells, content = struct.unpack_from(">HH", block, page + 3)
            start, stop = header + 2 * cells, content or 2**16
            if not start < stop <= page_bytes or block.startswith(zeros[: stop - start], page + start):
                continue
            if min(struct.unpack_from(f">{cells}H", block, page + header), default=stop) >= stop:
                yield range(page + start, page + stop)
