"""What the conversation around a turn says about it. An answer rarely repeats its question's words."""

from collections.abc import Sequence

import numpy as np

from erstwhile.core.times import DAY, from_micros
from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, Mask, PassageCache
from erstwhile.retrieval import weights
from erstwhile.retrieval.periods import periods_in
from erstwhile.store.passages import Flag, Type

_TOLD_WITHIN_DAYS = 7
_FULL_LENGTH = 25


def _steps(cache: PassageCache) -> tuple[Ints, Ints]:
    """For each turn's head, the head before and the head after. An extra last entry lets -1 lead to -1."""
    before, after = np.full(cache.size + 1, -1), np.full(cache.size + 1, -1)
    heads = np.flatnonzero(
        (cache.type == Type.TURN) & (cache.link >= 0) & (cache.flags & Flag.REMAINDER == 0)
    )
    heads = heads[(cache.head[heads] == heads) & (cache.type[cache.link[heads]] == Type.TURN)]
    before[heads], after[cache.link[heads]] = cache.link[heads], heads
    return before, after


def turns_of(cache: PassageCache, heads: Ints) -> Ints:
    """A turn itself, the turn that a fact or a remainder comes from, or -1."""
    is_derived = (cache.type[heads] == Type.FACT) | (cache.flags[heads] & Flag.REMAINDER > 0)
    return np.where(is_derived, cache.link[heads], np.where(cache.type[heads] == Type.TURN, heads, -1))


def neighbours_of(cache: PassageCache, turns: Ints) -> Ints:
    """A row for each of: two before, one before, one after and two after; -1 where there is none."""
    before, after = cache.derived(_steps)
    return np.stack([before[before[turns]], before[turns], after[turns], after[after[turns]]])


def from_neighbours(cache: PassageCache, turns: Ints, evidence: Floats) -> Floats:
    around = neighbours_of(cache, turns)
    shares = np.array(weights.NEIGHBOUR_SHARES, np.float32)[:, None] * (around >= 0)
    shares[1] += weights.QUESTION_SHARE * ((around[1] >= 0) & (cache.flags[around[1]] & Flag.QUESTION > 0))
    lent: Floats = (shares * np.maximum(evidence[around], 0)).sum(axis=0)
    return lent


def words_nearby(
    cache: PassageCache, heads: Ints, by_word: Sequence[tuple[Ints, Floats]], searched: Mask
) -> Floats:
    """What the turns around each head would add to its keyword score with the words that it lacks."""
    turns = turns_of(cache, heads)
    around, shares = neighbours_of(cache, turns), np.array(weights.NEARBY_SHARES, np.float32)[:, None]
    added, held = np.zeros(len(heads), np.float32), np.zeros(cache.size + 1, np.float32)
    for seqs, scores in by_word:
        holders = cache.head[seqs]
        np.maximum.at(held, holders, scores * searched[seqs])
        added += np.maximum(0, (shares * held[around]).max(axis=0) - np.maximum(held[turns], held[heads]))
        held[holders] = 0
    return added


def from_session(cache: PassageCache, heads: Ints, evidence: Floats) -> Floats:
    """The best evidence in each head's session."""
    sessions, places = np.unique(cache.session_id[heads], return_inverse=True)
    highest = np.zeros(len(sessions), np.float32)
    np.maximum.at(highest, places, evidence[heads])
    return highest[places]


def said_by(cache: PassageCache, seqs: Ints, speakers: Sequence[int]) -> Floats:
    shares = np.zeros(len(cache.speakers), np.float32)
    shares[list(speakers)] = weights.OTHER_SPEAKER_SHARE
    shares[list(speakers[:1])] = 1
    return shares[cache.speaker[seqs]]


def _years(cache: PassageCache) -> range:
    times = cache.said_at[cache.type >= 0]
    return range(from_micros(int(times.min())).year, from_micros(int(times.max())).year + 1)[-20:]


def said_around(cache: PassageCache, text: str) -> Floats | None:
    """1 within a period that the query names, fading after it, since people tell of things a little later."""
    if not (periods := periods_in(text, cache.derived(_years))):
        return None
    nearness = np.zeros(cache.size, np.float32)
    for start, end in periods:
        near = np.flatnonzero((cache.said_at >= start - 10 * DAY) & (cache.said_at < end + 40 * DAY))
        days_late, days_early = (cache.said_at[near] - end) / DAY, (start - cache.said_at[near]) / DAY
        fade = np.exp(-np.maximum(np.maximum(days_late, 0) / _TOLD_WITHIN_DAYS, days_early / 2))
        nearness[near] = np.maximum(nearness[near], fade * (0.5 if end - start > 300 * DAY else 1))
    nearness[cache.type == Type.NOTE] = 0  # A note's time is when it was synced.
    return nearness


def is_assistants(cache: PassageCache, heads: Ints) -> Floats:
    """An assistant mostly echoes what it was told, and the person's own words are the better source."""
    return (cache.flags[heads] & Flag.ASSISTANT > 0).astype(np.float32)


def substance(cache: PassageCache, turns: Ints) -> Floats:
    """Zero for a full turn, and below it for a short one or a question."""
    shortfall = np.log((np.minimum(cache.length[turns], _FULL_LENGTH) + 2) / (_FULL_LENGTH + 2))
    asks = cache.flags[turns] & Flag.QUESTION > 0
    return np.where(turns >= 0, shortfall - weights.QUESTION_DISCOUNT * asks, 0).astype(np.float32)
