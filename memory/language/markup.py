"""Makes what somebody said inert in Markdown."""

import re

_INLINE = re.compile(
    r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#(?=\S)|(?<==)=|(?<=%)%|(?<=\w):(?=//)|(?<=www)\."
)
_OPENS_A_BLOCK = re.compile(r"^([ \t]*)(?:(\d{1,9})([.)])(?=\s)|([-+=#]))", re.MULTILINE)


def as_markdown(text: str) -> str:
    """It renders as the same text, with no link, image, code, tag, heading or HTML."""
    escaped = _INLINE.sub(r"\\\g<0>", text)
    return _OPENS_A_BLOCK.sub(lambda m: f"{m[1]}{m[2] or ''}\\{m[3] or m[4]}", escaped)


def from_markdown(text: str) -> str:
    """Undoes `as_markdown`, for a terminal."""
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text)
