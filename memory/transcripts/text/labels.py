"""Finds the lines of a text that may begin a turn: a name and a colon, perhaps with a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from erstwhile.core.text import clean
from erstwhile.transcripts.model import ROLE_OF
from erstwhile.transcripts.timestamps import AT_TIME, DAY_PERIOD, ZONES

SENTENCE_ENDS = tuple(".!?。！？")
CLOCK = (
    rf"(?:{DAY_PERIOD} ?)?\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d(?:[.,]\d+)?)?"
    rf"(?:\s?[AaPp]\.?\s?[Mm](?![^\W\d])\.?| (?:{DAY_PERIOD}|Uhr|ч\.)(?![\w:]))?"
    rf"(?:Z|\s?(?:GMT|UTC)?[+-]\d\d:?\d\d| (?:GMT|UTC)[+-]\d\d?| (?:{'|'.join(ZONES)})(?![\w:])"
    r"| [A-Z]{1,4}T(?=[\])]))?"
)
DATE = (
    r"(?:\d{1,4}[/.-] ?\d\d?[/.-] ?\d{1,4}\.?|\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]"
    r"|\d\d?[ -]\w{3,9}\.?[ -]\d{2,4}|\w{3,9}\.? \d\d?,? \d{4})"
)
_THEN_CLOCK = rf"(?:[,، T]+(?:{AT_TIME},? )?|(?<=[日일])){CLOCK}"
STAMP = rf"{DATE}(?:{_THEN_CLOCK})?"
_STAMP_FIRST = re.compile(rf"\s*(?:[\[(]({STAMP}|{CLOCK})[\])]|({DATE}{_THEN_CLOCK}))\s*(?:[-–,]\s)?")
_CLOCK_FIRST = re.compile(rf"\A(\[?)({CLOCK}),? ({DATE})(?=\]| - )")
_NICKNAME = re.compile(r"\A<[@+ ]?([^\s<>/]{1,30})> ")  # As in IRC.
_STAMP_AFTER_NAME = re.compile(rf"\s*[\[(]({STAMP}|{CLOCK})[\])](?=\**:)")
_NAME = r"~?\s?([^\s:*#>|`\"\[-][^:*\n]{0,59}?)"
_STYLES = {
    "heading": re.compile(rf"#{{1,6}}\s+\**{_NAME}\**(?::\**\s*(.*)|\s*)"),
    "bold": re.compile(rf"(?:\*\*|__){_NAME}(?::(?:\*\*|__)|(?:\*\*|__):|\*\*\s*$)\s*(.*)"),
    "plain": re.compile(rf"{_NAME} ?(?::(?:\s+|$)|：)(.*)"),
}
_FENCE = re.compile(r"\s*(`{3,}+|~{3,}+)\s*+([^`]*)$")
_FENCE_AFTER_LABEL = re.compile(r":\**\s*(`{3,})(\w*)\s*$")
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)


@dataclass(frozen=True)
class Label:
    line: int
    style: str
    name: str  # Empty for a dated notice that nobody wrote.
    stamp: str
    text: str

    @property
    def role(self) -> str | None:
        role = ROLE_OF.get(re.sub(r"\s+said$|\s*\(.*\)$|^\W+|^github ", "", self.name.lower()))
        # Where lines are dated the speakers are people, and a person may be called Claude.
        return None if self.name.lower() in ("claude", "bing", "bard") and "/" in self.stamp else role


def lines_of(text: str) -> list[str]:
    return clean(text).split("\n")


def plain_line(line: str) -> str:
    """Phones and word processors put invisible marks and odd spaces into times."""
    line = line.lstrip("\u200e").replace("\u200f", "") if "\u200f" in line[:40] else line.lstrip("\u200e")
    return line.replace("\u202f", " ").replace("\u00a0", " ").rstrip()


def labels_in(lines: list[str]) -> Iterator[Label]:
    """Passes over front matter and code."""
    matter = _FRONT_MATTER.match("\n".join(lines))
    start, code = matter[0].count("\n") if matter else 0, _code_lines(lines)
    for number, written in enumerate(lines[start:], start):
        line = plain_line(written)
        if clock_first := _CLOCK_FIRST.match(line):
            line = clock_first.expand(r"\1\3, \2") + line[clock_first.end() :]
        stamp = _STAMP_FIRST.match(line) or _STAMP_AFTER_NAME.search(line[:120])
        if number in code and not (stamp and not stamp.start()):
            continue
        when = next(filter(None, stamp.groups())) if stamp else ""
        rest = line[: stamp.start()] + line[stamp.end() :] if stamp else line
        rest = _NICKNAME.sub(r"\1: ", rest) if stamp else rest
        for style, pattern in _STYLES.items():
            if match := pattern.fullmatch(rest):
                name = match[1].strip("\u200e ")
                is_in_quote = len(re.findall('["“”„«»]', name)) % 2  # As in a notice of a group's new name.
                yield Label(number, style, "" if is_in_quote else name, when, match[2] or "")
                break
        else:
            if stamp and not stamp.start() and re.search(DATE, when):
                yield Label(number, "plain", "", when, rest)


def _code_lines(lines: list[str]) -> set[int]:
    """People leave fences open. One that meets the next block's opening, or the end, hides no turns."""
    code: set[int] = set()
    opened, marks = 0, ""
    for number, line in enumerate(lines):
        if not (fence := _FENCE.match(line) or _FENCE_AFTER_LABEL.search(line)):
            continue
        if marks and not fence[1].startswith(marks):
            continue
        if marks and not fence[2] and not fence.start():
            code.update(range(opened + 1, number))
            marks = ""
        else:
            opened, marks = number, fence[1]
    return code
