"""Scores a namespace's facts, notes and turns for a query, lane by lane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from erstwhile.index.embedders import Floats
from erstwhile.index.passage_cache import Ints, Mask, PassageCache
from erstwhile.index.vector_index import best
from erstwhile.language.terms import terms
from erstwhile.retrieval import conversation, evidence, filters, weights, wording
from erstwhile.retrieval.evidence import Meaning
from erstwhile.retrieval.fusion import Lanes, fold_turns_into_facts, fuse
from erstwhile.retrieval.options import SearchOptions
from erstwhile.store.passages import Flag, Type

_SEEDS = 40
Nearest = Callable[[PassageCache, Floats, Mask, int], Ints]


@dataclass(frozen=True)
class Request:
    text: str
    options: SearchOptions
    strategy: str = "union"
    use_keywords: bool = True
    meaning: Meaning | None = None
    subject_wings: Sequence[str] | None = None  # Only facts about an entity in one of these.


@dataclass(frozen=True)
class Ranked:
    passage: int  # The best one of its fact, note or turn.
    score: float
    lanes: dict[str, float] = field(default_factory=dict)
    coverage: float = 0
    cosine: float = 0


def _sizes(cache: PassageCache) -> Ints:
    return np.bincount(cache.head[cache.type >= 0], minlength=cache.size)


def rank(cache: PassageCache, request: Request, nearest: Nearest, count: int) -> list[Ranked]:
    listable = filters.listable(cache, request.options, request.subject_wings)
    if not listable.any():
        return []
    return _Ranking(cache, request, listable).top(nearest, count)


class _Ranking:
    def __init__(self, cache: PassageCache, request: Request, listable: Mask) -> None:
        self.cache, self.request, self.listable = cache, request, listable
        self.weights = weights.WEIGHTS
        # A turn that can't be listed may still lift a fact that can.
        self.searched = listable.copy()
        cited = cache.link[listable & (cache.type == Type.FACT) & (cache.link >= 0)]
        self.searched[cited] |= filters.in_time(cache, request.options)[cited]
        self.speakers, self.topic = wording.speakers_in(cache, request.text)
        self.dated = conversation.said_around(cache, request.text)
        self.keyword = self.page = self.literal = self.title = np.zeros(cache.size, np.float32)
        self.by_word: Sequence[tuple[Ints, Floats]] = ()
        if request.use_keywords:
            self._match_words(self.topic if request.meaning else request.text)

    def _match_words(self, topic: str) -> None:
        cache, options = self.cache, self.request.options
        extras = [(getattr(options, name), share) for name, share in weights.AGENT_KEYWORDS.items()]
        matches = evidence.keywords(cache, [(topic, 1.0), *((text, share) for text, share in extras if text)])
        self.keyword, self.page, self.by_word = matches.passage, matches.page, matches.by_word
        self.literal = evidence.literals(cache, self.request.text, self.searched, self.keyword)
        self.title = evidence.titles(
            cache, [text for text in (self.request.text, options.short_query) if text]
        )

    def top(self, nearest: Nearest, count: int) -> list[Ranked]:
        cache, meaning = self.cache, self.request.meaning
        heads = self._candidates(nearest, max(_SEEDS, count))
        if not len(heads):
            return []
        sizes = cache.derived(_sizes)[heads]
        starts = np.cumsum(sizes) - sizes
        seqs = np.repeat(heads - starts, sizes) + np.arange(sizes.sum())
        close = evidence.closeness(cache, meaning, seqs)

        # Some of a long turn's passages may be history while the others are current.
        is_listable = np.logical_or.reduceat(self.listable[seqs], starts)
        counts = self.listable[seqs] | ~np.repeat(is_listable, sizes)

        def highest(scores: Floats) -> Floats:
            return np.maximum.reduceat(np.where(counts, scores[seqs], -np.inf), starts)

        is_note = cache.type[heads] == Type.NOTE
        semantic = highest(close.passage) - weights.MANY_CHUNKS_DISCOUNT * np.log(sizes) * is_note * bool(
            meaning
        )
        own = self._weighted(keyword=highest(self.keyword), semantic=semantic, literal=highest(self.literal))
        own |= self._weighted(
            page=self.page[heads] * is_note, centroid=close.centroid[heads], title=self.title[heads]
        )
        matched = (own["keyword"] + own["literal"] > 0) | (highest(close.cosine) >= weights.LEAST_SIMILARITY)
        lanes = Lanes(heads, own, self._context(heads, own), is_listable, matched)
        scores, parts = fuse(fold_turns_into_facts(cache, lanes), self.request.strategy)
        shown = self.keyword[seqs] + self.literal[seqs] + self.weights.semantic * close.passage[seqs]
        shown[cache.flags[seqs] == Flag.NAMES] = np.finfo(np.float32).min
        shown[~counts] = -np.inf
        coverage, cosine = highest(self.keyword + self.literal), highest(close.cosine)
        order = [
            at for at in np.lexsort((-heads, -cache.said_at[heads], -scores))[:count] if scores[at] > -np.inf
        ]
        return [
            Ranked(
                passage=int(heads[at] + shown[starts[at] : starts[at] + sizes[at]].argmax()),
                score=float(scores[at]),
                lanes={name: float(part[at]) for name, part in parts.items() if part[at]}
                if self.request.options.explain
                else {},
                coverage=float(coverage[at]),
                cosine=float(cosine[at]),
            )
            for at in order
        ]

    def _weighted(self, **lanes: Floats) -> dict[str, Floats]:
        return {
            name: (getattr(self.weights, name) * scores).astype(np.float32) for name, scores in lanes.items()
        }

    def _candidates(self, nearest: Nearest, count: int) -> Ints:
        """The heads worth scoring in full: the best by words and by meaning, and what stands beside them."""
        cache, meaning = self.cache, self.request.meaning
        by_words = self.keyword + self.literal + self.page + self.title
        is_dated = self.dated is not None and meaning is not None and self.dated > 0.3
        matching = np.flatnonzero(self.searched & ((by_words > 0) | is_dated))
        promise = by_words[matching] + 0.3 * self._asked_for(matching)
        found = [self._best_heads(matching, promise, count)]
        if meaning:
            found.append(cache.head[nearest(cache, meaning.vectors, self.searched, count + count // 2)])
        heads = np.unique(np.concatenate(found))
        turns = conversation.turns_of(cache, heads)
        wanted = np.zeros(cache.size + 1, np.bool_)
        wanted[turns] = True
        if meaning:
            wanted[conversation.neighbours_of(cache, turns)[:3]] = True
        wanted[-1] = False
        citing = cache.head[wanted[cache.link] & self.listable & (cache.type == Type.FACT)]
        return np.unique(
            np.concatenate([heads, citing, np.flatnonzero(wanted[:-1] & (cache.type == Type.TURN))])
        )

    def _best_heads(self, seqs: Ints, promise: Floats, count: int) -> Ints:
        """Counted in heads, so that one long note's chunks can't take every place."""
        fetched = 2 * count
        while len(
            heads := np.unique(self.cache.head[seqs[best(promise, fetched)]])
        ) < count and fetched < len(seqs):
            fetched *= 2
        return heads

    def _asked_for(self, seqs: Ints) -> Floats:
        speaker = conversation.said_by(self.cache, seqs, self.speakers)
        return speaker if self.dated is None else speaker + self.dated[seqs]

    def _about_speakers(self, heads: Ints) -> Floats:
        """A fact or note that names a speaker is about them. A turn that does is mostly addressing them."""
        cache = self.cache
        naming = np.zeros(cache.size, np.float32)
        for seqs, _ in cache.postings(list(set(terms(self.request.text)) - set(terms(self.topic)))).values():
            naming[cache.head[seqs]] = weights.OTHER_SPEAKER_SHARE
        return np.where(cache.type[heads] == Type.TURN, 0, naming[heads])

    def _context(self, heads: Ints, own: dict[str, Floats]) -> dict[str, Floats]:
        cache = self.cache
        turns = conversation.turns_of(cache, heads)
        direct = self.weights.keyword * self.keyword
        direct[heads] = own["keyword"] + own["semantic"] + own["literal"]
        direct *= self.searched  # A replaced value lends nothing to the turns around it.
        is_fact = cache.type[heads] == Type.FACT
        # A fact entered directly has no conversation, so it stands in for its own.
        alone = np.maximum(direct[heads], 0) * (is_fact & (turns < 0))
        return self._weighted(
            nearby=conversation.words_nearby(cache, heads, self.by_word, self.searched),
            neighbours=np.where(turns >= 0, conversation.from_neighbours(cache, turns, direct), alone),
            session=np.where(turns >= 0, conversation.from_session(cache, heads, direct), alone),
            speaker=np.maximum(
                conversation.said_by(cache, heads, self.speakers), self._about_speakers(heads)
            ),
            date=np.zeros(len(heads), np.float32) if self.dated is None else self.dated[heads],
            substance=conversation.substance(cache, turns),
            fact=is_fact.astype(np.float32),
            assistant=conversation.is_assistants(cache, heads),
            history=((cache.status[heads] > 0) & (self.request.options.as_of is None)).astype(np.float32),
        )
