"""OpenAI chat messages, OpenAI Responses and Agents SDK items, Anthropic messages, and lists like them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from erstwhile.transcripts.content import pass_over, visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.frameworks import langchain, message_lists
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, role_of
from erstwhile.transcripts.records import Record, records

_HANDOFF = re.compile(r"^<CONVERSATION HISTORY>$|<CONVERSATION HISTORY>\s*\d+\. ", re.MULTILINE)
# Nothing but their wording marks Gemini CLI's preamble, and the summaries of LangChain's earlier middleware.
_BY_A_PROGRAM = re.compile(
    r"(?:<session_context>\s*)?This is the Gemini CLI\. We are setting up the context"
    r"|Here is a summary of the conversation to date:\n"
)
_CONTENT_FIELDS = ("content", "refusal", "text", "parts")


def recognises(value: Any) -> bool:
    return message_lists.wrapped_items(value) == [] or any(
        "role" in item for item in message_lists.sample_items(value)
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    return read_records(records(document), document, options)


def read_records(items: Iterable[Record], document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for conversation in message_lists.conversations(items, document, options, to_message):
        # A handoff replays the turns before it.
        kept = [
            message
            for place, message in enumerate(conversation.messages)
            if not (place and message.role == "assistant" and _HANDOFF.search(message.content))
        ]
        document.left_out.add("replayed", len(conversation.messages) - len(kept))
        own = [message for message in kept if not _BY_A_PROGRAM.match(message.content)]
        document.left_out.add("machine_text", len(kept) - len(own))
        yield replace(conversation, messages=own)


def to_message(item: dict[str, Any], document: Document, options: ReadOptions) -> Message | None:
    if langchain.is_message(item):
        return langchain.to_message(item, document, options)
    if "role" not in item and item.get("type") not in (None, "message"):
        pass_over(item, document.left_out)
        return None
    role = role_of(item.get("role"))
    if re.search("_call|_output|reasoning|tool", str(item.get("type"))):
        pass_over(item, document.left_out)
        return None
    if role == "user":
        message_lists.require_content(item, "content", "text", "parts")
    elif role == "assistant" and not any(field in item for field in _CONTENT_FIELDS):
        pass_over(
            {key: value for key, value in item.items() if key not in ("role", "type")}, document.left_out
        )
    content = next((item[field] for field in _CONTENT_FIELDS if item.get(field)), None)
    metadata = item.get("metadata")
    return Message(
        role=role,
        content=visible_text(content, role, document.left_out) if role in ("user", "assistant") else "",
        speaker=item.get("name") or item.get("speaker"),
        timestamp=message_lists.time_of(item, document, options),
        id=item.get("turn_id"),  # Not "id": frameworks fill it with placeholders.
        metadata=metadata if isinstance(metadata, dict) else {},
    )
