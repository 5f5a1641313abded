"""Cuts long text into pieces that an embedding model can read whole."""

import re
from collections.abc import Iterator

CHUNK_CHARS = 800

_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"(?<=[.!?])\s+|(?<=[。！？])", r"\s+")]


def split_text(text: str, most: int = CHUNK_CHARS) -> Iterator[tuple[int, str]]:
    """Pieces with their offsets, cut at the strongest break in the later part of each."""
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= most else _last_break(text, start + most // 3, start + most)
        piece = text[start:end]
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), piece.strip()
        start = end


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
