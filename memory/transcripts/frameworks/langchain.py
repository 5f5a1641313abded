"""LangChain messages, as messages_to_dict, dumpd or a plain dump writes them."""

from typing import Any

from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.frameworks import message_lists
from erstwhile.transcripts.model import ROLE_OF, Message, ReadOptions
from erstwhile.transcripts.records import as_object, dig

_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")


def _type_of(item: dict[str, Any]) -> str:
    class_path = item.get("id") if "lc" in item else None
    name = class_path[-1] if isinstance(class_path, list) and class_path else item.get("type")
    return str(name).lower().removesuffix("chunk").removesuffix("message")


def is_message(item: dict[str, Any]) -> bool:
    return _type_of(item) in _TYPES and any(field in item for field in ("data", "kwargs", "content"))


def recognises(value: Any) -> bool:
    return any(is_message(item) for item in message_lists.sample_items(value))


def to_message(item: dict[str, Any], document: Document, options: ReadOptions) -> Message | None:
    fields = as_object(item.get("kwargs", item.get("data", item)), "A message's data")
    role = (
        ROLE_OF.get(str(fields.get("role", "user")).lower(), "user")
        if _type_of(item) == "chat"
        else ROLE_OF.get(_type_of(item))
    )
    if not role:
        return None
    if dig(fields, "additional_kwargs", "lc_source"):  # Written by middleware, such as a summary.
        role = "system"
    text = visible_text(fields.get("content"), role, document.left_out)
    said_at = message_lists.any_time(fields, document, options)
    return Message(role, text, fields.get("name"), said_at, fields.get("id"))
