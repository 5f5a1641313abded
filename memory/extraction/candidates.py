"""Finds, within the namespace, the facts that each new fact may repeat, replace or close."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.slugs import slug_for
from erstwhile.core.times import now
from erstwhile.entities import linking
from erstwhile.entities.names import Mention
from erstwhile.extraction import statements
from erstwhile.extraction.quotes import Grounded
from erstwhile.extraction.reextraction import Reextraction, awaits_reextraction
from erstwhile.extraction.unstored import Unstored
from erstwhile.extractors.protocol import Comparison
from erstwhile.index import bm25
from erstwhile.index.arrays import Floats, Ints, Mask
from erstwhile.index.indexing import as_spoken
from erstwhile.index.passage_cache import PassageCache
from erstwhile.index.vector_index import VectorIndex, best
from erstwhile.language.terms import terms
from erstwhile.store import entities, pages, selections
from erstwhile.store.database import Tx
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import Version
from erstwhile.store.passages import Type

_PER_FACT = 6
_LEAST_SIMILARITY = 0.3
_LEAST_WITH_A_LINK = 0.18  # For a fact with the same subject or none, or rare words, or an open action.
_PLAINLY_ALIKE = 0.65
_MOST_DEPENDING = 3
_NEAREST_LINKED = 2
_MOST_LINKED = 300
_MOST_ARRIVALS = 50
_MOST_WORDS = 200


@dataclass(frozen=True)
class Gathered:
    """Statement ids count from one: first the `known` versions, then the facts that aren't stored yet."""

    known: list[Version]
    ids: dict[Grounded, int]
    comparisons: list[Comparison]
    newest_version_id: int


def embed_facts(index: VectorIndex, state: NamespaceState, facts: Sequence[Grounded]) -> Floats | None:
    """Without the embedding model, keywords alone find the candidates."""
    with suppress(ModelError):
        return (
            index.embed(state, [as_spoken(fact.proposed.text, fact.turn.speaker) for fact in facts])
            if facts
            else None
        )
    return None


def gather(
    cache: PassageCache, index: VectorIndex, unstored: Unstored, reextraction: Reextraction, extractor: str
) -> Gathered:
    tx = cache.tx
    judged = [
        fact
        for fact in unstored.own
        if fact not in reextraction.confirmed and fact not in reextraction.settled
    ]
    held = _Held(cache, index, judged, unstored.vectors, reextraction.leaving)
    found = {
        fact: [*reextraction.hidden.get(fact.turn.id, ()), *held.candidates_for(fact)] for fact in judged
    }
    versions = pages.versions_by_id(tx, {id_ for ids in found.values() for id_ in ids} - reextraction.leaving)
    known = [
        version for _, version in sorted(versions.items()) if not awaits_reextraction(tx, version, extractor)
    ]
    alike = {fact: unstored.like(fact) for fact in judged}
    shown = {*unstored.own, *(other for others in alike.values() for other in others)}
    ids = {
        fact: id_ for id_, fact in enumerate((fact for fact in unstored.all if fact in shown), len(known) + 1)
    }
    stored = dict(zip((version.id for version in known), statements.of_versions(tx, known), strict=True))
    new = {fact: statements.of_fact(id_, fact) for fact, id_ in ids.items()}
    comparisons = []
    for fact in judged:
        candidates = [stored[version_id] for version_id in dict.fromkeys(found[fact]) if version_id in stored]
        if candidates := candidates + [new[other] for other in alike[fact]]:
            comparisons.append(Comparison(new[fact], fact.proposed, candidates))
    return Gathered(known, ids, comparisons, pages.newest_version_id(tx))


def may_relate(
    index: VectorIndex, state: NamespaceState, unstored: Unstored, arrivals: list[Version]
) -> bool:
    """Whether facts that another writer has just stored would have been candidates."""
    if any(_resembles(fact, version) for fact in unstored.own for version in arrivals):
        return True
    ours = [unstored.vectors[fact] for fact in unstored.own if fact in unstored.vectors]
    if not ours or not arrivals:
        return False
    theirs = index.embed(state, [version.content for version in arrivals[-_MOST_ARRIVALS:]])
    return bool((np.array(ours) @ theirs.T).max() >= _LEAST_WITH_A_LINK)


def _resembles(fact: Grounded, version: Version) -> bool:
    new, old = set(terms(fact.proposed.text)) - {"user"}, set(terms(version.content)) - {"user"}
    same_topic = version.slug == slug_for(fact.proposed.kind, fact.proposed.topic)
    return same_topic or 2 * len(new & old) >= max(1, min(len(new), len(old)))


