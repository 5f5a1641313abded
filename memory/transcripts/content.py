"""The visible text of a message whose content is a string or a list of blocks."""

import re
from typing import Any

from erstwhile.core.errors import InvalidInputError

_TEXT_FIELD = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)


def text_parts(content: Any) -> list[str]:
    """Never looks inside other blocks: tool results and documents nest text that nobody here said."""
    if content is not None and not isinstance(content, str | list | dict | int | float):
        raise InvalidInputError(f"A message's content can't be {type(content).__name__}.")
    parts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            field = _TEXT_FIELD.get(str(block.get("type", "text")).strip().lower())
            block = block.get(field) if field and not block.get("thought") else None
        if isinstance(block, str | int | float):
            parts.append(str(block))
    return parts


def joined(parts: list[str]) -> str:
    """Citations cut a sentence into blocks, which then carry their own spacing."""
    text = ""
    for part in parts:
        runs_on = not text or not part or text[-1].isspace() or part[0].isspace() or part[0] in ".,;:!?)"
        text += part if runs_on else f"\n{part}"
    return text


def visible_text(content: Any, role: str) -> str:
    text = joined(text_parts(content))
    return without_spans(_REASONING.sub("", text) if role == "assistant" else text, "system-reminder")


def without_spans(text: str, tags: str) -> str:
    """Cuts each element named by the pattern `tags`, and keeps what was typed around it."""
    return (
        re.sub(rf"<({tags})(?:\s[^<>]*)?>.*?(?:</\1>|\Z)", "", text, flags=re.DOTALL) if "<" in text else text
    )
