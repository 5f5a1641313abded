"""OpenAI chat messages, OpenAI Responses and Agents SDK items, and Anthropic messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.frameworks import langchain, message_lists
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, role_of
from erstwhile.transcripts.records import Record, records
from erstwhile.transcripts.timestamps import read_time

_HANDOFF = "<CONVERSATION HISTORY>"
_TIME_FIELDS = ("timestamp", "created_at", "time", "date")


def recognises(value: Any) -> bool:
    return message_lists.wrapped_items(value) == [] or any(
        "role" in item for item in message_lists.sample_items(value)
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    return read_records(records(document), document, options)


def read_records(items: Iterable[Record], document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for conversation in message_lists.conversations(items, document, partial(to_message, options=options)):
        # A handoff replays the turns before it.
        kept = [
            message
            for place, message in enumerate(conversation.messages)
            if not (place and message.role == "assistant" and _HANDOFF in message.content)
        ]
        yield replace(conversation, messages=kept)


def to_message(item: dict[str, Any], options: ReadOptions) -> Message | None:
    if langchain.is_message(item):
        return langchain.to_message(item)
    if "role" not in item and item.get("type") not in (None, "message"):
        return None
    role = role_of(item.get("role"))
    if re.search("_call|_output|reasoning|tool", str(item.get("type"))):
        return None
    if role == "user":
        message_lists.require_content(item, "content", "text", "parts")
    content = item.get("content") or item.get("refusal") or item.get("text") or item.get("parts")
    metadata = item.get("metadata")
    return Message(
        role=role,
        content=visible_text(content, role),
        speaker=item.get("name") or item.get("speaker"),
        timestamp=read_time(
            next((item[field] for field in _TIME_FIELDS if field in item), None), options.date_order
        ),
        id=item.get("turn_id"),  # Not "id": frameworks fill it with placeholders.
        metadata=metadata if isinstance(metadata, dict) else {},
    )
