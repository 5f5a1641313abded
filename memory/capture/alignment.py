"""Works out which turns of a transcript are already stored, when it is sent again."""

from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher

from erstwhile.core.text import digest

_SHORTEST_RUN = 2


def fingerprint(role: str, speaker: str | None, content: str, timestamp: datetime | None) -> str:
    """What was said, then when. The time ignores the order of day and month, which a reader may have guessed."""
    when = digest(sorted([timestamp.day, timestamp.month]), f"{timestamp:%Y%H%M%S}")[:8] if timestamp else ""
    return f"{digest(role, speaker or '', content)}:{when}"


def opening(fingerprints: Sequence[str]) -> str:
    return digest(*fingerprints[:2])


def known_turns(stored: Sequence[str], incoming: Sequence[str]) -> set[int]:
    """The places in `incoming` of turns that `stored` holds. A repeated "yes" is told apart by its place."""
    stored, incoming = _comparable(stored, incoming)
    if incoming[: len(stored)] == stored:
        return set(range(len(stored)))
    if _joined(incoming) in _joined(stored):
        return set(range(len(incoming)))
    overlap = _overlap(stored, incoming)
    # What is left: an edit, a regenerated reply, or earlier turns that arrived late.
    blocks = SequenceMatcher(None, stored, incoming, autojunk=len(incoming) > 2000).get_matching_blocks()
    matched: set[int] = set()
    for block in blocks:
        # A lone "yes" after a turn that is new answers that turn, and so is new too.
        if block.size >= _SHORTEST_RUN or block.b - 1 in matched or block.a == block.b == 0:
            matched.update(range(block.b, block.b + block.size))
    return (
        set(range(overlap)) if overlap and (overlap >= len(matched) or stored[0] != incoming[0]) else matched
    )


def continues(stored: Sequence[str], incoming: Sequence[str], *, same_origin: bool) -> bool:
    """Whether a transcript without an id is this session again, and not one that merely opens alike."""
    shorter = min(len(stored), len(incoming))
    if stored[:shorter] == incoming[:shorter]:
        return True
    if not same_origin:
        return False
    shared = len(known_turns(stored, incoming))
    return _overlap(stored, incoming) >= _SHORTEST_RUN or (shared > _SHORTEST_RUN and shared >= 0.6 * shorter)


def _comparable(stored: Sequence[str], incoming: Sequence[str]) -> tuple[list[str], list[str]]:
    """Times count only if both sides have them throughout."""
    if all(not print_.endswith(":") for print_ in (*stored, *incoming)):
        return list(stored), list(incoming)
    return [p.partition(":")[0] for p in stored], [p.partition(":")[0] for p in incoming]


def _joined(fingerprints: Sequence[str]) -> str:
    return f" {' '.join(fingerprints)} "


def _overlap(stored: Sequence[str], incoming: Sequence[str]) -> int:
    """The length of the longest end of `stored` with which `incoming` begins."""
    starts = (
        at for at in range(max(0, len(stored) - len(incoming)), len(stored)) if stored[at] == incoming[0]
    )
    return next((len(stored) - at for at in starts if stored[at:] == incoming[: len(stored) - at]), 0)
