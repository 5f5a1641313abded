"""Gemini CLI's sessions: one JSON object, or in newer versions lines that add to and amend one."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import joined, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.spans import wrapping_tag
from erstwhile.transcripts.timestamps import read_time

_ROLES = {"user": "user", "gemini": "assistant"}
_REFERENCED_FILES = re.compile(r"^--- Content from referenced files ---$", re.MULTILINE)


def recognises(value: Any) -> bool:
    return bool(dig(value, "sessionId")) and (
        "projectHash" in value or _has_gemini_turn(value.get("messages"))
    )


def _has_gemini_turn(messages: Any) -> bool:
    return isinstance(messages, list) and any(dig(item, "type") == "gemini" for item in messages[:50])


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    sessions: dict[str | None, dict[object, dict[str, Any]]] = {}
    session_id, subagents = None, set()
    for record in objects(document):
        session_id = as_name(record.get("sessionId")) or session_id
        if "subagent" in (record.get("kind"), dig(record, "$set", "kind")):
            subagents.add(session_id)
        _apply(record, sessions.setdefault(session_id, {}), document.left_out)
    for session_id, items in sessions.items():
        if session_id in subagents:
            document.left_out.add("machine_text", len(items))
        else:
            yield Conversation([_to_message(item, document.left_out) for item in items.values()], session_id)


def _apply(record: dict[str, Any], items: dict[object, dict[str, Any]], left_out: LeftOut) -> None:
    """A message that is written again replaces itself."""
    listed = (
        record.get("messages") or dig(record, "$set", "messages") or ([record] if "type" in record else [])
    )
    for item in as_list(listed, "The messages"):
        items[as_name(dig(item, "id")) or object()] = as_object(item, "A message")
    if (target := as_name(record.get("$rewindTo"))) in items:
        while target in items:
            items.popitem()
            left_out.add("abandoned")
    for removed in as_list(dig(record, "$patch", "removeIds"), "removeIds"):
        left_out.add("abandoned", items.pop(as_name(removed), None) is not None)


def _to_message(item: dict[str, Any], left_out: LeftOut) -> Message:
    kind = str(item.get("type"))
    if kind not in (*_ROLES, "info", "error", "warning"):
        left_out.not_understood(f"a message of type {kind!r}")
    left_out.add("reasoning", bool(item.get("thoughts")))
    left_out.add("tool_traffic", bool(item.get("toolCalls")))
    # Where a prompt names files, `content` has their text too.
    parts = text_parts(item.get("displayContent") or item.get("content"), left_out)
    if kind == "user":
        own = [part for part in parts if not wrapping_tag(part)]
        left_out.add("machine_text", len(parts) - len(own))
        parts = _REFERENCED_FILES.split(joined(own), 1)[:1]
    return Message(
        _ROLES.get(kind, "system"), joined(parts), None, read_time(item.get("timestamp")), item.get("id")
    )
