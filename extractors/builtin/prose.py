"""Finds a speaker's own sentences in a turn, leaving out code, logs, quotations and pasted text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from erstwhile.extractors.builtin import cues

_GAP = "\0"  # Stands for what was left out, so that offsets still hold.
_FENCED = re.compile(r"```.*?(?:```|\Z)|\[[^\[\]\n]{0,400}\](?!\()", re.DOTALL)
_QUOTED = re.compile(r"(?<!\w)[\"“«][^\"“”«»]{20,}[\"”»]|(?<!\w)'(?:I|My|We|Our)\b[^\n]{20,400}?[.!?]'")
_CODE = re.compile(
    r"[{}]|[;(\[]$|=>|==|::|\w = \S|^\w+=\S|\w\(\)|^[>|$<]|^//|^/\*|^#+ |^[)\]]|^\"?[\w-]+\"?: [\"\[]|\t.*\t"
    r"|^(?:(?:def|class|import|const|return|SELECT|Traceback)\b|File \"|at \S+ ?\()|^from \S+ import"
    r"|^\W?\d[\d:/.T -]{7}|\b(?:ERROR|WARN|WARNING|INFO|DEBUG)\b|^\w*(?:Error|Exception):"
)
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_RUNS_ON = re.compile(r"(?:,|\b(?:the|a|an|of|to|in|on|at|for|from|with|by|and|or|our|my|is|are|be|will))$")
_END = re.compile(r"(?<=[.!?…])[\"”')*]{0,3} |(?<=[。！？])|[\n\0]|[\U0001f300-\U0001faff]")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|st|prof|vs|e\.g|i\.e|approx|incl|[ap]\.m(?=\. (?-i:[a-z])))|(?-i:\b[A-Z]))\. ",
    re.IGNORECASE,
)
_WRAPPED_WIDTH = 45
_LONGEST = 600  # What runs on for longer is a log or a document, and stays searchable as its turn.


@dataclass(frozen=True)
class Span:
    """A stretch of a turn. Its text has spaces where lines were wrapped."""

    start: int
    text: str

    @property
    def stop(self) -> int:
        return self.start + len(self.text)

    def cut(self, start: int, stop: int | None = None) -> "Span":
        text = self.text[start:stop]
        return Span(self.start + start + len(text) - len(text.lstrip()), text.strip())


def sentences(content: str) -> Iterator[Span]:
    prose, start = Span(0, _own_words(content) + "\n"), 0
    for end in _END.finditer(prose.text):
        shortened = _ABBREVIATION.finditer(prose.text, max(start, end.end() - 9), end.end() + 1)
        if any(found.end() == end.end() for found in shortened):
            continue
        sentence = prose.cut(start, end.end() if end[0].endswith(" ") else end.start())
        start = end.end()
        if 0 < len(sentence.text) <= _LONGEST:
            yield sentence.cut(item.end() if (item := _ITEM.match(sentence.text)) else 0)


def _own_words(content: str) -> str:
    text = _FENCED.sub(
        lambda found: found[0] if cues.MASKED.match(found[0]) else _GAP * len(found[0]), content
    )
    text = _QUOTED.sub(lambda found: _GAP * len(found[0]) if cues.SPEECH.search(found[0]) else found[0], text)
    if pasted := cues.PASTES.search(text):
        text = text[: pasted.end()]
    kept, previous, in_code = [], "", False
    for line in text.split("\n"):
        bare = line.strip()
        # Code runs to a blank line, and past it if the next line is indented.
        in_code = bool(_CODE.search(bare)) or (in_code and (bool(previous) or not line[:1].strip()))
        joint = " " if not in_code and _is_wrapped(previous, line) else "\n"
        kept.append(joint + (_GAP * len(line) if in_code else re.sub(r"\s", " ", line)))
        previous = bare
    return "".join(kept)[1:]


def _is_wrapped(previous: str, line: str) -> bool:
    if not previous or not line.strip() or _ITEM.match(line) or previous.endswith(":"):
        return False
    is_full = len(previous) >= _WRAPPED_WIDTH
    return bool(_RUNS_ON.search(previous[-9:])) or line[0].isspace() or (is_full and not line[0].isupper())
