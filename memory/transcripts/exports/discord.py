"""DiscordChatExporter's JSON. Its CSV is a table, and its plain text is in text/discord.py."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import joined, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.timestamps import read_time

# Only the JSON gives a message's type. Elsewhere the exporter's wording is all that marks a notice.
NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Left the group|Started a thread|Changed the channel icon"
    r"|Started a call that lasted .*|(?:Added|Removed) .* (?:to|from) the group)\.|Changed the channel name.*"
)
_NOTICE_TYPES = re.compile(r"\d+|Call|(?:Recipient|Channel|Guild|Thread|Poll)\w+")
_SPOKEN_TYPES = ("Default", "Reply", "0", "19", "20", "23")  # The last two are a bot's answers to commands.


def recognises(value: Any) -> bool:
    return isinstance(dig(value, "channel"), dict) and "guild" in value and "messages" in value


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for export in objects(document):
        posts = [as_object(post, "A message") for post in as_list(export.get("messages"), "The messages")]
        said = [post for post in posts if _is_said(post, document)]
        document.left_out.add("attachments", sum(bool(post.get("attachments")) for post in said))
        channel = as_name(dig(export, "channel", "id"))
        yield Conversation([_to_message(post, document) for post in said], channel and f"discord-{channel}")


def _is_said(post: dict[str, Any], document: Document) -> bool:
    if (kind := str(post.get("type", "Default"))) in _SPOKEN_TYPES:
        return True
    if not post.get("content") or _NOTICE_TYPES.fullmatch(kind):
        document.left_out.add("notices")
    else:
        document.left_out.not_understood(f"a message of type {kind!r}")
    return False


def _to_message(post: dict[str, Any], document: Document) -> Message:
    name, number = dig(post, "author", "name"), dig(post, "author", "discriminator")
    return Message(
        role="assistant" if dig(post, "author", "isBot") else "user",
        content=joined(text_parts(post.get("content"), document.left_out)),
        speaker=name if number in (None, "0", "0000") else f"{name}#{number}",
        timestamp=read_time(post.get("timestamp")),
        id=post.get("id"),
    )
