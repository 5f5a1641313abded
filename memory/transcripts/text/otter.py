"""Transcripts in which a line with a name and a time stands above each speech: Otter's, and others like them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, ReadOptions
from erstwhile.transcripts.text.labels import STAMP, Label, lines_of, plain_line
from erstwhile.transcripts.text.speakers import anyone_speaks
from erstwhile.transcripts.text.turns import conversation_from, said_by_name

_NAME = r"(?P<name>[^\W\d][^:!?\[\]]{0,59}?)"
_TIME = r"(?P<time>\d{1,3}:\d\d(?::\d\d)?(?: [AP]M)?)"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"{_NAME}(?:\s\s+|\t){_TIME}",
        rf"\[{_NAME}\] {_TIME}",  # Zoom's saved captions.
        rf"{_NAME}(?:, \[| — )(?P<time>{STAMP})\]?",  # Copied from Telegram's or Discord's window.
        rf"\**{_NAME}\**(?: [-|·])? [\[(]?{_TIME}[\])]?\**",
        rf"[\[@]?{_TIME}\]?(?: -)? {_NAME}",
    )
]
_FOOTER = re.compile(r"^Transcribed by https://otter\.ai\s*\Z", re.MULTILINE)
_TEAMS_NOTICE = re.compile(r"^[^\n.]{1,60} (?:started|stopped) transcription *$", re.MULTILINE)


def recognises(head: str) -> bool:
    lines = lines_of(head)
    labels = _labels(lines)
    if not labels or anyone_speaks(lines[: labels[0].line]):
        return False
    names = {label.name for label in labels}
    # An agenda has names and times too, but doesn't start at zero or come back to an item.
    is_recording = len(labels) > 1 and bool(re.match(f"00?:|{STAMP}", labels[0].stamp))
    have_words = all(any(lines[one.line + 1 : following.line]) for one, following in pairwise(labels))
    colons = sum(bool(re.match(r"[^:\d]{1,40}: ", line)) for line in lines[labels[0].line :])
    is_likely = (is_recording or 1 < len(names) < len(labels)) and have_words and colons <= len(labels)
    return bool(_FOOTER.search(head)) or is_likely


def read(document: Document, options: ReadOptions) -> Iterator[Conversation]:
    text, footers = _FOOTER.subn("", document.whole_text())
    text, notices = _TEAMS_NOTICE.subn("", text)
    document.left_out.add("notices", footers + notices)
    lines = lines_of(text)
    yield conversation_from(lines, _labels(lines), document, options, said_by_name)


def _labels(lines: list[str]) -> list[Label]:
    """One layout holds for the whole file, so a sentence that ends in a time is no label."""
    short = [
        (at, plain_line(line).strip()) for at, line in enumerate(lines) if len(line) < 100 and ":" in line
    ]
    found = [
        [
            Label(at, "plain", match["name"].strip(), match["time"], "")
            for at, line in short
            if (match := layout.fullmatch(line))
            and (layout in _LAYOUTS[:3] or _is_capitalised(match["name"]))
        ]
        for layout in _LAYOUTS
    ]
    return max(found, key=len)


def _is_capitalised(name: str) -> bool:
    words = name.split()
    return len(words) <= 5 and not words[0].islower() and not words[-1].islower() and not name.endswith(".")