class _Held:
    """The stored facts that are in force now, or were when the window was said."""

    def __init__(
        self,
        cache: PassageCache,
        index: VectorIndex,
        facts: Sequence[Grounded],
        vectors: Mapping[Grounded, Floats],
        leaving: Collection[int],
    ) -> None:
        self._cache, self._vectors = cache, vectors
        moment = min((fact.turn.plausible_time for fact in facts), default=now())
        self._allowed: Mask = (
            (cache.type == Type.FACT) & (cache.stored_status == 0) & (cache.valid_to > moment)
        )
        self._allowed[self._allowed] = ~np.isin(cache.owner_id[self._allowed], list(leaving))
        seqs = np.flatnonzero(self._allowed[: cache.tx.namespace.embedded_count])
        self._embedded = seqs[np.argsort(cache.owner_id[seqs], kind="stable")]
        self._owners = cache.owner_id[self._embedded]
        self._words = {fact: _words_of(fact) for fact in facts}
        cache.postings(list(set().union(*self._words.values())))  # One statement, and not one a fact.
        self._nearest: list[int] = []
        if queries := [vectors[fact] for fact in facts if fact in vectors]:
            with suppress(StorageError):  # The database's vectors are damaged too, which has been logged.
                nearest = index.nearest_despite_chroma(cache, np.array(queries), self._allowed, _PER_FACT)
                self._nearest = cache.owner_id[nearest].tolist()
        subjects = entities.subjects_of(cache.tx, set(self._nearest))
        self._about_nobody = [id_ for id_ in self._nearest if not subjects[id_]]
        self._open = selections.newest_open_actions(cache.tx, _MOST_LINKED) if facts else []

    def candidates_for(self, fact: Grounded) -> list[int]:
        if not self._allowed.any():
            return []
        by_topic, by_words = _by_topic(self._cache.tx, fact), self._by_words(fact)
        if fact in self._vectors and not fact.proposed.lifted:
            alike = self._ranked(fact, by_words, _LEAST_WITH_A_LINK)
            by_words = [id_ for id_ in by_words if id_ in alike or not len(self._passages_of([id_]))]
        by_meaning = self._ranked(fact, self._nearest, _LEAST_SIMILARITY)
        merged = (id_ for row in zip_longest(by_topic, by_meaning, by_words) for id_ in row if id_)
        found = list(dict.fromkeys(merged))[:_PER_FACT]
        subjects = linking.known_ids(self._cache.tx, map(Mention.of, fact.proposed.about))
        if found and (by_topic or self._ranked(fact, found[:1], _PLAINLY_ALIKE)):
            found += self._depending_on(found[0], subjects)
        for linked in (self._about(subjects[:2]), self._about_nobody, self._open):
            found += self._ranked(fact, linked, _LEAST_WITH_A_LINK)[:_NEAREST_LINKED]
        return found + (self._said_just_before(fact) if fact.proposed.refers_back else [])

    def _ranked(self, fact: Grounded, version_ids: Sequence[int], least: float) -> list[int]:
        seqs = self._passages_of(version_ids)
        if fact not in self._vectors or not len(seqs):
            return []
        try:
            cosines = self._cache.similarities(seqs, self._vectors[fact][None])[:, 0]
        except StorageError:
            return []
        order = np.argsort(-cosines)
        return list(self._cache.owner_id[seqs[order[cosines[order] >= least]]].tolist())

    def _passages_of(self, version_ids: Sequence[int]) -> Ints:
        """Those that are embedded, of the versions that are held."""
        wanted = np.unique(np.array(version_ids, np.int64))
        starts = self._owners.searchsorted(wanted)
        sizes = self._owners.searchsorted(wanted, "right") - starts
        places: Ints = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        return self._embedded[places]

    def _by_words(self, fact: Grounded) -> list[int]:
        scores = bm25.match(self._cache, [{word: 1.0} for word in self._words[fact]]).passage
        matching = np.flatnonzero(self._allowed & (scores > 0))
        top = matching[best(scores[matching], _PER_FACT)]
        return [int(owner) for owner in self._cache.owner_id[top[np.argsort(-scores[top])]]]

    def _about(self, entity_ids: Sequence[int]) -> list[int]:
        tx = self._cache.tx
        return [id_ for entity_id in entity_ids for id_ in entities.facts_about(tx, entity_id, _MOST_LINKED)]

    def _depending_on(self, version_id: int, subjects: Sequence[int]) -> list[int]:
        """The newest facts about whatever the likeliest candidate names and the new fact no longer does."""
        named = entities.subjects_of(self._cache.tx, [version_id])[version_id] if subjects else []
        about = self._about([each for each in named if each not in subjects])
        held = set(self._cache.owner_id[self._passages_of(about)].tolist()) - {version_id}
        return [id_ for id_ in about if id_ in held][:_MOST_DEPENDING]

    def _said_just_before(self, fact: Grounded) -> list[int]:
        said_at = self._cache.said_at
        earlier = np.flatnonzero(self._allowed & (said_at <= fact.turn.plausible_time))
        return [
            int(owner)
            for owner in self._cache.owner_id[earlier[np.argsort(said_at[earlier], kind="stable")[-3:]]]
        ]


def _words_of(fact: Grounded) -> list[str]:
    words = set(terms(f"{fact.proposed.text} {fact.proposed.topic} {fact.proposed.context}")) - {"user"}
    return sorted(words)[:_MOST_WORDS]


def _by_topic(tx: Tx, fact: Grounded) -> list[int]:
    chain = (
        [] if fact.proposed.lifted else pages.history(tx, slug_for(fact.proposed.kind, fact.proposed.topic))
    )
    said_at = fact.turn.plausible_time
    return [
        version.id
        for version in reversed(chain)
        if version.status_at(said_at) == "current" and version.type == "fact"
    ]
