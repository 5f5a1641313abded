"""Scores a namespace's facts, notes and turns for a query, lane by lane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.passage_cache import PassageCache
from erstwhile.index.vector_index import best
from erstwhile.language.terms import terms
from erstwhile.retrieval import conversation, dating, evidence, filters, priors, recency, weights, wording
from erstwhile.retrieval.calibration import calibrated
from erstwhile.retrieval.evidence import Meaning
from erstwhile.retrieval.fusion import Lanes, Ranked, fold_turns_into_facts, fuse
from erstwhile.retrieval.intent import intent_of, without_frame
from erstwhile.retrieval.options import SearchOptions
from erstwhile.retrieval.subjects import Subjects, introductions, says_only
from erstwhile.retrieval.versions import side_by_side
from erstwhile.store.passages import Flag, Type

_SEEDS = 40
_NOTHING = np.zeros(0, np.int64)
Nearest = Callable[[PassageCache, Floats, Mask, int], Ints]


@dataclass(frozen=True)
class Request:
    text: str
    options: SearchOptions
    strategy: str = "union"
    use_keywords: bool = True
    meaning: Meaning | None = None
    subject_wings: Sequence[str] | None = None  # Only facts about an entity in one of these.


def _sizes(cache: PassageCache) -> Ints:
    return np.bincount(cache.head[cache.type >= 0], minlength=cache.size)


def _citing_facts(cache: PassageCache) -> Ints:
    return np.flatnonzero((cache.type == Type.FACT) & (cache.link >= 0))


def rank(cache: PassageCache, request: Request, nearest: Nearest, count: int) -> list[Ranked]:
    listable = filters.listable(cache, request.options, request.subject_wings)
    if not listable.any():
        return []
    ranked = _Ranking(cache, request, listable).top(nearest, count)
    if request.options.include_superseded:
        ranked = side_by_side(cache, ranked, listable)
    return calibrated(ranked, request.text, has_meaning=bool(request.meaning), strategy=request.strategy)


class _Ranking:
    def __init__(self, cache: PassageCache, request: Request, listable: Mask) -> None:
        self.cache, self.request, self.listable = cache, request, listable
        self.weights, options = weights.WEIGHTS, request.options
        # A turn that can't be listed may still lift a fact that can.
        self.searched = listable.copy()
        citing = cache.derived(_citing_facts)
        self.citing = citing[listable[citing]]
        cited = cache.link[self.citing]
        self.searched[cited] |= filters.in_time(cache, options)[cited]
        self.intent = intent_of(request.text)
        self.speakers, self.topic = wording.speakers_and_topic(cache, request.text)
        self.dated = dating.nearness(cache, request.text, options.known_at or options.as_of)
        self.subjects = Subjects(cache)
        named = self.subjects.named_in(request.text)
        self.named = {entity for meant in named.values() for entity in meant}
        self.about = self.subjects.facts_about(self.named)
        self.speakers_names = wording.naming_terms(cache, request.text)
        self.name = [*terms(" ".join(named)), *self.speakers_names]
        self.is_only_a_name = says_only(request.text, self.name)
        self.replaced = self._lately_replaced()
        self.keyword = self.coverage = self.page = self.literal = self.title = np.zeros(
            cache.size, np.float32
        )
        self.by_word: Sequence[tuple[Ints, Floats]] = ()
        if request.use_keywords and not len(self.replaced):
            self._match_words(self.topic if request.meaning or not self.speakers else request.text)

    def _match_words(self, topic: str) -> None:
        cache, options = self.cache, self.request.options
        extras = [(getattr(options, name), share) for name, share in weights.AGENT_KEYWORDS.items()]
        matches = evidence.keywords(cache, [(topic, 1.0), *((text, share) for text, share in extras if text)])
        self.keyword, self.page, self.by_word = matches.passage, matches.page, matches.by_word
        self.coverage = matches.coverage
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

        promise = self.keyword[seqs] + self.literal[seqs] + self.weights.semantic * close.passage[seqs]
        promise -= 0.5 * (cache.flags[seqs] & Flag.TELLS_NOTHING > 0)
        promise[cache.flags[seqs] == Flag.NAMES] = np.finfo(np.float32).min
        promise[~counts] = -np.inf
        shown = seqs[np.lexsort((-promise, np.repeat(heads, sizes)))[starts]]

        is_note = cache.type[heads] == Type.NOTE
        semantic = highest(close.passage) - weights.MANY_CHUNKS_DISCOUNT * np.log(sizes) * bool(meaning)
        own = self._weighted(
            keyword=highest(self.keyword),
            coverage=highest(self.coverage) * ~is_note,
            semantic=(semantic * np.where(is_note, weights.NOTE_SEMANTIC_SHARE, 1)).astype(np.float32),
            literal=highest(self.literal),
            page=self.page[heads] * is_note,
            centroid=close.centroid[heads],
            title=self.title[heads],
        )
        words, cosine = highest(self.keyword + self.literal), highest(close.cosine)
        matched = (words > 0) | (cosine >= weights.LEAST_SIMILARITY)
        lanes = Lanes(heads, own, self._context(heads, shown, own), is_listable, matched)
        scores, parts = fuse(fold_turns_into_facts(cache, lanes), self.request.strategy)
        if self._wants_the_latest():
            parts |= self._weighted(
                newer=recency.lifts(cache, shown, scores, highest(self.coverage), self.intent)
            )
            scores = scores + parts["newer"]
        order = np.lexsort((-heads, -cache.said_at[heads], -scores))[:count]
        return [
            Ranked(
                passage=int(shown[at]),
                score=float(scores[at]),
                lanes={name: float(part[at]) for name, part in parts.items() if part[at]}
                if self.request.options.explain
                else {},
                coverage=float(words[at]),
                cosine=float(cosine[at]),
            )
            for at in order[scores[order] > -np.inf]
        ]

    def _wants_the_latest(self) -> bool:
        is_timeless = self.dated is None and not self.intent.of_the_past
        return bool(self.request.meaning) and is_timeless and not self.is_only_a_name

    def _weighted(self, **lanes: Floats) -> dict[str, Floats]:
        return {
            name: (getattr(self.weights, name) * scores).astype(np.float32) for name, scores in lanes.items()
        }

    def _candidates(self, nearest: Nearest, count: int) -> Ints:
        """The heads worth scoring in full: the best by words and by meaning, and what stands beside them."""
        cache, meaning = self.cache, self.request.meaning
        by_words = self.keyword + self.literal
        by_words += self.page
        by_words += self.title
        is_dated = self.dated is not None and meaning is not None and self.dated > 0.3
        found = [self.replaced]
        if self.is_only_a_name:
            found.append(self.about[-count:])
            by_words *= 1 + (cache.flags & Flag.INTRODUCES > 0)
        # An assistant says far more than people do, and would leave them no place.
        of_assistant = self.searched & cache.derived(conversation.assistants)[:-1]
        is_matching = (by_words > 0) | is_dated
        for among, most in ((self.searched & ~of_assistant, count), (of_assistant, count // 2)):
            matching = np.flatnonzero(among & is_matching)
            found.append(
                self._best_heads(matching, by_words[matching] + 0.3 * self._asked_for(matching), most)
            )
            if meaning and among.any():
                found.append(cache.head[nearest(cache, meaning.vectors, among, most + most // 2)])
        heads = np.unique(np.concatenate(found))
        turns = conversation.turns_of(cache, heads)
        wanted = np.zeros(cache.size + 1, np.bool_)
        wanted[turns] = True
        if meaning:
            wanted[conversation.neighbours_of(cache, turns)[:3]] = True
        wanted[-1] = False
        near = np.flatnonzero(wanted)
        citing = cache.head[self.citing[wanted[cache.link[self.citing]]]]
        return np.unique(np.concatenate([heads, citing, near[cache.type[near] == Type.TURN]]))

    def _lately_replaced(self) -> Ints:
        """For "what did we think before?", which names no topic."""
        cache = self.cache
        if not self.intent.of_the_past or terms(without_frame(self.request.text)):
            return _NOTHING
        replaced = np.flatnonzero(self.listable & (cache.type == Type.FACT) & (cache.status > 0))
        return cache.head[replaced[np.argsort(cache.valid_to[replaced])[-_SEEDS:]]]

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

    def _of_speakers(self, heads: Ints, is_about: Mask) -> Floats:
        """A fact or note that names a speaker is about them. A turn that does is mostly addressing them."""
        cache = self.cache
        if not self.speakers:
            return np.zeros(len(heads), np.float32)
        naming = np.zeros(cache.size, np.bool_)
        for seqs, _ in cache.postings(self.speakers_names).values():
            naming[cache.head[seqs]] = True
        spoken_of = (naming[heads] & (cache.type[heads] != Type.TURN)) | is_about
        said = conversation.said_by(cache, heads, self.speakers)
        if self.is_only_a_name:  # What they said is not who they are.
            return np.where(naming[heads] & (said == 0) | is_about, 1, said / 2).astype(np.float32)
        return np.asarray(np.maximum(said, weights.OTHER_SPEAKER_SHARE * spoken_of), np.float32)

    def _hop(self, heads: Ints, direct: Floats) -> Floats:
        """The best fact lends its words to facts about the others whom it names, if they have the rest."""
        facts = heads[(self.cache.type[heads] == Type.FACT) & (self.keyword[heads] > 0)]
        lent = np.zeros(self.cache.size, np.float32)
        if len(facts) and self.named:
            first = int(facts[(direct[facts] + np.isin(facts, self.about)).argmax()])
            further = self.subjects.a_hop_from(first, self.named)
            adds = np.zeros(self.cache.size, np.float32)
            for seqs, scores in self.by_word if len(further) else ():
                if first not in seqs:
                    adds[seqs] += scores
            lent[further] = self.keyword[first] * (adds[further] > 0)
        return lent[heads]

    def _history(self, heads: Ints) -> Floats:
        is_old = (self.cache.status[heads] > 0) & (self.request.options.as_of is None)
        if not self.intent.of_the_past:
            return is_old.astype(np.float32)
        asks_for_a_view = without_frame(self.request.text) != self.request.text
        share = weights.FORMER_VIEW_SHARE if asks_for_a_view else weights.PAST_SHARE
        share = weights.NO_TOPIC_SHARE if len(self.replaced) else share
        is_view = (self.cache.type[heads] == Type.FACT) & (self.cache.flags[heads] & Flag.TASK == 0)
        return np.asarray(share * (is_old & is_view), np.float32)

    def _context(self, heads: Ints, shown: Ints, own: dict[str, Floats]) -> dict[str, Floats]:
        cache = self.cache
        turns = conversation.turns_of(cache, heads)
        direct = self.weights.keyword * self.keyword
        direct[heads] = own["keyword"] + own["semantic"] + own["literal"]
        direct *= self.searched  # A replaced value lends nothing to the turns around it.
        introduces = np.zeros(len(heads), np.bool_)
        if self.is_only_a_name:
            direct *= 0  # Nor does a name, which stands on all that its bearer says.
            is_theirs = conversation.said_by(cache, heads, self.speakers) > 0
            introduces = introductions(cache, shown, self.name, is_theirs)
        # A fact entered directly has no conversation, so it stands in for its own.
        alone = np.maximum(direct[heads], 0) * ((cache.type[heads] == Type.FACT) & (turns < 0))
        dependence = conversation.dependence(cache, turns) * ~priors.only_prompts(cache, shown, self.intent)
        is_about = np.isin(heads, self.about)
        return self._weighted(
            nearby=dependence * conversation.words_nearby(cache, heads, self.by_word, self.searched),
            neighbours=np.where(
                turns >= 0, dependence * conversation.from_neighbours(cache, turns, direct), alone
            ),
            reply=conversation.from_reply(cache, turns, direct)
            * (dependence > 0)
            * (not self.intent.of_assistant),
            session=np.where(turns >= 0, conversation.from_session(cache, heads, direct), alone),
            hop=self._hop(heads, direct),
            speaker=self._of_speakers(heads, is_about),
            subject=is_about * np.float32(weights.ONLY_SUBJECT_SHARE if self.is_only_a_name else 1),
            introduction=introduces.astype(np.float32),
            date=np.zeros(len(heads), np.float32) if self.dated is None else self.dated[heads],
            history=self._history(heads),
            **priors.of_passages(cache, shown, turns, self.intent, direct[heads]),
        )
