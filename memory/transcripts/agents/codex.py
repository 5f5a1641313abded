"""Codex CLI's rollout logs."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.content import joined, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import dig, objects
from erstwhile.transcripts.timestamps import read_time

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md|<(?:environment_context|INSTRUCTIONS|user_instructions|skill|turn_aborted"
    r"|subagent_notification|recommended_plugins|user_shell_command|permissions instructions)>)"
)
_REQUEST = "## My request for Codex:"
_EVENT_ROLES = {"user_message": "user", "agent_message": "assistant"}


def recognises(value: Any) -> bool:
    return dig(value, "type") in ("session_meta", "response_item", "event_msg") and "payload" in value


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    session_id = None
    items: list[Message] = []
    events: list[Message] = []  # The same turns again, used only if the items are missing.
    for entry in objects(document):
        payload = entry.get("payload")
        kind = (entry.get("type"), dig(payload, "type"))
        if kind[0] == "session_meta":
            session_id = session_id or as_name(dig(payload, "id"))
        elif kind == ("response_item", "message") and dig(payload, "role") in ("user", "assistant"):
            items += _to_messages(dig(payload, "role"), dig(payload, "content"), entry)
        elif kind[0] == "event_msg" and (role := _EVENT_ROLES.get(str(kind[1]))):
            events += _to_messages(role, dig(payload, "message"), entry)
        elif kind == ("event_msg", "thread_rolled_back"):
            count = _turn_count(dig(payload, "num_turns"))
            _roll_back(items, count)
            _roll_back(events, count)
    yield Conversation(items or events, session_id)


def _to_messages(role: str, content: Any, entry: dict[str, Any]) -> list[Message]:
    parts = text_parts(content)
    if role == "user":
        parts = [part.split(_REQUEST, 1)[-1] for part in parts if not _INJECTED.match(part)]
    return [Message(role, joined(parts), timestamp=read_time(entry.get("timestamp")))] if parts else []


def _turn_count(value: object) -> int:
    if not (whole := re.fullmatch(r"(\d{1,9})(?:\.0)?", str(value))):
        raise InvalidInputError("A rollback's 'num_turns' should be a whole number.")
    return int(whole[1])


def _roll_back(messages: list[Message], user_turns: int) -> None:
    while messages and user_turns > 0:
        user_turns -= messages.pop().role == "user"
