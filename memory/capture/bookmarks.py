"""Remembers how far a Claude Code log has been read, so that reading it again costs only what it has gained.

The bookmark is kept with the log's sessions, so it is exported and erased with them.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from erstwhile.core import limits
from erstwhile.core.text import digest
from erstwhile.store import turns
from erstwhile.store.database import Tx
from erstwhile.transcripts.document import Document

LEAST_BYTES = 65_536  # A shorter log is read whole.
_CHECKED_BYTES = 32_768
_LONGEST_HOLD = limits.MEGABYTE  # A prompt that was queued before a crash is never taken.
_REPLY = re.compile(rb'"type": ?"assistant"')


@dataclass(frozen=True)
class Bookmark:
    offset: int = 0
    lines: int = 0
    sessions: tuple[str, ...] = ()
    turns: int = 0


def find(tx: Tx, log: Document) -> Bookmark:
    """The log's start, if it was rewritten or one of its sessions has been erased."""
    sessions = turns.related_sessions(tx, _origin(log), [])
    if len(marks := {session.opening for session in sessions}) == 1:
        with suppress(ValueError, OSError):
            offset, lines = map(int, str(mark := marks.pop()).split()[:2])
            if 0 < offset <= log.size and mark == _mark(log, offset, lines, len(sessions)):
                names = tuple(session.name for session in sessions)
                return Bookmark(offset, lines, names, sum(session.turn_count for session in sessions))
    return Bookmark()


def rest_of(log: Document, bookmark: Bookmark) -> Document:
    if not bookmark.offset:
        return log
    return replace(
        log,
        name=f"{log.name}, after its first {bookmark.lines:,} lines",
        size=log.size - bookmark.offset,
        open=partial(_opened_at, log, bookmark.offset),
    )


def advanced(log: Document, bookmark: Bookmark) -> Bookmark:
    """Stops before a prompt that is still queued, since it may be logged again and must then be recognised."""
    offset, lines, waiting, held_since = bookmark.offset, bookmark.lines, 0, None
    settled = (offset, lines)
    with _opened_at(log, offset) as stream:
        for line in stream:
            offset, lines = offset + len(line), lines + 1
            if offset > log.size or not line.endswith(b"\n"):
                break
            if (operation := _queue_operation(line)) == "enqueue":
                waiting, held_since = waiting + 1, offset
            elif operation:
                waiting = 0 if operation == "popAll" else max(0, waiting - 1)
            elif held_since and _REPLY.search(line) and (not waiting or offset - held_since > _LONGEST_HOLD):
                waiting, held_since = 0, None
            if held_since is None:
                settled = (offset, lines)
    return replace(bookmark, offset=settled[0], lines=settled[1])


def save(tx: Tx, log: Document, bookmark: Bookmark, new_sessions: Iterable[str]) -> None:
    names = {*bookmark.sessions, *new_sessions}
    mark = _mark(log, bookmark.offset, bookmark.lines, len(names))
    for name in names:
        if session := turns.find_session(tx, name):
            turns.save_session(tx, replace(session, origin=_origin(log), opening=mark))


def _origin(log: Document) -> str:
    return digest("bookmark", log.origin)


def _mark(log: Document, offset: int, lines: int, sessions: int) -> str:
    length = min(offset, _CHECKED_BYTES)
    with log.open() as stream:
        first = stream.read(length)
        stream.seek(offset - length)
        return f"{offset} {lines} {digest(first, stream.read(length), sessions)}"


def _opened_at(log: Document, offset: int) -> IO[bytes]:
    stream = log.open()
    stream.seek(offset)
    return stream


def _queue_operation(line: bytes) -> object:
    if b'"queue-operation"' in line:
        with suppress(ValueError, AttributeError):
            entry = json.loads(line)
            return entry.get("type") == "queue-operation" and entry.get("operation")
    return None
