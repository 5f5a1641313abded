"""DeepSeek's data export: a tree like ChatGPT's, whose messages are lists of fragments."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from erstwhile.transcripts.content import joined, pass_over, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports.branches import path_to
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.timestamps import read_time

_ROLES = {"REQUEST": "user", "RESPONSE": "assistant"}


def recognises(value: Any) -> bool:
    nodes = dig(value, "mapping")
    return isinstance(nodes, dict) and (
        "inserted_at" in value or any(dig(node, "message", "fragments") for node in nodes.values())
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for chat in objects(document):
        nodes = as_object(chat.get("mapping") or {}, "The mapping")
        parents = {str(dig(node, "parent")) for node in nodes.values()}
        leaves = [name for name in reversed(nodes) if name not in parents]
        newest = max(
            leaves, key=lambda name: str(dig(nodes[name], "message", "inserted_at") or ""), default=""
        )
        live = path_to(newest, nodes, lambda node: dig(node, "parent"))
        document.left_out.add("abandoned", len(nodes) - len(live))
        messages = [message for node in live for message in _messages(dig(node, "message"), document)]
        yield Conversation(messages, as_name(chat.get("id")))


def _messages(message: Any, document: Document) -> Iterator[Message]:
    if dig(message, "content"):
        document.left_out.not_understood("a message without fragments")
    said = []
    for fragment in as_list(dig(message, "fragments"), "The fragments"):
        if role := _ROLES.get(str(dig(fragment, "type"))):
            said.append((role, fragment.get("content")))
        elif dig(fragment, "type") in ("SEARCH", "READ_LINK"):
            document.left_out.add("tool_traffic")
        else:
            pass_over(as_object(fragment, "A fragment"), document.left_out)
    for role, run in groupby(said, lambda fragment: fragment[0]):
        text = joined(text_parts([content for _, content in run], document.left_out))
        yield Message(role, text, timestamp=read_time(message.get("inserted_at")))
