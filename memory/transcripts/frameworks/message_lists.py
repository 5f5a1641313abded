"""Groups the records of formats that are lists of messages: bare, wrapped, or one conversation a line."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name, spoken
from erstwhile.transcripts.records import Record, as_object, dig
from erstwhile.transcripts.timestamps import read_time

ToMessage = Callable[[dict[str, Any], Document, ReadOptions], Message | None]
_LIST_FIELDS = (
    "messages",
    "conversations",
    "data",
    "input",
    "output",
    "items",
    "turns",
    "history",
    "conversation",
)
_SESSION_FIELDS = ("session_id", "conversation_id", "thread_id")
_TIME_FIELDS = ("timestamp", "created_at", "time", "date")
_OTHER_TIME_FIELDS = frozenset(
    """timestamp createdat created createtime creationtime sentat insertedat starttime startedat datetime date time
    ts""".split()
)


def wrapped_items(value: Any) -> list[Any] | None:
    """The messages that a record holds, or None if it is no wrapper."""
    if isinstance(value, list):
        return value
    if (
        not isinstance(value, dict)
        or "role" in value
        or (isinstance(value.get("type"), str) and "_call" in value["type"])
    ):
        return None
    if isinstance(dig(value, "chat", "messages"), list):  # Open WebUI's export.
        return list(value["chat"]["messages"])
    lists = [value[field] for field in _LIST_FIELDS if isinstance(value.get(field), list)]
    if not lists:
        return None
    prompt = [{"role": "user", "content": value["input"]}] if isinstance(value.get("input"), str) else []
    choices = value["choices"][:1] if isinstance(value.get("choices"), list) else []
    return [
        *prompt,
        *(item for items in lists for item in items),
        *(dig(choice, "message") for choice in choices),
    ]


def sample_items(value: Any) -> list[dict[str, Any]]:
    items = wrapped_items(value)
    return [item for item in ([value] if items is None else items[:50]) if isinstance(item, dict)]


def conversations(
    records: Iterable[Record], document: Document, options: ReadOptions, to_message: ToMessage
) -> Iterator[Conversation]:
    def converted(item: Any) -> list[Message]:
        message = to_message(as_object(item, "A message"), document, options)
        return spoken([message] if message else [], document.left_out, mask=options.mask)

    loose: dict[tuple[int, str | None], list[Message]] = {}
    for record in records:
        if (items := wrapped_items(record.value)) is None:
            session_id = _session_id(record.value, _SESSION_FIELDS)
            loose.setdefault((record.group, session_id), []).extend(converted(record.value))
            continue
        messages, place = [], document.place
        for number, item in enumerate(items, 1):
            document.place = f"{place}, message {number}"
            messages += converted(item)
        # A response's id names one exchange, not a session.
        own_id = () if dig(record.value, "object") else ("id",)
        session_id = _session_id(record.value, (*_SESSION_FIELDS, *own_id))
        yield Conversation(messages, session_id, started_at=any_time(record.value, document, options))
    for (_, session_id), messages in loose.items():
        yield Conversation(messages, session_id)


def time_of(item: dict[str, Any], document: Document, options: ReadOptions) -> datetime | None:
    """A documented field must be readable. Each framework has other spellings, and other places for them."""
    value = next((item[field] for field in _TIME_FIELDS if item.get(field) is not None), None)
    return read_time(value, options.date_order, document.warnings) or any_time(item, document, options)


def any_time(item: Any, document: Document, options: ReadOptions) -> datetime | None:
    for holder in (item, *(dig(item, key) for key in ("metadata", "additional_kwargs", "response_metadata"))):
        for key, value in holder.items() if isinstance(holder, dict) else ():
            if str(key).lower().replace("_", "") in _OTHER_TIME_FIELDS and (
                holder is item or str(key).lower() not in ("date", "time")
            ):
                with suppress(InvalidInputError):  # A field of such a name may hold a duration.
                    if time := read_time(value, options.date_order, document.warnings):
                        return time
    return None


def _session_id(value: Any, fields: tuple[str, ...]) -> str | None:
    return next((name for field in fields if (name := as_name(dig(value, field)))), None)


def require_content(item: dict[str, Any], *fields: str) -> None:
    """A person's message without any of these is misspelt, and skipping it would lose it silently."""
    if not any(field in item for field in fields):
        raise InvalidInputError(f"A user message has no {fields[0]!r}.")
