"""Claude Code's session logs, and Qwen Code's, which have their shape."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from erstwhile.core.text import digest
from erstwhile.transcripts.agents import claude_code_prompts as prompts
from erstwhile.transcripts.agents.claude_code_queue import PromptQueue
from erstwhile.transcripts.content import joined, pass_over, text_parts
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import dig, objects
from erstwhile.transcripts.timestamps import read_time

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")


@dataclass(frozen=True)
class _Line:
    parent: str | None
    message: Message | None
    is_prompt: bool = False


@dataclass
class _Session:
    lines: dict[str, _Line] = field(default_factory=dict)
    queue: PromptQueue = field(default_factory=PromptQueue)

    def add(self, entry: dict[str, Any], left_out: LeftOut) -> None:
        uuid = as_name(entry.get("uuid"))
        if uuid in self.lines:
            return
        if entry.get("type") == "queue-operation" and entry.get("operation") != "enqueue":
            self.queue.take(entry)
            return
        role, text = _said(entry, left_out)
        if not uuid and not text.strip() and entry.get("type") != "queue-operation":
            return
        name = uuid or f"{entry.get('type')}-{digest(entry.get('timestamp'), text)[:12]}"
        earlier_id = self.queue.note(entry, name)
        message = None
        if text.strip():
            message = Message(role, text, timestamp=read_time(entry.get("timestamp")), id=name)
            message = replace(message, earlier_id=earlier_id)
        parent = as_name(entry.get("parentUuid") or entry.get("logicalParentUuid"))
        is_prompt = bool(message and uuid) and entry.get("type") == "user" and not prompts.is_result(entry)
        self.lines[name] = _Line(parent if uuid else next(reversed(self.lines), None), message, is_prompt)

    def messages(self, left_out: LeftOut) -> list[Message]:
        abandoned = self._rewound() | self.queue.withdrawn
        said = {
            name: line.message for name, line in self.lines.items() if name not in self.queue.logged_again
        }
        left_out.add("abandoned", sum(bool(said.get(name)) for name in abandoned))
        return [message for name, message in said.items() if message and name not in abandoned]

    def _rewound(self) -> set[str]:
        """Of prompts that share a parent the last is live. Other forks are parallel tool calls."""
        last_prompt = {line.parent: name for name, line in self.lines.items() if line.is_prompt}
        abandoned: set[str] = set()
        for name, line in self.lines.items():
            if line.parent in abandoned or (
                line.is_prompt and line.parent and last_prompt[line.parent] != name
            ):
                abandoned.add(name)
        return abandoned


def recognises(value: Any) -> bool:
    bookkeeping = dig(value, "type") in ("file-history-snapshot", "queue-operation") or dig(value, "leafUuid")
    return bool(bookkeeping or (dig(value, "sessionId") and dig(value, "uuid")))


def is_qwen(value: Any) -> bool:
    return recognises(value) and dig(value, "message", "parts") is not None


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    sessions: dict[str | None, _Session] = {}
    session_id = None
    for entry in objects(document):
        session_id = as_name(entry.get("sessionId")) or session_id
        sessions.setdefault(session_id, _Session()).add(entry, document.left_out)
    for session_id, session in sessions.items():
        yield Conversation(session.messages(document.left_out), session_id)


def _said(entry: dict[str, Any], left_out: LeftOut) -> tuple[str, str]:
    """The role and the words of a line, which are empty if nobody said any."""
    kind = entry.get("type")
    if (
        kind not in ("user", "assistant", "queue-operation")
        and dig(entry, "attachment", "type") != "queued_command"
    ):
        if dig(entry, "message", "role") and kind != "system":
            pass_over(entry, left_out)
        return "system", ""
    if any(entry.get(flag) for flag in _NOT_SAID) or dig(entry, "message", "model") == "<synthetic>":
        left_out.add("machine_text")
        return "system", ""
    if kind in ("user", "assistant") and prompts.content_of(entry) is None:
        pass_over({"message": entry.get("message")}, left_out)
    if kind == "assistant":
        return "assistant", joined(text_parts(prompts.content_of(entry), left_out))
    return "user", prompts.typed(entry, left_out)
