"""Captures a session's log while it is being written."""

import io
import json
from contextlib import suppress
from pathlib import Path

from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.facade import Memory
from erstwhile.integrations.claude_code.state import SessionState


def capture(
    memory: Memory, namespace: str, session_id: str, path: str, *, salvage: bool = False
) -> list[str]:
    """Stores what the log has gained, and returns any faults. `salvage` reads around bad lines, which is slow."""
    log, state = Path(path).expanduser(), SessionState(memory.home, namespace, session_id)
    if not log.is_file():
        if state.has("captured") or not log.parent.is_dir() or log.suffix != ".jsonl":
            raise InvalidInputError(f"Claude Code's log {path!r} is missing, so nothing was captured.")
        return []  # A session in which nothing was said has none.
    if state.has("captured") and not _is_stored(memory, namespace, session_id):
        return ["This session was erased from memory, so no more of it is captured."]
    faults = []
    try:
        memory.ingest(log, namespace=namespace, format="claude-code", encoding="utf-8", process=False)
    except InvalidInputError as error:
        cause = str(error).removesuffix(" Nothing was stored from it.")
        faults.append(f"{cause} The log's other lines are captured in the background.")
        if salvage:
            with log.open("rb") as lines:
                _take_what_is_sound(memory, namespace, list(filter(_is_record, lines)))
    if _is_stored(memory, namespace, session_id):
        state.note("captured")
    return faults


def _is_stored(memory: Memory, namespace: str, session_id: str) -> bool:
    with suppress(NotFoundError, InvalidInputError):
        return bool(memory.turns(session_id, namespace=namespace, limit=1))
    return False


def _is_record(line: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line.decode(errors="replace")), dict)
    return False


def _take_what_is_sound(memory: Memory, namespace: str, lines: list[bytes]) -> None:
    """Halves the lines until those that are refused, such as an overlong turn, stand alone."""
    try:
        stream = io.BytesIO(b"".join(lines))
        memory.ingest(stream, namespace=namespace, format="claude-code", encoding="utf-8", process=False)
    except InvalidInputError:
        if half := len(lines) // 2:
            _take_what_is_sound(memory, namespace, lines[:half])
            _take_what_is_sound(memory, namespace, lines[half:])
