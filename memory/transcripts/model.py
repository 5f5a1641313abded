"""What every reader produces, and the protocol that they share."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.masking import MASK, names_a_secret
from erstwhile.core.models.ingestion import DatedBy
from erstwhile.core.recall_block import strip_recall
from erstwhile.core.text import clean, storable
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.left_out import LeftOut

DateOrder = Literal["dmy", "mdy"]

_ROLES = {
    "user": "user human customer client visitor caller you me prompter person member guest",
    "assistant": "assistant ai bot agent model gpt chatgpt claude gemini copilot cursor bard bing chatbot",
    "system": "system developer",
    "tool": "tool function function_call observation tool_call tool_result function_response ipython",
}
ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    speaker: str | None = None
    timestamp: datetime | None = None
    id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    is_clean: bool = False
    clock: timedelta | None = None  # A time without a date: of day, or since the recording began.
    assumed_time: datetime | None = None  # From outside the turn, so no part of what identifies it.
    earlier_id: str | None = None  # What an earlier reading of a growing log would have called it.

    @property
    def said_at(self) -> datetime | None:
        return self.timestamp or self.assumed_time


@dataclass(frozen=True)
class Conversation:
    """One without a `session_id` is recognised by its turns and its `origin`, and named after `label`."""

    messages: list[Message]
    session_id: str | None = None
    label: str = "session"
    origin: str | None = None
    heading: str = ""  # What stands above the turns, where a date may be.
    started_at: datetime | None = None
    dated_by: DatedBy | None = None


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    date_order: DateOrder | None = None
    timestamp: datetime | None = None
    encoding: str | None = None
    mask: bool = True


class Reader(Protocol):
    def __call__(self, document: Document, options: ReadOptions, /) -> Iterator[Conversation]: ...


def role_of(name: object) -> str:
    if role := ROLE_OF.get(str(name).strip().lower()):
        return role
    if name is None:
        raise InvalidInputError("A message has no role.")
    raise InvalidInputError(f"The role {str(name)[:40]!r} is not one of user, assistant, system or tool.")


def as_name(value: object) -> str | None:
    """An id or speaker from a file, as one printable line."""
    if not isinstance(value, str | int | float):
        return None
    words = "".join(
        c if c.isprintable() else " " for c in storable("A name", str(value), limits.TURN_CHARS)
    ).split()
    name = " ".join(words)
    limits.check_length("An id or speaker's name", name, limits.ID_CHARS)
    return name or None


def cleaned(message: Message, *, mask: bool) -> Message:
    """The message as it may be stored: no credentials, and none of our own recalled text."""
    if message.is_clean:
        return message
    return replace(
        message,
        content=strip_recall(storable("A turn", message.content, limits.TURN_CHARS, mask=mask)).strip(),
        speaker=as_name(message.speaker),
        id=as_name(message.id),
        metadata=clean_metadata(message.metadata, mask=mask),
        is_clean=True,
    )


def spoken(messages: Iterable[Message], left_out: LeftOut, *, mask: bool) -> list[Message]:
    """What people said and what assistants showed them."""
    kept = []
    for message in messages:
        if message.role in ("user", "assistant"):
            kept.append(cleaned(message, mask=mask))
        else:
            left_out.add("tool_traffic" if message.role == "tool" else "machine_text")
    return [message for message in kept if message.content]


def clean_metadata(metadata: object, *, mask: bool = True) -> dict[str, Any]:
    if not isinstance(metadata, Mapping):
        raise InvalidInputError("Metadata must be a mapping.")
    if not metadata:
        return {}
    masked: dict[str, Any] = _masked(metadata, 0, mask)
    limits.check_length("The metadata", json.dumps(masked, ensure_ascii=False), limits.METADATA_CHARS)
    return masked


def _masked(value: object, depth: int, mask: bool) -> Any:
    if depth > limits.NESTING:
        raise InvalidInputError(f"The metadata is nested more than {limits.NESTING} deep.")
    if isinstance(value, Mapping):
        return {
            clean(str(key)): MASK
            if mask and isinstance(item, str) and names_a_secret(str(key))
            else _masked(item, depth + 1, mask)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_masked(item, depth + 1, mask) for item in value]
    if value is None or (isinstance(value, int | float) and abs(value) < 1e300):
        return value
    return storable("The metadata", str(value), limits.METADATA_CHARS, mask=mask)
