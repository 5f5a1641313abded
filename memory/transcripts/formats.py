"""Tells a document's format from its content, and reads it."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import digest
from erstwhile.transcripts.agents import aider, claude_code, codex, cursor, gemini_cli, opencode, specstory
from erstwhile.transcripts.dating import dated
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports import chatgpt, claude_ai, deepseek, discord, slack, table, telegram
from erstwhile.transcripts.frameworks import chat, langchain, otel, sharegpt
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Reader, ReadOptions, as_name, spoken
from erstwhile.transcripts.records import Record, records
from erstwhile.transcripts.text import discord as discord_text
from erstwhile.transcripts.text import labelled, meet, otter, vtt, whatsapp, zoom

NOTE = "note"
READERS: dict[str, Reader] = {
    "openai": chat.read,
    "responses": chat.read,
    "anthropic": chat.read,
    "langchain": chat.read,
    "sharegpt": sharegpt.read,
    "otel": otel.read,
    "claude-code": claude_code.read,
    "qwen-code": claude_code.read,
    "codex": codex.read,
    "gemini-cli": gemini_cli.read,
    "cursor": cursor.read,
    "opencode": opencode.read,
    "aider": aider.read,
    "specstory": specstory.read,
    "chatgpt": chatgpt.read,
    "claude-ai": claude_ai.read,
    "deepseek": deepseek.read,
    "slack": slack.read,
    "telegram": telegram.read,
    "discord": discord.read,
    "discord-text": discord_text.read,
    "whatsapp": labelled.read,
    "vtt": vtt.read,
    "otter": otter.read,
    "google-meet": meet.read,
    "zoom-chat": zoom.read,
    "text": labelled.read,
    "markdown": labelled.read,
    "csv": table.read,
}
FORMATS = (*READERS, NOTE)
# In each list the first that fits is taken, so the more particular come first.
_JSON_SHAPES = {
    "qwen-code": claude_code.is_qwen,
    "claude-code": claude_code.recognises,
    "codex": codex.recognises,
    "gemini-cli": gemini_cli.recognises,
    "cursor": cursor.recognises,
    "opencode": opencode.recognises,
    "deepseek": deepseek.recognises,
    "chatgpt": chatgpt.recognises,
    "claude-ai": claude_ai.recognises,
    "slack": slack.recognises,
    "telegram": telegram.recognises,
    "discord": discord.recognises,
    "otel": otel.recognises,
    "sharegpt": sharegpt.recognises,
    "langchain": langchain.recognises,
    "openai": chat.recognises,
}
_TEXT_SHAPES = {
    "aider": aider.recognises,
    "specstory": specstory.recognises,
    "cursor": cursor.recognises_text,
    "discord-text": discord_text.recognises,
    "zoom-chat": zoom.recognises,
    "google-meet": meet.recognises,
    "otter": otter.recognises,
}
_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
_RECORDS_SAMPLED = 1000


def check_options(options: ReadOptions) -> ReadOptions:
    if options.format not in (None, *FORMATS):
        raise InvalidInputError(f"There is no format {options.format!r}. There are: {', '.join(FORMATS)}.")
    if options.date_order not in (None, "dmy", "mdy"):
        raise InvalidInputError("The date order must be dmy or mdy.")
    try:
        codecs.getincrementaldecoder(options.encoding or "utf-8")("replace").decode(
            "".encode(options.encoding or "utf-8")
        )
    except (LookupError, ValueError):
        raise InvalidInputError(f"There is no encoding {options.encoding!r}. Name one like cp1252.") from None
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
    if name := _text_format(head):
        return "markdown" if name == "text" and is_markdown else name
    # Nothing fits, so the name chooses the reader that can say best what is wrong.
    if document.suffix in (".json", ".jsonl", ".ndjson"):
        return "openai"
    if document.suffix in (".csv", ".tsv"):
        return "csv"
    if is_markdown or (document.suffix != ".txt" and re.match(r"\s*(?:---\n|# )", head)):
        return NOTE
    return "whatsapp" if whatsapp.recognises(head) else "text"


def looks_like_conversation(note: str) -> bool:
    head = note[:200_000]
    return bool(_text_format(head)) or labelled.resembles(head)


def read(name: str, document: Document, options: ReadOptions) -> Iterator[Conversation]:
    return _finished(READERS[name](document, options), document, options)


def read_messages(messages: Iterable[Any], document: Document, options: ReadOptions) -> list[Conversation]:
    """Messages in memory: dicts, or the objects of any SDK that is built on pydantic."""

    def as_records() -> Iterator[Record]:
        for number, message in enumerate(messages, 1):
            document.place = f"message {number}"
            value = message.model_dump() if hasattr(message, "model_dump") else message
            yield Record(dict(value) if isinstance(value, Mapping) else value, 0)

    with document.named_in_errors():
        return list(_finished(chat.read_records(as_records(), document, options), document, options))


def _finished(
    conversations: Iterator[Conversation], document: Document, options: ReadOptions
) -> Iterator[Conversation]:
    label = as_name(document.stem[:100]) or "session"
    document.place, document.left_out = None, LeftOut()  # A big file is read twice.
    for number, conversation in enumerate(conversations):
        if messages := spoken(conversation.messages, document.left_out, mask=options.mask):
            origin = document.origin and digest(document.origin, number)
            yield dated(
                replace(conversation, messages=messages, label=label, origin=origin), document, options
            )
    document.place = None


def _text_format(head: str) -> str | None:
    if name := next((name for name, recognises in _TEXT_SHAPES.items() if recognises(head)), None):
        return name
    if labelled.recognises(head):
        return "whatsapp" if whatsapp.recognises(head) else "text"
    return None


def _json_format(document: Document) -> str | None:
    count = 0
    for record in islice(records(document), _RECORDS_SAMPLED):
        count += 1
        if name := next(
            (name for name, recognises in _JSON_SHAPES.items() if recognises(record.value)), None
        ):
            return name
    if not count:
        document.warnings.append("It holds no turns.")
        return None
    document.place = "line 1"
    raise InvalidInputError(
        "This JSON is not a transcript that we know. Messages need a 'role' and 'content'."
    )
