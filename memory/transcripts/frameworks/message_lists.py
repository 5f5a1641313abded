"""Groups the records of formats that are lists of messages: bare, wrapped, or one conversation a line."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, as_name, cleaned
from erstwhile.transcripts.records import Record, as_object, dig

ToMessage = Callable[[dict[str, Any]], Message | None]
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
    records: Iterable[Record], document: Document, to_message: ToMessage
) -> Iterator[Conversation]:
    loose: dict[tuple[int, str | None], list[Message]] = {}
    for record in records:
        if (items := wrapped_items(record.value)) is None:
            session_id = _session_id(record.value, _SESSION_FIELDS)
            loose.setdefault((record.group, session_id), []).extend(_converted(record.value, to_message))
            continue
        messages, place = [], document.place
        for number, item in enumerate(items, 1):
            document.place = f"{place}, message {number}"
            messages += _converted(item, to_message)
        # A response's id names one exchange, not a session.
        own_id = () if dig(record.value, "object") else ("id",)
        yield Conversation(messages, _session_id(record.value, (*_SESSION_FIELDS, *own_id)))
    for (_, session_id), messages in loose.items():
        yield Conversation(messages, session_id)


def _converted(item: Any, to_message: ToMessage) -> list[Message]:
    message = to_message(as_object(item, "A message"))
    return [cleaned(message)] if message and message.role in ("user", "assistant") else []


def _session_id(value: Any, fields: tuple[str, ...]) -> str | None:
    return next((name for field in fields if (name := as_name(dig(value, field)))), None)


def require_content(item: dict[str, Any], *fields: str) -> None:
    """A person's message without any of these is misspelt, and skipping it would lose it silently."""
    if not any(field in item for field in fields):
        raise InvalidInputError(f"A user message has no {fields[0]!r}.")
