"""ShareGPT records."""

import html
import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.frameworks import message_lists
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, role_of
from erstwhile.transcripts.records import records

_SCRAPED = re.compile(r"\s*<(?:div|p|span)[\s>]")
_BLOCK_END = re.compile(r"</(?:p|div|li|pre|h\d|tr)>|<br\s*/?>")
_PAGE_FURNITURE = re.compile(r"<[^<>]{1,1000}>|\w{0,20}Copy code")
_REGENERATION_COUNTER = re.compile(r"\A\s*(\d\d?) ?/ ?\1(?!\d)|\A\s*\d\d? / \d\d?(?=\s*[^\W\d])")


def recognises(value: Any) -> bool:
    return any("from" in item and "value" in item for item in message_lists.sample_items(value))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    return message_lists.conversations(records(document), document, options, _to_message)


def _to_message(item: dict[str, Any], document: Document, options: ReadOptions) -> Message:
    role = role_of(item.get("from"))
    if role == "user":
        message_lists.require_content(item, "value")
    text = visible_text(item.get("value"), role, document.left_out)
    if role == "assistant" and _SCRAPED.match(text):
        text = html.unescape(_PAGE_FURNITURE.sub("", _BLOCK_END.sub("\n", text)))
    return Message(role, _REGENERATION_COUNTER.sub("", text) if " / " in text[:8] else text)
