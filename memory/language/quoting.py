"""Finds a quoted passage in the text that it was taken from."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

from erstwhile.core import limits

# Each keeps the text's length. "İ" is the one letter that lower case lengthens.
_ALIKE = str.maketrans("’‘`“”«»„–—‑İ", "'''" + '"""""' + "---i")
# How many characters may be compared in places where the quote turns out to cut a word.
_EFFORT = 2_000_000


def find_quote(quote: str, content: str) -> str | None:
    """The passage as `content` has it. Case, spacing and the style of quote marks and dashes may differ."""
    span = find_span(quote, content)
    return content[span[0] : span[1]] if span else None


def find_span(quote: str, content: str) -> tuple[int, int] | None:
    """Where `find_quote` finds the passage: its start and its end."""
    wanted = quote.strip()
    if not re.search(r"\w", wanted) or len(wanted) > limits.FACT_CHARS:
        return None
    for attempt in dict.fromkeys([wanted, wanted.strip("\"“”'.…!?。 ")]):
        if span := _whole_occurrence(attempt, content):
            return span
        loose = _loosened(content)
        if span := _whole_occurrence(_loosened(attempt).text, loose.text):
            return loose.offset(span[0]), loose.offset(span[1])
    return None


@dataclass(frozen=True)
class _Loosened:
    """Text in lower case, with plain marks and single spaces."""

    text: str
    gaps: list[int]  # Where spaces were left out.
    left_out: list[int]  # How many, up to each gap.

    def offset(self, at: int) -> int:
        return at + self.left_out[bisect_left(self.gaps, at)]


@lru_cache(maxsize=32)
def _loosened(text: str) -> _Loosened:
    gaps, left_out = [], [0]
    for spaces in re.finditer(r"\s{2,}", text):
        gaps.append(spaces.start() - left_out[-1])
        left_out.append(left_out[-1] + len(spaces[0]) - 1)
    plain = text.translate(_ALIKE).lower().replace("ς", "σ")
    return _Loosened(re.sub(r"\s+", " ", plain), gaps, left_out)


def _whole_occurrence(quote: str, text: str) -> tuple[int, int] | None:
    before, after = map(re.compile, _edges(quote))
    at = -1
    for _ in range(_EFFORT // (len(quote) + 100)):
        if (at := text.find(quote, at + 1)) < 0:
            break
        if before.match(text, at) and after.match(text, at + len(quote)):
            return at, at + len(quote)
    return None


def _edges(quote: str) -> tuple[str, str]:
    """Patterns that keep a quote from cutting a word or a number: "5 mg" is no quote of "2.5 mg"."""
    first, last = quote[0], quote[-1]
    before = "(?<![A-Za-z0-9])" if first.isascii() and first.isalnum() else ""
    after = "(?![A-Za-z0-9])" if last.isascii() and last.isalnum() else ""
    if first.isdecimal():
        before += r"(?<!\d[.,])(?<!\s\.)"
    if last.isdecimal():
        after += r"(?![.,]\d)"
    return before, after
