"""BM25 over a passage cache. Its statistics come from the namespace's current passages and from nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from erstwhile.index.arrays import Floats, Ints
from erstwhile.index.passage_cache import PassageCache
from erstwhile.store.passages import Flag, Type

# A word of the query: the terms that may stand for it, each with the weight of a match.
Word = Mapping[str, float]

PASSAGE_SATURATION, PASSAGE_LENGTH_EFFECT = 1.0, 0.4
PAGE_SATURATION, PAGE_LENGTH_EFFECT = 2.0, 0.75
NAME_COUNTS_AS = 3.0


@dataclass(frozen=True)
class Matches:
    """Scores as a share of what a passage or page that had every word once would get."""

    passage: Floats
    page: Floats  # At the head of each note. A fact or turn is its own page.
    by_word: Sequence[tuple[Ints, Floats]]  # The passages that hold each word, and its part of their score.
    coverage: (
        Floats  # The share of the query's known words that a passage has, however often and however long.
    )


@dataclass(frozen=True)
class _Statistics:
    counted: Floats
    passages: float
    documents: float
    passage_damping: Floats
    page_damping: Floats
    page_weight: Floats
    has_notes: bool


def _statistics(cache: PassageCache) -> _Statistics:
    current = (cache.status == 0) & (cache.type >= 0)
    # A fact repeats its turn, and counting both would make whatever was extracted look common.
    counted = current & ~((cache.type == Type.FACT) & (cache.link >= 0))
    is_head = cache.head == np.arange(cache.size)
    is_note = cache.type == Type.NOTE
    page_length = np.bincount(cache.head, cache.length, cache.size)

    def damping(length: Floats, among: np.ndarray, saturation: float, effect: float) -> Floats:
        mean = max(1.0, float(length[among].mean())) if among.any() else 1.0
        return (saturation * (1 - effect + effect * length / mean)).astype(np.float32)

    length = cache.length.astype(np.float32)
    by_type = [
        damping(length, counted & among, PASSAGE_SATURATION, PASSAGE_LENGTH_EFFECT)
        for among in (is_note, ~is_note)
    ]
    if not (counted & ~is_note).any():
        by_type[1] = damping(length, current & ~is_note, PASSAGE_SATURATION, PASSAGE_LENGTH_EFFECT)
    return _Statistics(
        counted=counted.astype(np.float32),
        passages=float(counted.sum()),
        documents=float((counted & is_head).sum()),
        passage_damping=np.where(is_note, *by_type),
        page_damping=damping(
            page_length.astype(np.float32), counted & is_head & is_note, PAGE_SATURATION, PAGE_LENGTH_EFFECT
        ),
        page_weight=np.where(cache.flags == Flag.NAMES, NAME_COUNTS_AS, 1).astype(np.float32),
        has_notes=bool(is_note.any()),
    )


def match(cache: PassageCache, words: Sequence[Word]) -> Matches:
    statistics = cache.derived(_statistics)
    postings = cache.postings([term for word in words for term in word])
    passage, page = np.zeros(cache.size, np.float32), np.zeros(cache.size, np.float32)
    passage_ideal = page_ideal = 1e-9
    by_word = []
    coverage, known = np.zeros(cache.size, np.float32), 1e-9
    for word in words:
        seqs, counts = _merged([(*postings[term], weight) for term, weight in word.items()])
        rarity = _rarity(statistics.passages, float(statistics.counted[seqs] @ np.minimum(counts, 1)))
        scores = rarity * _saturated(counts, statistics.passage_damping[seqs], PASSAGE_SATURATION)
        passage[seqs] += scores
        by_word.append((seqs, scores))
        coverage[seqs] += rarity * np.minimum(counts, 1)
        known += rarity * bool(len(seqs))
        passage_ideal += rarity if len(seqs) else rarity / 2
        if statistics.has_notes:
            heads, counts = _summed(cache.head[seqs], counts * statistics.page_weight[seqs])
            rarity = _rarity(statistics.documents, float(statistics.counted[heads] @ np.minimum(counts, 1)))
            page[heads] += rarity * _saturated(counts, statistics.page_damping[heads], PAGE_SATURATION)
            page_ideal += rarity if len(seqs) else rarity / 2
    ideal = np.float32(passage_ideal)
    passage /= ideal
    coverage /= np.float32(known)
    if statistics.has_notes:
        page /= np.float32(page_ideal)
    return Matches(passage, page, [(seqs, scores / ideal) for seqs, scores in by_word], coverage)


def _rarity(total: float, holding: float) -> float:
    return float(np.log(1 + (total - holding + 0.5) / (holding + 0.5)))


def _saturated(counts: Floats, damping: Floats, saturation: float) -> Floats:
    return counts * np.float32(saturation + 1) / (counts + damping)


def _merged(lists: list[tuple[Ints, Ints, float]]) -> tuple[Ints, Floats]:
    seqs = np.concatenate([seqs for seqs, _, _ in lists])
    counts = np.concatenate([counts * weight for _, counts, weight in lists]).astype(np.float32)
    return (seqs, counts) if len(lists) == 1 else _summed(seqs, counts)


def _summed(keys: Ints, counts: Floats) -> tuple[Ints, Floats]:
    unique, places = np.unique(keys, return_inverse=True)
    return unique, np.bincount(places, counts, len(unique)).astype(np.float32)
