"""Finds the tagged spans that a program put into a turn, and tells them from tags that someone only mentions."""

import re
from bisect import bisect_right

_CODE_MARK = re.compile(r"(^ {0,3}```[^`\n]*$)|`[^`\n]+`", re.MULTILINE)
_ENDS_LINE = re.compile(r"[ \t]*(?:\n|\Z|<)")
_MID_SENTENCE = re.compile(r"(?:[^\s.!?>][ \t]+|[\"'“‘(])\Z")
_OPENING = re.compile(r"\s*<([a-zA-Z]+[-_][\w-]+)(?:\s[^<>]*)?>")


def without_spans(text: str, tags: str, *, attributes: str = "") -> str:
    """Cuts each element named by the pattern `tags`, and keeps what was typed around it."""
    if "<" not in text:
        return text
    kept, at = [], 0
    for start, stop in _spans(text, tags, attributes):
        kept.append(text[at:start])
        at = max(at, stop)
    return "".join([*kept, text[at:]])


def wrapping_tag(text: str) -> str | None:
    """The tag of a text that is nothing but elements with compound names, as programs write and HTML has not."""
    at, first = 0, None
    while opening := _OPENING.match(text, at):
        if (closing := text.find(f"</{opening[1]}>", opening.end())) < 0:
            return None
        at, first = closing + len(opening[1]) + len("</>"), first or opening[1]
    return None if text[at:].strip() else first


def _spans(text: str, tags: str, attributes: str) -> list[tuple[int, int]]:
    marks = list(re.finditer(rf"<(/?)({tags})((?:\s[^<>]*)?)>", text))
    code = _code_edges(text) if marks else []
    found: list[tuple[int, int]] = []
    opened: dict[str, re.Match[str]] = {}
    for mark in marks:
        if not mark[1]:
            is_in_code = bisect_right(code, mark.start()) % 2
            # A block may itself mention its tag. Otherwise the later of two openings is the real one.
            is_in_block = mark[2] in opened and _opens_block(opened[mark[2]])
            if not is_in_code and not is_in_block and re.search(attributes, mark[3]):
                opened[mark[2]] = mark
        elif (opening := opened.pop(mark[2], None)) and not _is_mention(opening, mark):
            found.append((opening.start(), mark.end()))
    # A log may cut a long block short, so that it never closes.
    if any(_opens_block(mark) and not mark.start() for mark in opened.values()):
        found.append((0, len(text)))
    return sorted(found)


def _code_edges(text: str) -> list[int]:
    """Where each span of code starts and stops. A fence that never closes is none."""
    edges: list[int] = []
    fence = None
    for mark in _CODE_MARK.finditer(text):
        if mark[1] and fence is None:
            fence = mark.start()
        elif mark[1] or fence is None:
            edges += [mark.start() if fence is None else fence, mark.end()]
            fence = None
    return edges


def _opens_block(mark: re.Match[str]) -> bool:
    text = mark.string
    return text[max(0, mark.start() - 1) : mark.start()] in ("", "\n") and text.startswith("\n", mark.end())


def _is_mention(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """A program doesn't put its text into the middle of a sentence."""
    text = opening.string
    follows_words = bool(_MID_SENTENCE.search(text[max(0, opening.start() - 20) : opening.start()]))
    words_follow = not _ENDS_LINE.match(text, closing.end())
    runs_on = text[opening.end()] in " ,.…" or opening.end() == closing.start()
    return not text.startswith("\n", opening.end()) and follows_words + words_follow + runs_on >= 2
