"""Claude Code's session logs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from erstwhile.transcripts.content import joined, text_parts, without_spans
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, as_name
from erstwhile.transcripts.records import dig, objects
from erstwhile.transcripts.timestamps import read_time

_INJECTED_TAGS = (
    r"system-reminder|command-(?:name|message)|local-command-[\w-]+|bash-(?:input|stdout|stderr)|ide_\w+"
    r"|task-notification|user-prompt-submit-hook"
)
_INJECTED_TEXT = re.compile(
    r"\[Request interrupted[^\]]*\]|\AStop hook feedback:.*|</?command-args>", re.DOTALL
)
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


@dataclass(frozen=True)
class _Line:
    parent: str | None
    message: Message | None
    is_prompt: bool


def recognises(value: Any) -> bool:
    bookkeeping = dig(value, "type") in ("file-history-snapshot", "queue-operation") or dig(value, "leafUuid")
    return bool(bookkeeping or (dig(value, "sessionId") and dig(value, "uuid")))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    sessions: dict[str | None, dict[str, _Line]] = {}
    for entry in objects(document):
        if not (uuid := as_name(entry.get("uuid"))):
            continue
        message = _to_message(entry, uuid)
        is_prompt = bool(message) and entry.get("type") == "user" and "toolUseResult" not in entry
        parent = as_name(entry.get("parentUuid") or entry.get("logicalParentUuid"))
        sessions.setdefault(as_name(entry.get("sessionId")), {}).setdefault(
            uuid, _Line(parent, message, is_prompt)
        )
    for session_id, lines in sessions.items():
        abandoned = _rewound(lines)
        yield Conversation(
            [line.message for uuid, line in lines.items() if line.message and uuid not in abandoned],
            session_id,
        )


def _rewound(lines: dict[str, _Line]) -> set[str]:
    """Of prompts that share a parent the last is live. Other forks are parallel tool calls."""
    last_prompt = {line.parent: uuid for uuid, line in lines.items() if line.is_prompt}
    abandoned: set[str] = set()
    for uuid, line in lines.items():
        if line.parent in abandoned or (line.is_prompt and line.parent and last_prompt[line.parent] != uuid):
            abandoned.add(uuid)
    return abandoned


def _to_message(entry: dict[str, Any], uuid: str) -> Message | None:
    if any(entry.get(flag) for flag in _NOT_SAID) or dig(entry, "message", "model") == "<synthetic>":
        return None
    if entry.get("type") == "assistant":
        role, text = "assistant", joined(text_parts(dig(entry, "message", "content")))
    elif entry.get("type") == "user":
        role, text = "user", joined([_typed(dig(entry, "message", "content")), *_answers(entry)])
    elif dig(entry, "attachment", "type") == "queued_command" and dig(entry, "attachment", "commandMode") in (
        None,
        "prompt",
    ):
        role, text = "user", _typed(dig(entry, "attachment", "prompt"))
    else:
        return None
    return Message(role, text, timestamp=read_time(entry.get("timestamp")), id=uuid) if text.strip() else None


def _typed(content: Any) -> str:
    return joined(
        [_INJECTED_TEXT.sub("", without_spans(part, _INJECTED_TAGS).strip()) for part in text_parts(content)]
    )


def _answers(entry: dict[str, Any]) -> list[str]:
    """What a person chose in AskUserQuestion is logged only as a tool's result."""
    answers = dig(entry, "toolUseResult", "answers")
    if isinstance(answers, dict):
        return [f"{question} {answer}" for question, answer in answers.items()]
    blocks = dig(entry, "message", "content")
    results = [dig(block, "content") for block in blocks] if isinstance(blocks, list) else []
    answered = [
        text
        for text in results
        if isinstance(text, str) and text.startswith("User has answered your question")
    ]
    return [" ".join(pair) for text in answered for pair in re.findall(r'"([^"]+)"="([^"]+)"', text)]
