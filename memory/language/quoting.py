"""Finds a quoted passage in the text that it was taken from."""

import re

from erstwhile.core import limits

_ALIKE = ["'’‘`", '"“”«»„', "-–—‑"]
_PATTERN_OF = {mark: f"[{re.escape(marks)}]" for marks in _ALIKE for mark in marks}


def find_quote(quote: str, content: str) -> str | None:
    """The passage as `content` has it. Case, spacing and the style of quote marks and dashes may differ."""
    wanted = quote.strip()
    if not re.search(r"\w", wanted) or len(wanted) > limits.FACT_CHARS:
        return None
    for attempt in dict.fromkeys([wanted, wanted.strip("\"“”'.…!?。 ")]):
        # "500" is no quote of "5000".
        before = "(?<![A-Za-z0-9])" if attempt[0].isascii() and attempt[0].isalnum() else ""
        after = "(?![A-Za-z0-9])" if attempt[-1].isascii() and attempt[-1].isalnum() else ""
        at = content.find(attempt)
        if at >= 0 and not content[at - 1 : at].isalnum() and not content[at + len(attempt) :][:1].isalnum():
            return attempt
        words = (
            "".join(_PATTERN_OF.get(mark) or re.escape(mark) for mark in word) for word in attempt.split()
        )
        if match := re.search(before + r"\s+".join(words) + after, content, re.IGNORECASE):
            return match[0]
    return None
