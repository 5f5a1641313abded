"""What the conversation around a turn says about it. An answer rarely repeats its question's words."""

from collections.abc import Sequence

import numpy as np

from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.retrieval import weights
from erstwhile.store.passages import Flag, Type

_OPENING_TURNS = 4
_SHORT_REPLY = 6
_RUNNING_ON_SHARE = 0.2


def _steps(cache: PassageCache) -> tuple[Ints, Ints]:
    """For each turn's head, the head before and the head after. An extra last entry lets -1 lead to -1."""
    before, after = np.full(cache.size + 1, -1), np.full(cache.size + 1, -1)
    is_turn = cache.type == Type.TURN
    is_head = (cache.head == np.arange(cache.size)) & (cache.flags & Flag.REMAINDER == 0)
    heads = np.flatnonzero(is_turn & is_head & (cache.link >= 0) & is_turn[cache.link])
    links = cache.link[heads]
    before[heads], after[links] = links, heads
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


def _by_session(cache: PassageCache) -> tuple[Ints, Ints, Ints]:
    """The heads of turns that follow another, by session, with each session's start among them and its count."""
    heads = np.flatnonzero(cache.derived(_steps)[0][:-1] >= 0)
    heads = heads[np.argsort(cache.session_id[heads], kind="stable")]
    starts = np.flatnonzero(np.diff(cache.session_id[heads], prepend=-1))
    return heads, starts, np.diff(starts, append=len(heads))


def _places(cache: PassageCache) -> Ints:
    """How many turns come before each turn's head in its session."""
    heads, starts, counts = cache.derived(_by_session)
    places = np.zeros(cache.size + 1, np.int64)
    places[heads] = np.arange(1, len(heads) + 1) - np.repeat(starts, counts)
    return places


def earliness(cache: PassageCache, turns: Ints) -> Floats:
    """People bring their news at the start of a talk."""
    return ((turns >= 0) / (1 + cache.derived(_places)[turns] / _OPENING_TURNS)).astype(np.float32)


def assistants(cache: PassageCache) -> Mask:
    """With an extra last entry for -1."""
    return np.append(cache.flags & Flag.ASSISTANT > 0, False)


def _working_sessions(cache: PassageCache) -> Ints:
    is_assistants, before = cache.derived(assistants), cache.derived(_steps)[0]
    heads, starts, counts = cache.derived(_by_session)
    running_on = np.add.reduceat(is_assistants[heads] & is_assistants[before[heads]], starts, dtype=np.int64)
    return np.asarray(cache.session_id[heads[starts[running_on > _RUNNING_ON_SHARE * counts]]])


def is_at_work(cache: PassageCache, seqs: Ints) -> Mask:
    """Whether the assistant of that session often speaks twice running, as an agent does between its tools."""
    return np.isin(cache.session_id[seqs], cache.derived(_working_sessions))


def dependence(cache: PassageCache, turns: Ints) -> Floats:
    """How far a turn is to be read with those around it."""
    is_assistants = cache.derived(assistants)
    with_assistant = is_assistants[turns] | is_assistants[neighbours_of(cache, turns)[1:3]].any(axis=0)
    stands_alone = with_assistant & (cache.length[turns] > _SHORT_REPLY)
    return np.where(stands_alone, weights.WITH_ASSISTANT_SHARE, 1).astype(np.float32)


def from_reply(cache: PassageCache, turns: Ints, evidence: Floats) -> Floats:
    """An assistant's reply names what a person meant in words that a later question may use."""
    is_assistants, replies = cache.derived(assistants), cache.derived(_steps)[1][turns]
    lent: Floats = np.maximum(evidence[replies], 0) * (is_assistants[replies] & ~is_assistants[turns])
    return lent
