"""Cursor's agent transcripts, as JSON Lines or in the older plain text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, role_of
from erstwhile.transcripts.records import dig, objects
from erstwhile.transcripts.spans import wrapping_tag
from erstwhile.transcripts.timestamps import read_time

_TIMESTAMP = re.compile(r"<timestamp>([^<>]{1,100})</timestamp>")
_QUERY = re.compile(r"(?:^|(?<=>))<user_query>", re.MULTILINE)
_TEXT_LABEL = re.compile(r"^(user|assistant|A):\n", re.MULTILINE)
_TEXT_STEP = re.compile(r"^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t].*)*\n?", re.MULTILINE)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")


def recognises(value: Any) -> bool:
    return (
        bool(dig(value, "role")) and dig(value, "message", "content") is not None and "content" not in value
    )


def recognises_text(head: str) -> bool:
    return head.lstrip().startswith("user:\n<") and bool(_QUERY.search(head))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    turns = _from_text(document) if recognises_text(document.head()) else _from_json(document)
    messages: list[Message] = []
    for role, text in turns:
        message = _prompt(text, document) if role == "user" else Message(role, text)
        # Only prompts are stamped.
        messages.append(
            replace(message, timestamp=message.timestamp or (messages[-1].timestamp if messages else None))
        )
    yield Conversation(messages, document.stem if _UUID.fullmatch(document.stem) else None)


def _from_json(document: Document) -> Iterator[tuple[str, str]]:
    for entry in objects(document):
        if "role" in entry or "message" in entry:
            role = role_of(entry.get("role"))
            text = visible_text(
                dig(entry, "message", "content") or entry.get("content"), role, document.left_out
            )
            yield role, text.removesuffix("[REDACTED]") if role == "assistant" else text


def _from_text(document: Document) -> Iterator[tuple[str, str]]:
    pieces = _TEXT_LABEL.split(document.whole_text())
    for label, text in zip(pieces[1::2], pieces[2::2], strict=True):
        shown, steps = (text, 0) if label == "user" else _TEXT_STEP.subn("", text)
        document.left_out.add("tool_traffic", steps)
        yield "user" if label == "user" else "assistant", shown


def _prompt(text: str, document: Document) -> Message:
    """Cursor wraps the typed words, and puts rules, files and the time around them."""
    when = None
    if stamp := _TIMESTAMP.search(text):
        with suppress(InvalidInputError):
            when = read_time(stamp[1], notes=document.warnings)
    if (query := _QUERY.search(text)) and (stop := text.rfind("</user_query>")) > query.start():
        return Message("user", text[query.end() : stop], timestamp=when)
    return Message("system" if wrapping_tag(_TIMESTAMP.sub("", text)) else "user", text, timestamp=when)
