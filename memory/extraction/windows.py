"""Sizes the stretch of conversation that an extractor reads at once, and splits one that it can't read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from erstwhile.core.text import estimate_tokens
from erstwhile.core.times import from_micros
from erstwhile.extractors.protocol import Extractor, ProposedFact, Window, WindowTurn
from erstwhile.index.indexing import is_spoken
from erstwhile.language.chunks import split_text
from erstwhile.llm.errors import RefusedError, TooLargeError
from erstwhile.llm.meter import Meter
from erstwhile.store.turns import StoredTurn

LOOK_BACK = 4
MOST_TURNS = 200
TURN_OVERHEAD_TOKENS = 15
_LOOK_BACK_CHARS = 1500
_SMALLEST_SPLIT_CHARS = 400
_MOST_SPLITS = 8
_MOST_REFUSED = 6  # Past this, the fault is not in a few turns.


def tokens_of(turns: Sequence[StoredTurn]) -> int:
    return sum(estimate_tokens(turn.content) + TURN_OVERHEAD_TOKENS for turn in turns if is_spoken(turn))


def turns_that_fit(turns: Sequence[StoredTurn], most_tokens: int) -> int:
    used = 0
    for count, turn in enumerate(turns[:MOST_TURNS]):
        used += tokens_of([turn])
        if count and used > most_tokens:
            return count
    return min(len(turns), MOST_TURNS)


def make_window(turns: Sequence[StoredTurn], first_new: int) -> Window:
    """A turn's number is its place in `turns`, counted from one."""
    sessions = {id_: number for number, id_ in enumerate(dict.fromkeys(turn.session_id for turn in turns))}
    numbered = [
        WindowTurn(
            number,
            turn.role,
            turn.speaker,
            turn.content,
            from_micros(turn.plausible_time, turn.utc_offset),
            sessions[turn.session_id],
        )
        for number, turn in enumerate(turns, 1)
        if is_spoken(turn)
    ]
    earlier = [turn for turn in numbered if turn.number <= first_new]
    return Window(_as_look_back(earlier), numbered[len(earlier) :])


@dataclass
class WindowReader:
    """Halves a window that is one huge turn, that the model couldn't read or answer whole, or that it refused."""

    extractor: Extractor
    most_tokens: int
    meter: Meter
    refused: dict[int, RefusedError] = field(default_factory=dict)  # By the turn's number.

    def read(self, window: Window, splits: int = 0) -> list[ProposedFact]:
        if not window.turns:
            return []
        only = window.turns[0] if len(window.turns) == 1 else None
        if only and estimate_tokens(only.content) > self.most_tokens:
            return self._in_halves(window, splits)
        try:
            return self.extractor.extract(window, self.meter)
        except TooLargeError:
            if (only and len(only.content) < _SMALLEST_SPLIT_CHARS) or splits >= _MOST_SPLITS:
                raise
            return self._in_halves(window, splits + 1)
        except RefusedError as error:
            if window.earlier:  # The cause may be among them.
                return self.read(replace(window, earlier=[]), splits)
            if len(self.refused) == _MOST_REFUSED:
                raise
            if not only:
                return [
                    fact for half in _halves(window) for fact in self.read(replace(half, earlier=[]), splits)
                ]
            self.refused[only.number] = error
            return []

    def _in_halves(self, window: Window, splits: int) -> list[ProposedFact]:
        return [fact for half in _halves(window) for fact in self.read(half, splits)]


def _halves(window: Window) -> list[Window]:
    turns = list(window.turns)
    if len(turns) == 1:
        pieces = split_text(turns[0].content, len(turns[0].content) * 3 // 5)
        return [replace(window, earlier=[], turns=[replace(turns[0], content=text)]) for _, text in pieces]
    first, second = turns[: len(turns) // 2], turns[len(turns) // 2 :]
    before = [turn for turn in first[-1:] if turn.session == second[0].session]
    return [
        replace(window, earlier=window.earlier[-1:], turns=first),
        replace(window, earlier=_as_look_back(before), turns=second),
    ]


def _as_look_back(turns: Sequence[WindowTurn]) -> list[WindowTurn]:
    return [replace(turn, content=_abridged(turn.content, _LOOK_BACK_CHARS)) for turn in turns]


def _abridged(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[…]\n{text[-most // 2 :]}"
