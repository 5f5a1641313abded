"""The visible text of a message whose content is a string or a list of blocks."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.ingestion import LeftOutKind
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.spans import without_spans

_TEXT_TYPES = ("text", "input_text", "output_text", "refusal")
_NOT_SAID: dict[LeftOutKind, re.Pattern[str]] = {
    "reasoning": re.compile("think|thought|reason"),
    "tool_traffic": re.compile("tool|call|function|result|executable|code_?execution|mcp"),
    "attachments": re.compile(
        "image|audio|video|file|document|source|blob|uri|url|media|inline|text-plain|upload"
    ),
    "machine_text": re.compile("step|budget|cache|compaction|citation|snapshot|patch|^data-|subtask"),
}
_WORDY_FIELD = re.compile(
    "text|content|value|body|message|transcript|words|data|prompt|query|answer|response"
)
# Unclosed, it is reasoning that ran out of tokens, unless a sentence goes on about the tag.
_REASONING = re.compile(
    r"\A\s*<(think|thinking|reasoning)>(?:(?! [a-z]).*?(?:</\1>|\Z)|.*?</\1>(?! [a-z]))", re.DOTALL
)
_INJECTED_TAGS = "system-reminder|environment_details"
_HOST_METADATA = re.compile(
    r"^[^\n()]{1,60} \(untrusted[^\n()]{0,40}\):\n```json\n(?:(?!```)[^\n]*\n)*+```[ \t]*$\n*", re.MULTILINE
)
_HOST_LINES = re.compile(r"^(?:System[^:\n]{0,15}: \[\d{4}-[^\n]*|\[message_id: [^\n]*\]$)\n*", re.MULTILINE)
_HOST_CLOCK = re.compile(r"\A\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,15}\] ")


def text_parts(content: Any, left_out: LeftOut) -> list[str]:
    """Never looks inside other blocks: tool results and documents nest text that nobody here said."""
    if content is not None and not isinstance(content, str | list | dict | int | float):
        raise InvalidInputError(f"A message's content can't be {type(content).__name__}.")
    return list(_texts(content, left_out, 0))


def _texts(block: Any, left_out: LeftOut, depth: int) -> Iterator[str]:
    _check_depth(depth)
    if isinstance(block, str | int | float):
        yield str(block)
    elif isinstance(block, list):
        for item in block:
            yield from _texts(item, left_out, depth + 1)
    elif isinstance(block, dict):
        kind = str(block.get("type", "text")).strip().lower()
        # OpenTelemetry has `content`, and OpenAI's Assistants nest a `value` in `text`.
        fields = ("text", "refusal", "value", *(["content"] if "type" in block else []))
        field = next((name for name in fields if block.get(name) is not None), None)
        if kind in _TEXT_TYPES and field and not block.get("thought"):
            yield from _texts(block[field], left_out, depth + 1)
        else:
            pass_over(block, left_out, depth)


def pass_over(record: dict[Any, Any], left_out: LeftOut, depth: int = 0) -> None:
    """Counts a block or an item that yields no text, as what it is or as not understood."""
    is_untyped = record.get("type") in (None, "text")
    name = " ".join(map(str, record)) if is_untyped else str(record["type"])
    if kind := next((kind for kind, names in _NOT_SAID.items() if names.search(name.lower())), None):
        left_out.add(kind)
    elif _holds_words(record, depth):
        left_out.not_understood(
            f"a part with the fields {name}" if is_untyped else f"a part of type {name!r}"
        )


def _holds_words(value: Any, depth: int, field: str = "") -> bool:
    _check_depth(depth)
    if isinstance(value, dict):
        return any(_holds_words(item, depth + 1, str(key).lower()) for key, item in value.items())
    if isinstance(value, list):
        return any(_holds_words(item, depth + 1, field) for item in value)
    text = value.strip() if isinstance(value, str) else ""
    return bool(text) and (" " in text or bool(_WORDY_FIELD.search(field)))


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise InvalidInputError(f"A message's content is nested more than {limits.NESTING} deep.")


def joined(parts: list[str]) -> str:
    """Citations cut a sentence into blocks, which then carry their own spacing."""
    text = ""
    for part in parts:
        runs_on = not text or not part or text[-1].isspace() or part[0].isspace() or part[0] in ".,;:!?)"
        text += part if runs_on else f"\n{part}"
    return text


def visible_text(content: Any, role: str, left_out: LeftOut) -> str:
    whole = joined(text_parts(content, left_out))
    if role == "assistant":
        # Open WebUI folds reasoning and tool calls into the reply, and marks them with a type.
        text = without_spans(
            _REASONING.sub("", whole), "details", attributes=r'\btype="(?:reason|tool|code_)'
        )
        left_out.add("reasoning", text != whole)
    else:
        text = whole
    shown = without_spans(_without_envelope(text) if role == "user" else text, _INJECTED_TAGS)
    left_out.add("machine_text", shown != text)
    return shown


def turn_text(content: Any, role: str) -> str:
    """For a lone turn, which has no report to say that its words were dropped."""
    text = visible_text(content, role, left_out := LeftOut())
    if left_out.examples and not text.strip():
        raise InvalidInputError(
            f"The content has {left_out.examples[0]}, which we can't read. Pass its text."
        )
    return text


def _without_envelope(text: str) -> str:
    """OpenClaw puts blocks of metadata, and its own news, above what the person sent."""
    if "(untrusted" not in text or not _HOST_METADATA.search(text):
        return text
    return _HOST_CLOCK.sub("", _HOST_LINES.sub("", _HOST_METADATA.sub("", text)))
