"""What the conversation around a turn says about it. An answer rarely repeats its question's words."""

from collections.abc import Sequence

import numpy as np

from erstwhile.core.times import DAY, from_micros
from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, Mask, Mirror
from erstwhile.retrieval import weights
from erstwhile.retrieval.periods import periods_in
from erstwhile.store.passages import Flag, Type

_TOLD_WITHIN_DAYS = 7
_FULL_LENGTH = 25


def _steps(mirror: Mirror) -> tuple[Ints, Ints]:
    """For each turn's head, the head before and the head after. An extra last entry lets -1 lead to -1."""
    before, after = np.full(mirror.size + 1, -1), np.full(mirror.size + 1, -1)
    heads = np.flatnonzero((mirror.type == Type.TURN) & (mirror.link >= 0))
    heads = heads[(mirror.head[heads] == heads) & (mirror.type[mirror.link[heads]] == Type.TURN)]
    before[heads], after[mirror.link[heads]] = mirror.link[heads], heads
    return before, after


def turns_of(mirror: Mirror, heads: Ints) -> Ints:
    """A turn itself, a fact's source turn, or -1."""
    types = mirror.type[heads]
    return np.where(types == Type.TURN, heads, np.where(types == Type.FACT, mirror.link[heads], -1))


def neighbours_of(mirror: Mirror, turns: Ints) -> Ints:
    """A row for each of: two before, one before, one after and two after; -1 where there is none."""
    before, after = mirror.derived(_steps)
    return np.stack([before[before[turns]], before[turns], after[turns], after[after[turns]]])


def from_neighbours(mirror: Mirror, turns: Ints, evidence: Floats) -> Floats:
    around = neighbours_of(mirror, turns)
    shares = np.array(weights.NEIGHBOUR_SHARES, np.float32)[:, None] * (around >= 0)
    shares[1] += weights.QUESTION_SHARE * ((around[1] >= 0) & (mirror.flags[around[1]] & Flag.QUESTION > 0))
    lent: Floats = (shares * np.maximum(evidence[around], 0)).sum(axis=0)
    return lent


def words_nearby(
    mirror: Mirror, heads: Ints, by_word: Sequence[tuple[Ints, Floats]], searched: Mask
) -> Floats:
    """What the turns around each head would add to its keyword score with the words that it lacks."""
    turns = turns_of(mirror, heads)
    around, shares = neighbours_of(mirror, turns), np.array(weights.NEARBY_SHARES, np.float32)[:, None]
    added, held = np.zeros(len(heads), np.float32), np.zeros(mirror.size + 1, np.float32)
    for seqs, scores in by_word:
        holders = mirror.head[seqs]
        np.maximum.at(held, holders, scores * searched[seqs])
        added += np.maximum(0, (shares * held[around]).max(axis=0) - np.maximum(held[turns], held[heads]))
        held[holders] = 0
    return added


def from_session(mirror: Mirror, heads: Ints, evidence: Floats) -> Floats:
    """The best evidence in each head's session."""
    sessions, places = np.unique(mirror.session_id[heads], return_inverse=True)
    highest = np.zeros(len(sessions), np.float32)
    np.maximum.at(highest, places, evidence[heads])
    return highest[places]


def said_by(mirror: Mirror, seqs: Ints, speakers: Sequence[int]) -> Floats:
    shares = np.zeros(len(mirror.speakers), np.float32)
    shares[list(speakers)] = weights.OTHER_SPEAKER_SHARE
    shares[list(speakers[:1])] = 1
    return shares[mirror.speaker[seqs]]


def _years(mirror: Mirror) -> range:
    times = mirror.valid_from[mirror.type >= 0]
    return range(from_micros(int(times.min())).year, from_micros(int(times.max())).year + 1)[-20:]


def said_around(mirror: Mirror, text: str) -> Floats | None:
    """1 within a period that the query names, fading after it, since people tell of things a little later."""
    if not (periods := periods_in(text, mirror.derived(_years))):
        return None
    nearness = np.zeros(mirror.size, np.float32)
    for start, end in periods:
        near = np.flatnonzero((mirror.valid_from >= start - 10 * DAY) & (mirror.valid_from < end + 40 * DAY))
        days_late, days_early = (mirror.valid_from[near] - end) / DAY, (start - mirror.valid_from[near]) / DAY
        fade = np.exp(-np.maximum(np.maximum(days_late, 0) / _TOLD_WITHIN_DAYS, days_early / 2))
        nearness[near] = np.maximum(nearness[near], fade * (0.5 if end - start > 300 * DAY else 1))
    nearness[mirror.type == Type.NOTE] = 0  # A note's time is when it was synced.
    return nearness


def is_assistants(mirror: Mirror, heads: Ints) -> Floats:
    """An assistant mostly echoes what it was told, and the person's own words are the better source."""
    return (mirror.flags[heads] & Flag.ASSISTANT > 0).astype(np.float32)


def substance(mirror: Mirror, turns: Ints) -> Floats:
    """Zero for a full turn, and below it for a short one or a question."""
    shortfall = np.log((np.minimum(mirror.length[turns], _FULL_LENGTH) + 2) / (_FULL_LENGTH + 2))
    asks = mirror.flags[turns] & Flag.QUESTION > 0
    return np.where(turns >= 0, shortfall - weights.QUESTION_DISCOUNT * asks, 0).astype(np.float32)
