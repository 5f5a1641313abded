"""What `opencode export` writes."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name, role_of
from erstwhile.transcripts.records import as_list, dig, objects
from erstwhile.transcripts.timestamps import read_time


def recognises(value: Any) -> bool:
    messages = dig(value, "messages")
    return isinstance(messages, list) and any(dig(item, "info", "role") for item in messages[:50])


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for session in objects(document):
        items = as_list(session.get("messages"), "The messages")
        if dig(session, "info", "parentID"):  # A subagent's: its "user" is the agent that started it.
            document.left_out.add("machine_text", len(items))
            continue
        live = _before(dig(session, "info", "revert", "messageID"), items)
        document.left_out.add("abandoned", len(items) - len(live))
        messages = [_to_message(item, document.left_out) for item in live]
        yield Conversation(messages, as_name(dig(session, "info", "id")))


def _before(undone: object, items: list[Any]) -> list[Any]:
    return list(takewhile(lambda item: not undone or dig(item, "info", "id") != undone, items))


def _to_message(item: Any, left_out: LeftOut) -> Message:
    info = dig(item, "info")
    # On a user's message, `summary` is an object that lists the changes made.
    role = "system" if dig(info, "summary") is True else role_of(dig(info, "role"))
    parts = as_list(dig(item, "parts"), "A message's parts")
    own = [
        part
        for part in parts
        if not dig(part, "synthetic")
        and not dig(part, "ignored")
        and dig(part, "type") not in ("agent", "retry")
    ]
    left_out.add("machine_text", len(parts) - len(own))
    when = read_time(dig(info, "time", "created"))
    return Message(role, visible_text(own, role, left_out), timestamp=when, id=dig(info, "id"))
