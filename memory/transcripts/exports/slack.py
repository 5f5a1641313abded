"""Slack's export: a folder for each channel, with a file for each day."""

import html
import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import dig, objects
from erstwhile.transcripts.timestamps import read_time

DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SPOKEN_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>")


def recognises(value: Any) -> bool:
    return dig(value, "type") == "message" and "ts" in value


def user_name(user: Any) -> str | None:
    names = [
        dig(place, field)
        for field in ("display_name", "real_name", "name")
        for place in (dig(user, "profile"), user)
    ]
    return next((name for name in names if name and isinstance(name, str)), None)


def _is_by_bot(post: dict[str, Any]) -> bool:
    return bool(post.get("bot_id")) or post.get("subtype") == "bot_message" or post.get("user") == "USLACKBOT"


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    posts = []
    for post in objects(document):
        if post.get("subtype") not in _SPOKEN_SUBTYPES:
            document.left_out.add("notices")
        elif post.get("blocks") and not post.get("text") and not _is_by_bot(post):
            document.left_out.not_understood(f"a post with blocks and no text, at {document.place}")
        else:
            posts.append((post, read_time(post.get("ts"))))
    profiles = {
        str(post.get("user")): name for post, _ in posts if (name := user_name(post.get("user_profile")))
    }
    names = profiles | document.slack_users

    def decode(mark: re.Match[str]) -> str:
        sign, target, label = mark.groups()
        if sign:
            return f"{'#' if sign == '#' else '@'}{(label or names.get(target, target)).lstrip('@')}"
        return f"{label} ({target})" if label and label not in target else label or target

    messages = [
        Message(
            role="assistant" if _is_by_bot(post) else "user",
            content=html.unescape(_MARKUP.sub(decode, post["text"])),
            speaker=names.get(str(post.get("user")))
            or dig(post, "bot_profile", "name")
            or post.get("username")
            or post.get("user"),
            timestamp=timestamp,
            id=post.get("ts"),
            metadata={"thread_ts": post["thread_ts"]} if post.get("thread_ts") else {},
        )
        for post, timestamp in posts
        if isinstance(post.get("text"), str)
    ]
    is_day_of_channel = DAY_FILE.fullmatch(document.stem + document.suffix)
    yield Conversation(messages, as_name(document.folder) if is_day_of_channel else None)
