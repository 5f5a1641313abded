"""Matches a query against passages: by keyword, letter for letter, by name and by meaning."""

import re
from dataclasses import dataclass

import numpy as np

from erstwhile.index import bm25
from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.index.vector_index import best, embedded_passages
from erstwhile.language.terms import fold, terms
from erstwhile.retrieval import wording
from erstwhile.store import passages
from erstwhile.store.passages import Type

_MOST_VERIFIED = 300
_BACKGROUND_SAMPLE = 200


@dataclass(frozen=True)
class Meaning:
    """The query's vectors, each with its share."""

    vectors: Floats
    shares: Floats


def keywords(cache: PassageCache, texts: list[tuple[str, float]]) -> bm25.Matches:
    total = sum(share for _, share in texts)
    matches = [(bm25.match(cache, wording.words_of(cache, text)), share / total) for text, share in texts]
    if len(matches) == 1:
        return matches[0][0]
    return bm25.Matches(
        np.sum([found.passage * share for found, share in matches], axis=0),
        np.sum([found.page * share for found, share in matches], axis=0),
        [(seqs, scores * share) for found, share in matches for seqs, scores in found.by_word],
        np.sum([found.coverage * share for found, share in matches], axis=0),
    )


def literals(cache: PassageCache, text: str, allowed: Mask, keyword: Floats) -> Floats:
    scores = np.zeros(cache.size, np.float32)
    wanted = wording.literals_in(text)
    for literal in wanted:
        seqs = _may_hold(cache, literal)
        seqs = seqs[allowed[seqs]]
        pattern = wording.literal_pattern(literal)
        for seq, passage in passages.by_seq(
            cache.tx, seqs[best(keyword[seqs], _MOST_VERIFIED)].tolist()
        ).items():
            count = len(pattern.findall(fold(passage.text)))
            scores[seq] += 1.3 * count / (count + 0.3) / len(wanted)
    return scores


def _may_hold(cache: PassageCache, literal: str) -> Ints:
    symbols = max(re.findall(r"[^\w\s]+", literal), key=len, default="")
    held = [seqs for seqs, _ in cache.postings(list(set(terms(literal)))).values()]
    if held:
        common = np.flatnonzero(np.bincount(np.concatenate(held), minlength=cache.size) == len(held))
        if len(common) <= _MOST_VERIFIED or not symbols:
            return common
    word = max(literal.split(), key=len)
    fragments = {symbols} if symbols else {word, word.lower(), word.capitalize(), word.upper()}
    found = np.array(passages.containing(cache.tx, fragments), np.int64)
    return np.intersect1d(found, common) if held else found


def _names(cache: PassageCache) -> dict[str, list[tuple[int, frozenset[str]]]]:
    """Notes' titles and aliases by each of their terms. An alias such as Plugins/Starred counts by its end too."""
    index: dict[str, list[tuple[int, frozenset[str]]]] = {}
    for seq, names in cache.names.items():
        forms = (form for name in names for form in (name.replace("/", " "), name.rpartition("/")[2]))
        for words in {frozenset(terms(form)) for form in forms}:
            for term in words:
                index.setdefault(term, []).append((seq, words))
    return index


def titles(cache: PassageCache, texts: list[str]) -> Floats:
    """1 for a note that the query names exactly, falling fast as either has words that the other lacks."""
    scores = np.zeros(cache.size, np.float32)
    index = cache.derived(_names) if cache.names else {}
    for text in texts if index else []:
        words = [
            [term for term, weight in word.items() if weight > 0.5] for word in wording.words_of(cache, text)
        ]
        for seq, name in {entry for word in words for term in word for entry in index.get(term, ())}:
            shared = min(len(name), sum(not name.isdisjoint(word) for word in words))
            scores[seq] = max(scores[seq], (shared / len(name)) ** 2 * shared / len(words))
    return scores


def _background(cache: PassageCache) -> Floats:
    """Vectors of a spread of passages. The stride changes rarely, so their cache stays warm."""
    embedded = cache.derived(embedded_passages)
    stride = 1 << max(0, (len(embedded) // _BACKGROUND_SAMPLE).bit_length())
    return cache.vectors(embedded[::stride])


@dataclass(frozen=True)
class Closeness:
    """In standard deviations above the namespace's usual likeness to this query."""

    passage: Floats
    centroid: Floats  # At the head of each note.
    cosine: Floats


def closeness(cache: PassageCache, meaning: Meaning | None, seqs: Ints) -> Closeness:
    found = Closeness(*np.zeros((3, cache.size), np.float32))
    seqs = seqs[seqs < cache.embedded_count]
    if not meaning or not len(seqs):
        return found
    query = meaning.shares @ meaning.vectors
    usual = cache.derived(_background) @ query
    # A few passages say little about the spread, so a typical one stands in.
    trust = len(usual) / (len(usual) + 20)
    mean, spread = (
        trust * usual.mean() + (1 - trust) * min(usual.min(), 0.7),
        trust * usual.std() + (1 - trust) * 0.1,
    )
    found.cosine[seqs] = cache.similarities(seqs, query[None])[:, 0]
    found.passage[seqs] = (found.cosine[seqs] - mean) / spread
    chunks = seqs[cache.type[seqs] == Type.NOTE]
    for head, start, count in zip(
        *np.unique(cache.head[chunks], return_index=True, return_counts=True), strict=True
    ):
        direction = cache.centroid(int(head), chunks[start : start + count])
        found.centroid[head] = (direction @ query - mean) / spread
    return found
