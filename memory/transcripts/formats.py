"""Tells a document's format from its content, and reads it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from itertools import islice
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import digest
from erstwhile.transcripts.agents import claude_code, codex
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports import chatgpt, claude_ai, slack, table
from erstwhile.transcripts.frameworks import chat, langchain, sharegpt
from erstwhile.transcripts.model import Conversation, Reader, ReadOptions, as_name, spoken
from erstwhile.transcripts.records import Record, records
from erstwhile.transcripts.text import labelled, vtt

NOTE = "note"
READERS: dict[str, Reader] = {
    "openai": chat.read,
    "responses": chat.read,
    "anthropic": chat.read,
    "langchain": chat.read,
    "claude-code": claude_code.read,
    "codex": codex.read,
    "chatgpt": chatgpt.read,
    "claude-ai": claude_ai.read,
    "sharegpt": sharegpt.read,
    "slack": slack.read,
    "text": labelled.read,
    "markdown": labelled.read,
    "whatsapp": labelled.read,
    "vtt": vtt.read,
    "csv": table.read,
}
_JSON_SHAPES = {
    "claude-code": claude_code.recognises,
    "codex": codex.recognises,
    "chatgpt": chatgpt.recognises,
    "claude-ai": claude_ai.recognises,
    "slack": slack.recognises,
    "sharegpt": sharegpt.recognises,
    "langchain": langchain.recognises,
    "openai": chat.recognises,
}
FORMATS = (*READERS, NOTE)
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
_RECORDS_SAMPLED = 1000


def check_options(options: ReadOptions) -> ReadOptions:
    if options.format not in (None, *FORMATS):
        raise InvalidInputError(f"There is no format {options.format!r}. There are: {', '.join(FORMATS)}.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise InvalidInputError("The date order must be dmy or mdy.")
    return options


def detect(document: Document, options: ReadOptions) -> str | None:
    """None for a document with nothing in it yet."""
    if not (head := document.head()).strip():
        document.warnings.append("It is empty.")
        return None
    if options.format:
        return options.format
    is_markdown = document.suffix in (".md", ".markdown")
    if vtt.recognises(head):
        return "vtt"
    if not is_markdown and _JSON_START.match(head):
        return _json_format(document)
    if not is_markdown and table.recognises(head):
        return "csv"
    if labelled.recognises(head):
        return "text"
    # Nothing fits, so the name chooses the reader that can say best what is wrong.
    if document.suffix in (".json", ".jsonl", ".ndjson"):
        return "openai"
    if document.suffix in (".csv", ".tsv"):
        return "csv"
    return (
        NOTE if is_markdown or (document.suffix != ".txt" and re.match(r"\s*(?:---\n|# )", head)) else "text"
    )


def read(name: str, document: Document, options: ReadOptions) -> Iterator[Conversation]:
    document.place = None
    yield from _finished(READERS[name](document, options), document)
    document.place = None


def read_messages(messages: Iterable[Any], options: ReadOptions) -> list[Conversation]:
    """Messages in memory: dicts, or the objects of any SDK that is built on pydantic."""
    document = Document("The list of messages", "session", 0, open=BytesIO)

    def as_records() -> Iterator[Record]:
        for number, message in enumerate(messages, 1):
            document.place = f"message {number}"
            value = message.model_dump() if hasattr(message, "model_dump") else message
            yield Record(dict(value) if isinstance(value, Mapping) else value, 0)

    with document.named_in_errors():
        return list(_finished(chat.read_records(as_records(), document, options), document))


def _finished(conversations: Iterator[Conversation], document: Document) -> Iterator[Conversation]:
    label = as_name(document.stem[:100]) or "session"
    for number, conversation in enumerate(conversations):
        if messages := spoken(conversation.messages):
            origin = document.origin and digest(document.origin, number)
            yield replace(conversation, messages=messages, label=label, origin=origin)


def _json_format(document: Document) -> str | None:
    count = 0
    for record in islice(records(document), _RECORDS_SAMPLED):
        count += 1
        if name := next(
            (name for name, recognises in _JSON_SHAPES.items() if recognises(record.value)), None
        ):
            return name
    if not count:
        return None
    document.place = "line 1"
    raise InvalidInputError(
        "This JSON is not a transcript that we know. Messages need a 'role' and 'content'."
    )
