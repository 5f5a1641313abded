"""Aider's .aider.chat.history.md: `####` marks a person's lines, `>` Aider's own, and the rest is the model's."""

import re
from collections.abc import Iterator
from itertools import groupby

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.spans import without_spans
from erstwhile.transcripts.timestamps import read_time

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[ \t]*$", re.MULTILINE)
_COMMAND = re.compile(r"/(?:ask|code|architect|context)\s+|(?:/[a-z-]+(?:\s|\Z)|!|<blank>).*", re.DOTALL)


def recognises(head: str) -> bool:
    above, *chats = _START.split(head, 1)
    return bool(chats) and (not above.strip() or ("```" not in above and "\n#### " in f"\n{above}"))


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    before, *pieces = _START.split(document.whole_text())
    if not pieces:
        raise InvalidInputError("An Aider history begins with '# aider chat started at'.")
    if before.strip():
        document.left_out.not_understood("the lines before the first chat")
    for stamp, chat in zip(pieces[::2], pieces[1::2], strict=True):
        when, messages = read_time(stamp), []
        for role, run in groupby(_lines(chat), lambda line: line[0]):
            text = "\n".join(line for _, line in run).strip()
            if role == "user" and (command := _COMMAND.match(text)):
                text = text[command.end() :]
            elif role == "assistant":
                text = visible_text(without_spans(text, r"thinking-content-\w+"), role, document.left_out)
            messages.append(Message(role, text, timestamp=when))
        yield Conversation(messages)


def _lines(chat: str) -> Iterator[tuple[str, str]]:
    lines = chat.split("\n")
    # Aider ends its own lines and the person's with two spaces, which tells them from a reply's Markdown.
    ending = "  " if any(line.startswith("#### ") and line.endswith("  ") for line in lines) else ""
    role = "tool"
    for line in lines:
        if line.startswith("#### ") and line.endswith(ending):
            role, line = "user", line[5:].rstrip()
        elif (line.startswith("> ") and line.endswith(ending)) or (line.rstrip() == ">" and role == "tool"):
            role = "tool"
        elif role != "tool" or not line.strip():  # Only the first line of a tool's output is marked.
            role = "assistant"
        yield role, line
