"""Plain text, Markdown and WhatsApp logs: a label names the speaker, and the text runs to the next label."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from erstwhile.core.errors import InvalidInputError
from erstwhile.transcripts.content import visible_text
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.spans import without_spans
from erstwhile.transcripts.text import whatsapp
from erstwhile.transcripts.text.labels import SENTENCE_ENDS, Label, labels_in, lines_of
from erstwhile.transcripts.text.speakers import is_name, is_sentence, speaker_labels, take_turns
from erstwhile.transcripts.text.turns import conversation_from
from erstwhile.transcripts.timestamps import read_time

_TIME_TAG = re.compile(r'<time\b[^<>]*?datetime="([^"]*)"[^<>]*>[^<]*</time>')
_GENERIC_NAMES = ("user", "human", "you", "me", "assistant", "ai", "bot")
_PERSONAL = re.compile(r"[?？]$|(?<!\S)(?:I|[Ww]e|[Mm]y|[Oo]ur|[Tt]hanks|Yes|Okay|OK)\b")
_SECTION = re.compile("#{1,6} ")
_TABLE_ROW = re.compile(r"^\|(?:[\d: ]+\|)? *([^|\n]{1,60}?) ?\| ([^|\n]*?) ?\|$", re.MULTILINE)
_LIST_OR_QUOTE = re.compile(r"^[ \t]*(?:[-*+>]|\d+\.) +|(?<!\*)\*(?!\*)|_", re.MULTILINE)


def recognises(head: str) -> bool:
    """A note has labels too, so this asks for turns taken between speakers."""
    labels = [label for label in speaker_labels(lines_of(head)) if label.name]
    recurring = [name for name, count in Counter(label.name for label in labels).items() if count > 1]
    talk = "\n".join(head.split("\n")[labels[0].line :]) if take_turns([one.name for one in labels]) else head
    headings, bullets = (len(re.findall(start, talk, re.MULTILINE)) for start in ("^#", "^[-*] "))
    in_turns = sum(bool(label.text) for label in labels) >= max(headings, 3 * (headings - 1)) + bullets
    return {"user", "assistant"} <= {label.role for label in labels} or (len(recurring) > 1 and in_turns)


def resembles(text: str) -> bool:
    """Whether speakers seem to take turns anywhere in a note, even within lists, quotations or a table."""
    lines = lines_of(_TABLE_ROW.sub(r"\1: \2", _LIST_OR_QUOTE.sub("", text)))
    labels = list(labels_in(lines))
    if {"user", "assistant"} <= {label.role for label in labels if label.name.istitle()}:
        return True
    named = [_with_words(label, lines) for label in labels if label.name and is_name(label.name)]
    return any(
        _is_talk([label for label in named if label.style == style]) for style in {one.style for one in named}
    )


def _with_words(label: Label, lines: list[str]) -> Label:
    below = (line.strip() for line in lines[label.line + 1 : label.line + 3] if line.strip())
    return replace(label, text=label.text or next(below, ""))


def _is_talk(labels: list[Label]) -> bool:
    """A template's fields recur too, but people ask things and speak of themselves."""
    names = [name for name, _ in groupby(label.name for label in labels)]
    personal = sum(bool(_PERSONAL.search(label.text)) for label in labels)
    if take_turns(names):
        return personal * 4 >= len(labels)
    is_exchange = len(set(names)) == 2 and (len(names) > 2 or all(label.stamp for label in labels))
    return is_exchange and personal * 2 > len(labels)


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    lines = lines_of(document.whole_text())
    labels = speaker_labels(lines)
    _check_guess(labels, lines, document)
    counts = Counter(label.name for label in labels)
    lines = _without_closing_sections(lines, labels, document)

    def to_message(label: Label, text: str) -> Message | None:
        if counts[label.name] == 1 and is_sentence(label.name):
            document.left_out.not_understood(f"line {label.line + 1}, which may be a notice")
            return None
        role, tag = label.role or "user", _TIME_TAG.search(text)
        text = whatsapp.without_edit_mark(_TIME_TAG.sub("", text).replace("\u200e", "").strip())
        text = re.sub(r"\n[ \t]*(?:---+|\*\*\*)\Z", "", text).rstrip()
        if role == "assistant":
            text = without_spans(whole := text, "details")
            document.left_out.add("reasoning", text != whole)
        if label.stamp and not (text := whatsapp.without_notice(label, text)):
            return None
        speaker = None if label.name.lower().removesuffix(" said") in _GENERIC_NAMES else label.name
        text = visible_text(text, role, document.left_out) if label.role else text
        return Message(role, text, speaker, read_time(tag and tag[1], options.date_order))

    yield conversation_from(lines, labels, document, options, to_message)


def _without_closing_sections(lines: list[str], labels: list[Label], document: Document) -> list[str]:
    """A meeting's notes may go on below the talk. In a chat, a heading is part of what someone wrote."""
    sections = [at for at, line in enumerate(lines) if _SECTION.match(line)]
    if any(label.role for label in labels) or not take_turns([label.name for label in labels]):
        return lines
    end = next((at for at in sections if at >= labels[0].line), 0)
    if end <= labels[-1].line or sections[0] == end:
        return lines
    document.left_out.not_understood(f"the section from line {end + 1}, which has no speaker")
    return lines[:end]


def _check_guess(labels: list[Label], lines: list[str], document: Document) -> None:
    named = [label for label in labels if label.name]
    if not named or any(label.role == "assistant" for label in named) or all(label.role for label in named):
        return
    if whatsapp.has_time_in_names(named, lines):
        document.place = f"line {named[0].line + 1}"
        raise InvalidInputError("The time before the speaker is written in a way that we don't know.")
    if any(label.stamp for label in named) or len({label.name for label in named}) < len(named):
        return
    above = sum(len(line) for line in lines[: named[0].line] if line.rstrip().endswith(SENTENCE_ENDS))
    if len(named) == 1 and above > len(named[0].text):
        raise InvalidInputError(
            f"Only line {named[0].line + 1} begins like 'Ada: hello', so its speakers can't be told. "
            "To store a note, pass --format note."
        )
    if len(named) != 2:
        document.warnings.append(
            "No speaker comes twice, so the labels may not be speakers. Check them with --dry-run, "
            "or pass --format note."
        )
