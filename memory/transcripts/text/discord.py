"""DiscordChatExporter's plain text: a line with the time and the author stands above each message."""

import re
from collections.abc import Iterator

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.exports.discord import NOTICE
from erstwhile.transcripts.model import Conversation, Message, ReadOptions
from erstwhile.transcripts.text.labels import STAMP, Label, lines_of, plain_line
from erstwhile.transcripts.text.turns import conversation_from

_BANNER = re.compile(r"\s*={10,}\s*\nGuild: .*\nChannel: ")
_HEADER = re.compile(rf"\[({STAMP})\] ([^\s:][^:]{{0,79}}?)(?: \(pinned\))?")
_NOT_TYPED = re.compile(
    r"^\{(?:Attachments|Embed|Stickers|Reactions|Components|Forwarded Message)\}$|^={10,}\nExported ",
    re.MULTILINE,
)


def recognises(head: str) -> bool:
    """Without its banner, when every dated line holds a name alone."""
    dated = [line for line in map(plain_line, lines_of(head)) if re.match(rf"\[{STAMP}\]", line)]
    is_alike = len(dated) > 1 and head.lstrip().startswith("[") and all(map(_HEADER.fullmatch, dated))
    return bool(_BANNER.match(head)) or (
        is_alike and all(len(line.partition("]")[2].split()) <= 3 for line in dated)
    )


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    lines = lines_of(document.whole_text())
    headers = ((at, _HEADER.fullmatch(plain_line(line))) for at, line in enumerate(lines))
    labels = [Label(at, "plain", header[2], header[1], "") for at, header in headers if header]

    def to_message(label: Label, text: str) -> Message | None:
        typed, *attached = _NOT_TYPED.split(text, 1)
        document.left_out.add("attachments", bool(attached) and text.startswith("{", len(typed)))
        return None if NOTICE.fullmatch(typed.strip()) else Message("user", typed, label.name)

    yield conversation_from(lines, labels, document, options, to_message)
