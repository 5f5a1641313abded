"""Sizes the stretch of conversation that an extractor reads at once."""

from collections.abc import Sequence
from dataclasses import replace

from erstwhile.core.text import estimate_tokens
from erstwhile.core.times import from_micros
from erstwhile.extractors.protocol import Extractor, ProposedFact, Window, WindowTurn
from erstwhile.index.indexing import is_spoken
from erstwhile.language.chunks import split_text
from erstwhile.llm.errors import TooLargeError
from erstwhile.llm.meter import Meter
from erstwhile.store.turns import StoredTurn

LOOK_BACK = 4
MOST_TURNS = 60
TURN_OVERHEAD_TOKENS = 25
_LOOK_BACK_CHARS = 1500
_ASSISTANT_CHARS = 4000
_SMALLEST_SPLIT_CHARS = 400
_MOST_SPLITS = 6


def as_read(role: str, content: str) -> str:
    """Facts come from people, so the middle of an assistant's long answer isn't worth its tokens."""
    return _abridged(content, _ASSISTANT_CHARS) if role == "assistant" else content


def turns_that_fit(turns: Sequence[StoredTurn], most_tokens: int) -> int:
    used = 0
    for count, turn in enumerate(turns[:MOST_TURNS]):
        used += (
            estimate_tokens(as_read(turn.role, turn.content)) + TURN_OVERHEAD_TOKENS if is_spoken(turn) else 0
        )
        if count and used > most_tokens:
            return count
    return min(len(turns), MOST_TURNS)


def make_window(turns: Sequence[StoredTurn], first_new: int) -> Window:
    """A turn's number is its place in `turns`, counted from one."""
    numbered = [
        WindowTurn(
            n,
            turn.role,
            turn.speaker,
            as_read(turn.role, turn.content),
            from_micros(turn.said_at, turn.utc_offset),
        )
        for n, turn in enumerate(turns, 1)
        if is_spoken(turn)
    ]
    earlier = [turn for turn in numbered if turn.number <= first_new]
    return Window(_as_look_back(earlier), numbered[len(earlier) :])


def extract_in_parts(
    extractor: Extractor, window: Window, most_tokens: int, meter: Meter, splits: int = 0
) -> list[ProposedFact]:
    """Halves a window that is one huge turn, or that the model couldn't read or answer whole."""
    if not window.turns:
        return []
    is_huge = len(window.turns) == 1 and estimate_tokens(window.turns[0].content) > most_tokens
    if not is_huge:
        try:
            return extractor.extract(window, meter)
        except TooLargeError:
            is_tiny = len(window.turns) == 1 and len(window.turns[0].content) < _SMALLEST_SPLIT_CHARS
            if is_tiny or splits == _MOST_SPLITS:
                raise
            splits += 1
    return [
        fact
        for half in _halves(window)
        for fact in extract_in_parts(extractor, half, most_tokens, meter, splits)
    ]


def _halves(window: Window) -> list[Window]:
    turns = list(window.turns)
    if len(turns) == 1:
        pieces = split_text(turns[0].content, len(turns[0].content) * 3 // 5)
        return [Window([], [replace(turns[0], content=text)]) for _, text in pieces]
    first, second = turns[: len(turns) // 2], turns[len(turns) // 2 :]
    return [Window(window.earlier[-1:], first), Window(_as_look_back(first[-1:]), second)]


def _as_look_back(turns: Sequence[WindowTurn]) -> list[WindowTurn]:
    return [replace(turn, content=_abridged(turn.content, _LOOK_BACK_CHARS)) for turn in turns]


def _abridged(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[…]\n{text[-most // 2 :]}"
