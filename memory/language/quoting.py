"""Finds a quoted passage in the text that it was taken from."""

import re

from erstwhile.core import limits

_ALIKE = ["'’‘`", '"“”«»„', "-–—‑"]
_PATTERN_OF = {mark: f"[{re.escape(marks)}]" for marks in _ALIKE for mark in marks}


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
        before, after = _edges(attempt)
        at = content.find(attempt)
        stop = at + len(attempt)
        if at >= 0 and re.compile(before).match(content, at) and re.compile(after).match(content, stop):
            return at, stop
        words = (
            "".join(_PATTERN_OF.get(mark) or re.escape(mark) for mark in word) for word in attempt.split()
        )
        if match := re.search(before + r"\s+".join(words) + after, content, re.IGNORECASE):
            return match.span()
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
