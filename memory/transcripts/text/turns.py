"""Cuts a text into turns, once a reader has found the line on which each begins."""

import re
from collections.abc import Callable
from dataclasses import replace

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions, cleaned
from erstwhile.transcripts.text.labels import SENTENCE_ENDS, Label
from erstwhile.transcripts.timestamps import assume_order, read_clock, read_time

_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---(?:\n|\Z)", re.DOTALL)
_MARKUP = re.compile(r"\s*[#<|]")
_FIELD = re.compile(r"\W*[^\W\d][^:]{0,30}:")


def conversation_from(
    lines: list[str],
    labels: list[Label],
    document: Document,
    options: ReadOptions,
    to_message: Callable[[Label, str], Message | None],
) -> Conversation:
    """`to_message` gets each label with the text that runs to the next, and gives None for a notice."""
    if not any(label.name for label in labels):
        raise InvalidInputError(
            "No line begins with a speaker, like 'Ada: hello'. To store a note, pass --format note."
        )
    order = options.date_order or assume_order([label.stamp for label in labels], document.warnings)
    in_minutes = bool(re.match(r"00?:\d\d$", labels[0].stamp)) or any(
        re.match(r"[3-9]\d:\d\d$", one.stamp) for one in labels
    )
    messages = []
    for label, stop in zip(labels, [*(following.line for following in labels[1:]), len(lines)], strict=True):
        document.place = f"line {label.line + 1}"
        text = "\n".join(line.rstrip() for line in [label.text, *lines[label.line + 1 : stop]])
        if not label.name or not (message := to_message(label, text)):
            document.left_out.add("notices")
            continue
        clock = read_clock(label.stamp, in_minutes=in_minutes)
        when = message.timestamp or (
            None if clock is not None else read_time(label.stamp, order, document.warnings)
        )
        messages.append(cleaned(replace(message, timestamp=when, clock=clock), mask=options.mask))
    return Conversation(messages, heading=_heading(lines[: labels[0].line], document))


def said_by_name(label: Label, text: str) -> Message:
    return Message("user", text, label.name)


def _heading(lines: list[str], document: Document) -> str:
    """Titles and fields are expected above the talk. Sentences there may be its beginning."""
    heading = "\n".join(lines)
    shown = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), heading).split("\n")
    for number, line in enumerate(shown, 1):
        is_long = len(line.split()) > 14 and not _FIELD.match(line)
        if not _MARKUP.match(line) and (line.rstrip().endswith(SENTENCE_ENDS) or is_long):
            document.left_out.not_understood(f"line {number}, above the first speaker")
        else:
            document.left_out.add("heading", bool(line.strip()))
    return heading
