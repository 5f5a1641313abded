"""Codex CLI's rollout logs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.content import joined, pass_over, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import as_object, dig, objects
from erstwhile.transcripts.spans import wrapping_tag
from erstwhile.transcripts.timestamps import read_time

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|# AGENTS\.md\n|</?image\b[^<>]*>\s*\Z|<(?:environment_context|INSTRUCTIONS"
    r"|user_instructions|skill|turn_aborted|subagent_notification|recommended_plugins|user_shell_command"
    r"|permissions instructions)>(?! [a-z]))"
)
_REQUEST = re.compile(r"^## My request for Codex:", re.MULTILINE)
# The second of each pair is an item of a paginated rollout.
_EVENT_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_UUID_7 = re.compile(r"([\da-f]{8})-([\da-f]{4})-7[\da-f]{3}-[\da-f-]{17}")
_REPLAY_PAUSE = timedelta(seconds=1)


@dataclass(frozen=True)
class _Said:
    role: str
    parts: list[str]
    timestamp: datetime | None
    turn_began: datetime | None


@dataclass
class _Rollout:
    meta: dict[str, Any] = field(default_factory=dict)
    items: list[_Said] = field(default_factory=list)
    events: list[_Said] = field(default_factory=list)  # The same turns again, without what Codex injected.


def recognises(value: Any) -> bool:
    return dig(value, "type") in ("session_meta", "response_item", "event_msg") and "payload" in value


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    rollout, left_out = _parsed(document), document.left_out
    payload = rollout.meta.get("payload")
    said = rollout.items or rollout.events
    replayed = _replayed(said, rollout.meta) if dig(payload, "forked_from_id") else 0
    left_out.add("replayed", replayed)
    said = said[replayed:]
    if _is_subagent(payload):  # Its "user" is the agent that started it.
        left_out.add("machine_text", sum(one.role == "user" for one in said))
        said = [one for one in said if one.role != "user"]
    typed = {_bare(joined(event.parts)) for event in rollout.events if event.role == "user"}
    messages = [
        Message(
            one.role,
            joined(_typed(one.parts, typed, left_out) if one.role == "user" else one.parts),
            timestamp=one.timestamp,
        )
        for one in said
    ]
    yield Conversation(messages, as_name(dig(payload, "id")))


def _is_subagent(meta: Any) -> bool:
    return bool(dig(meta, "source", "subagent")) or "subagent" in (
        dig(meta, "source"),
        dig(meta, "thread_source"),
    )


def _parsed(document: Document) -> _Rollout:
    rollout, turn_began = _Rollout(), None
    for entry in objects(document):
        payload = entry.get("payload")
        kind = (entry.get("type"), dig(payload, "type"))
        if kind[0] == "turn_context" or kind == ("event_msg", "task_started"):
            turn_began = _minted(dig(payload, "turn_id"))
        elif kind[0] == "session_meta":
            rollout.meta = rollout.meta or entry
        elif kind == ("response_item", "message") and dig(payload, "role") in ("user", "assistant"):
            parts = text_parts(dig(payload, "content"), document.left_out)
            rollout.items.append(
                _Said(dig(payload, "role"), parts, read_time(entry.get("timestamp")), turn_began)
            )
        elif kind == ("response_item", "message") and dig(payload, "role") in ("system", "developer"):
            document.left_out.add("machine_text")
        elif kind[0] == "response_item":
            pass_over(as_object(payload, "A payload"), document.left_out)
        elif kind[0] == "event_msg" and (
            role := _EVENT_ROLES.get(str(dig(payload, "item", "type") or kind[1]))
        ):
            parts = text_parts(dig(payload, "item", "content") or dig(payload, "message"), LeftOut())
            rollout.events.append(_Said(role, parts, read_time(entry.get("timestamp")), turn_began))
        elif kind == ("event_msg", "thread_rolled_back"):
            count = _turn_count(dig(payload, "num_turns"))
            document.left_out.add(
                "abandoned", max(_roll_back(rollout.items, count), _roll_back(rollout.events, count))
            )
    return rollout


def _typed(parts: list[str], events: set[str], left_out: LeftOut) -> list[str]:
    """Codex logs an event for what a person sends, and none for what it adds under their role."""
    own = [part for part in parts if _bare(part) in events or not _is_injected(part)]
    if events and own and not any(_bare(text) in events for text in (joined(own), *own)):
        left_out.not_understood("a user's message for which Codex logged no user_message event")
        return []
    left_out.add("machine_text", len(parts) - len(own))
    return [_REQUEST.split(part, 1)[-1] for part in own]


def _is_injected(part: str) -> bool:
    return bool(_INJECTED.match(part) or wrapping_tag(part))


def _bare(text: str) -> str:
    return "".join(_REQUEST.split(text, 1)[-1].split())


def _replayed(said: list[_Said], meta: dict[str, Any]) -> int:
    """How many turns a fork copied from its parent. They bear the fork's time, but keep their own ids."""
    forked = _minted(dig(meta, "payload", "id")) or read_time(dig(meta, "payload", "timestamp"))
    if forked and any(one.turn_began for one in said):
        count = next(
            (at for at, one in enumerate(said) if one.turn_began and one.turn_began >= forked), len(said)
        )
    else:  # Without ids, the copy is what was written in one burst.
        count, latest = 0, read_time(meta.get("timestamp")) or forked
        while (
            count < len(said) and latest and (when := said[count].timestamp) and when - latest < _REPLAY_PAUSE
        ):
            count, latest = count + 1, max(latest, when)
    # The fork's own first prompt may fall within the burst, or precede its turn's id. Its answer does neither.
    return count - (
        0 < count < len(said) and (said[count - 1].role, said[count].role) == ("user", "assistant")
    )


def _minted(uuid: object) -> datetime | None:
    """A UUID of version 7 begins with its time in milliseconds."""
    if not (match := _UUID_7.fullmatch(str(uuid))) or match[1] > "0f":
        return None
    return datetime.fromtimestamp(int(match[1] + match[2], 16) / 1000, UTC)


def _turn_count(value: object) -> int:
    if not (whole := re.fullmatch(r"(\d{1,9})(?:\.0)?", str(value))):
        raise InvalidInputError("A rollback's 'num_turns' should be a whole number.")
    return int(whole[1])


def _roll_back(said: list[_Said], user_turns: int) -> int:
    before = len(said)
    while said and user_turns > 0:
        last = said.pop()
        user_turns -= last.role == "user" and not all(map(_is_injected, last.parts))
    return before - len(said)
