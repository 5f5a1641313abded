"""Follows the prompts that a person types while Claude Code is working.

Each is logged when it is queued. It may be logged again as a prompt or an attachment, be handed to the model with
no further line, or be taken back for editing.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from erstwhile.transcripts.agents.claude_code_prompts import content_of
from erstwhile.transcripts.content import text_parts
from erstwhile.transcripts.left_out import LeftOut

_REMEMBERED = 100


@dataclass(eq=False)
class _Queued:
    name: str
    text: str
    is_removed: bool = False
    is_answered: bool = False


@dataclass
class PromptQueue:
    logged_again: set[str] = field(default_factory=set)
    withdrawn: set[str] = field(default_factory=set)
    _waiting: deque[_Queued] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    _unmatched: deque[_Queued] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))

    def note(self, entry: dict[str, Any], name: str) -> str | None:
        """Takes in any line. Returns the name under which its words were queued, if they were."""
        if entry.get("type") == "queue-operation":
            self._waiting.append(queued := _Queued(name, _text(entry)))
            self._unmatched.append(queued)
        elif entry.get("type") == "assistant":
            for queued in self._unmatched:
                queued.is_answered = queued.is_removed
        elif self._unmatched and entry.get("type") in ("user", "attachment"):
            return self._match(f"\n{_text(entry)}\n", is_prompt=entry["type"] == "user")
        return None

    def take(self, operation: dict[str, Any]) -> None:
        kind, text = operation.get("operation"), _text(operation)
        taken = [queued for queued in self._waiting if not text or queued.text == text]
        for queued in taken if kind == "popAll" else taken[-1:] if kind == "popOne" else taken[:1]:
            self._waiting.remove(queued)
            queued.is_removed = kind == "remove"
            if kind in ("popAll", "popOne") or operation.get("reason") == "pulled_back":
                self.withdrawn.add(queued.name)
                if queued in self._unmatched:
                    self._unmatched.remove(queued)

    def _match(self, text: str, *, is_prompt: bool) -> str | None:
        """Several queued prompts may arrive as one. A prompt after the answer is the same words said anew."""
        first = None
        for queued in list(self._unmatched):
            if queued.text and f"\n{queued.text}\n" in text and not (is_prompt and queued.is_answered):
                text, first = text.replace(f"\n{queued.text}\n", "\n", 1), first or queued.name
                self._unmatched.remove(queued)
                self.logged_again.add(queued.name)
        return first


def _text(entry: dict[str, Any]) -> str:
    return "\n".join(part.strip() for part in text_parts(content_of(entry), LeftOut()))
