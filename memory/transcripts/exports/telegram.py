"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.timestamps import read_time

_CHAT_TYPES = ("_chat", "_group", "_supergroup", "_channel", "saved_messages")


def recognises(value: Any) -> bool:
    messages = dig(value, "messages")
    has_roles = isinstance(messages, list) and any(dig(item, "role") for item in messages[:5])
    is_chat = isinstance(messages, list) and str(value.get("type")).endswith(_CHAT_TYPES) and not has_roles
    return is_chat or isinstance(dig(value, "chats", "list"), list)


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for export in objects(document):
        listed = [chat for key in ("chats", "left_chats") for chat in as_list(dig(export, key, "list"), key)]
        for chat in listed or [export]:
            posts = [as_object(post, "A message") for post in as_list(dig(chat, "messages"), "The messages")]
            messages = [_to_message(post, chat) for post in posts if _is_said(post, document)]
            chat_id = as_name(dig(chat, "id"))
            yield Conversation(messages, chat_id and f"telegram-{chat_id}")


def _is_said(post: dict[str, Any], document: Document) -> bool:
    if post.get("type") == "service":
        document.left_out.add("notices")
    elif post.get("type") != "message":
        document.left_out.not_understood(f"a post of type {post.get('type')!r}")
    elif "forwarded_from" in post and post["forwarded_from"] != post.get("from"):
        document.left_out.add("forwarded")
    elif not post.get("text"):
        document.left_out.add("attachments")
    else:
        return True
    return False


def _to_message(post: dict[str, Any], chat: dict[str, Any]) -> Message:
    pieces = post["text"] if isinstance(post["text"], list) else [post["text"]]
    is_bot = chat.get("type") == "bot_chat" and str(post.get("from_id")).removeprefix("user") == str(
        chat.get("id")
    )
    return Message(
        role="assistant" if is_bot else "user",
        content="".join(map(_shown, pieces)),
        speaker=post.get("from") or post.get("from_id"),
        timestamp=_time(post),
        id=post.get("id"),
    )


def _shown(piece: Any) -> str:
    if not isinstance(piece, dict):
        return str(piece)
    return f"{piece.get('text', '')} ({piece['href']})" if piece.get("href") else str(piece.get("text", ""))


def _time(post: dict[str, Any]) -> datetime | None:
    """`date` is on the exporter's clock, so its distance from the Unix time is their zone."""
    local, exact = read_time(post.get("date")), read_time(post.get("date_unixtime"))
    with suppress(ValueError):  # No zone is a day away.
        if local and exact and not (local - exact).total_seconds() % 900:
            return exact.astimezone(timezone(local - exact))
    return exact or local
