"""The chat that Zoom saves from a meeting or beside a recording."""

import re
from collections.abc import Iterator

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.text.labels import Label, lines_of, plain_line
from erstwhile.transcripts.text.speakers import anyone_speaks
from erstwhile.transcripts.text.turns import conversation_from

_TIME = r"((?:\d{4}-\d\d-\d\d )?\d\d?:\d\d:\d\d)"
_FROM_TO = re.compile(
    rf"{_TIME}\s+(?:From|Von|De|Da|Van)\s+([^:]{{1,80}}?)\s+(?i:to|an|à|a|para|aan)\s+[^:]{{1,120}}:\s*(.*)"
)
_NAME_ALONE = re.compile(r"(\d\d?:\d\d(?::\d\d)?)\s+(?:From\s+|- )?([^\s:][^:]{0,80}):(?:\s+|$)(.*)")
_REACTION = re.compile(r'(?:Reacted to ".*" with \S+|Removed an? \S+ reaction from ".*")', re.DOTALL)
_REPLY = re.compile(r'\AReplying to "[^\n]*"\s*')


def recognises(head: str) -> bool:
    lines = lines_of(head)
    labels = _labels(lines)
    if not labels or anyone_speaks(lines[: labels[0].line]):
        return False
    # A timetable has the plainer layout too, but no tabs or seconds.
    first = plain_line(lines[labels[0].line])
    return bool(_FROM_TO.match(first)) or (
        labels[0].stamp.count(":") == 2 and (labels[0].line < 3 or "\t" in first)
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    lines = lines_of(document.whole_text())
    yield conversation_from(lines, _labels(lines), document, options, _to_message)


def _labels(lines: list[str]) -> list[Label]:
    matches = (_FROM_TO.fullmatch(line) or _NAME_ALONE.fullmatch(line) for line in map(plain_line, lines))
    return [
        Label(at, "plain", match[2].strip(), match[1], match[3]) for at, match in enumerate(matches) if match
    ]


def _to_message(label: Label, text: str) -> Message | None:
    text = re.sub(r"^(?:\t| {4})", "", text, flags=re.MULTILINE).strip()
    role = "assistant" if label.name.lower() in ("assistant", "ai", "bot") else "user"
    return None if _REACTION.fullmatch(text) else Message(role, _REPLY.sub("", text), label.name)
