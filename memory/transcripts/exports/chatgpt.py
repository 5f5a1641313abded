"""ChatGPT's data export."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import joined
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports.branches import path_to
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_list, as_object, dig, objects
from erstwhile.transcripts.timestamps import read_time

_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"\ue201]*)"[^\ue201]*\ue201')  # Shown as its name.
_TOOL_CONTENT = re.compile("code|execution_|tether_|system_error|computer_|sonic_")
_CITATIONS = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】]*†[^【】]*】|【\\d+】|[\ue203\ue204]")


def recognises(value: Any) -> bool:
    return isinstance(value, dict) and ("mapping" in value or "current_node" in value)


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    for chat in objects(document):
        if chat.get("is_do_not_remember"):
            document.left_out.add("excluded")
            continue
        nodes = as_object(chat.get("mapping") or {}, "The mapping")
        live = path_to(_leaf(chat, nodes), nodes, lambda node: dig(node, "parent"))
        document.left_out.add("abandoned", len(nodes) - len(live))
        shown = [message for node in live if _is_shown(message := dig(node, "message"), document.left_out)]
        messages = [_to_message(message, chat) for message in shown]
        yield Conversation(messages, as_name(chat.get("conversation_id") or chat.get("id")))


def _leaf(chat: dict[str, Any], nodes: dict[str, Any]) -> str:
    """Without a marked one, the newest leaf is the best guess."""
    if (marked := str(chat.get("current_node"))) in nodes:
        return marked
    parents = {str(dig(node, "parent")) for node in nodes.values()}
    times = {name: dig(node, "message", "create_time") for name, node in nodes.items() if name not in parents}
    return max(times, key=lambda name: times[name] if isinstance(times[name], int | float) else 0, default="")


def _is_shown(message: Any, left_out: LeftOut) -> bool:
    role, kind = dig(message, "author", "role"), str(dig(message, "content", "content_type"))
    if not isinstance(message, dict):
        return False
    if (
        role == "system"
        or dig(message, "metadata", "is_visually_hidden_from_conversation")
        or "context" in kind
    ):
        left_out.add("machine_text")
    elif role == "tool" or message.get("recipient") not in (None, "all") or _TOOL_CONTENT.match(kind):
        left_out.add("tool_traffic")
    elif message.get("channel") == "analysis" or kind in ("thoughts", "reasoning_recap"):
        left_out.add("reasoning")
    elif role not in ("user", "assistant") or kind not in ("text", "multimodal_text"):
        left_out.not_understood(f"a message by {role} of type {kind}")
    else:
        return True
    return False


def _to_message(message: Any, chat: dict[str, Any]) -> Message:
    role = message["author"]["role"]
    parts = [
        part.get("text") if dig(part, "content_type") == "audio_transcription" else part
        for part in as_list(dig(message, "content", "parts"), "A message's parts")
    ]
    text = joined([part for part in parts if isinstance(part, str)])
    timestamp = read_time(message.get("create_time") or chat.get("create_time"))
    shown = _CITATIONS.sub("", _ENTITY.sub(r"\1", text)) if role == "assistant" else text
    return Message(role, shown, None, timestamp, message.get("id"))
