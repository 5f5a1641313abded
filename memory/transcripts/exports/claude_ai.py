"""Claude.ai's data export."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports.branches import path_to
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name, role_of
from erstwhile.transcripts.records import as_list, as_object, objects
from erstwhile.transcripts.timestamps import read_time

_PLACEHOLDER = re.compile(r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?")


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and "chat_messages" in value


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for chat in objects(document):
        listed = [
            as_object(item, "A message") for item in as_list(chat.get("chat_messages"), "chat_messages")
        ]
        live = _live_branch(listed, chat.get("current_leaf_message_uuid"))
        document.left_out.add("abandoned", len(listed) - len(live))
        yield Conversation([_to_message(item, document) for item in live], as_name(chat.get("uuid")))


def _live_branch(items: list[dict[str, Any]], marked: object) -> list[dict[str, Any]]:
    nodes = {str(item.get("uuid")): item for item in items}
    if not any(
        str(item.get("parent_message_uuid")) in nodes for item in items if item.get("parent_message_uuid")
    ):
        return items  # Older exports list only the live branch.
    newest = max(reversed(nodes), key=lambda name: str(nodes[name].get("created_at") or ""))
    return path_to(
        str(marked) if str(marked) in nodes else newest, nodes, lambda item: item.get("parent_message_uuid")
    )


def _to_message(item: dict[str, Any], document: Document) -> Message:
    role = role_of(item.get("sender"))
    text = _PLACEHOLDER.sub(
        "", visible_text(item.get("content") or item.get("text"), role, document.left_out)
    )
    return Message(role, text, timestamp=read_time(item.get("created_at")), id=item.get("uuid"))
