"""Finds, within the namespace, the facts that each new fact may repeat or replace."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from erstwhile.core.errors import ModelError, StorageError
from erstwhile.core.slugs import slug_for
from erstwhile.core.times import from_micros
from erstwhile.extraction.quotes import Grounded
from erstwhile.extractors.protocol import Comparison, Statement
from erstwhile.index import bm25
from erstwhile.index.embedders import Floats
from erstwhile.index.indexing import as_spoken
from erstwhile.index.passage_cache import Mask, PassageCache
from erstwhile.index.vector_index import VectorIndex, best
from erstwhile.language.terms import terms
from erstwhile.store import pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.pages import Version
from erstwhile.store.passages import Type

_PER_FACT = 6
_FROM_WINDOW = 3
_LEAST_SIMILARITY = 0.25
_PREVIOUS_SHOWN = 2
_MOST_ARRIVALS = 50


@dataclass(frozen=True)
class Gathered:
    """Statement ids count from one: first the `known` versions, then the window's facts."""

    known: list[Version]
    comparisons: list[Comparison]
    newest_version_id: int


def embed_facts(index: VectorIndex, state: NamespaceState, facts: Sequence[Grounded]) -> Floats | None:
    """Without the embedding model, keywords alone find the candidates."""
    with suppress(ModelError):
        return index.embed(state, [as_spoken(fact.proposed.text, fact.turn.speaker) for fact in facts])
    return None


def gather(
    cache: PassageCache,
    index: VectorIndex,
    facts: Sequence[Grounded],
    vectors: Floats | None,
    earlier_versions: Sequence[Version | None],
) -> Gathered:
    tx = cache.tx
    allowed = (cache.type == Type.FACT) & (cache.status == 0)
    allowed[allowed] = ~np.isin(
        cache.owner_id[allowed],
        [earlier_version.id for earlier_version in earlier_versions if earlier_version],
    )
    by_meaning = _by_meaning(cache, index, vectors, allowed) if vectors is not None else []
    found = [
        _interleaved(_by_topic(tx, fact), _by_words(cache, fact, allowed), similar or [])
        + (_said_just_before(cache, fact, allowed) if fact.proposed.refers_back else [])
        for fact, similar in zip_longest(facts, by_meaning)
    ]
    versions = pages.versions_by_id(tx, {version_id for ids in found for version_id in ids})
    known = [version for _, version in sorted(versions.items()) if version not in earlier_versions]
    statements = dict(zip((version.id for version in known), _known_statements(tx, known), strict=True))
    new = [_new_statement(len(known) + place + 1, fact) for place, fact in enumerate(facts)]
    comparisons = []
    for place, fact in enumerate(facts):
        held = [
            statements[version_id] for version_id in dict.fromkeys(found[place]) if version_id in statements
        ]
        if candidates := held + [new[earlier] for earlier in _from_window(facts, vectors, place)]:
            comparisons.append(Comparison(new[place], fact.proposed, candidates))
    return Gathered(known, comparisons, pages.newest_version_id(tx))


def may_relate(
    index: VectorIndex,
    state: NamespaceState,
    facts: Sequence[Grounded],
    vectors: Floats | None,
    arrivals: list[Version],
) -> bool:
    """Whether facts that another writer has just stored would have been candidates."""
    if any(_resembles(fact, version) for fact in facts for version in arrivals):
        return True
    if vectors is None or not arrivals:
        return False
    theirs = index.embed(state, [version.content for version in arrivals[-_MOST_ARRIVALS:]])
    return bool((vectors @ theirs.T).max() >= _LEAST_SIMILARITY)


def _resembles(fact: Grounded, version: Version) -> bool:
    new, old = set(terms(fact.proposed.text)) - {"user"}, set(terms(version.content)) - {"user"}
    same_topic = version.slug == slug_for(fact.proposed.kind, fact.proposed.topic)
    return same_topic or 2 * len(new & old) >= max(1, min(len(new), len(old)))


def _interleaved(*rankings: list[int]) -> list[int]:
    merged = (version_id for row in zip_longest(*rankings) for version_id in row if version_id)
    return list(dict.fromkeys(merged))[:_PER_FACT]


def _by_topic(tx: Tx, fact: Grounded) -> list[int]:
    chain = (
        [] if fact.proposed.lifted else pages.history(tx, slug_for(fact.proposed.kind, fact.proposed.topic))
    )
    return [version.id for version in chain if version.status == "current" and version.type == "fact"]


def _by_words(cache: PassageCache, fact: Grounded, allowed: Mask) -> list[int]:
    if not allowed.any():
        return []
    words = set(terms(f"{fact.proposed.text} {fact.proposed.topic} {fact.proposed.context}")) - {"user"}
    scores = bm25.match(cache, [{word: 1.0} for word in sorted(words)[:200]]).passage
    matching = np.flatnonzero(allowed & (scores > 0))
    top = matching[best(scores[matching], _PER_FACT)]
    return [int(owner) for owner in cache.owner_id[top[np.argsort(-scores[top])]]]


def _by_meaning(cache: PassageCache, index: VectorIndex, vectors: Floats, allowed: Mask) -> list[list[int]]:
    try:
        seqs = index.nearest(cache, vectors, allowed, _PER_FACT)
        similarities = cache.similarities(seqs, vectors).T
    except StorageError:
        return []
    return [
        [int(cache.owner_id[seqs[at]]) for at in np.argsort(-row)[:_PER_FACT] if row[at] >= _LEAST_SIMILARITY]
        for row in similarities
    ]


def _said_just_before(cache: PassageCache, fact: Grounded, allowed: Mask) -> list[int]:
    earlier = np.flatnonzero(allowed & (cache.valid_from <= fact.turn.said_at))
    return [
        int(owner)
        for owner in cache.owner_id[earlier[np.argsort(cache.valid_from[earlier], kind="stable")[-3:]]]
    ]


def _from_window(facts: Sequence[Grounded], vectors: Floats | None, place: int) -> list[int]:
    """Earlier facts of the same window that are alike. Those of one turn were said together, and stand together."""
    fact = facts[place]
    words = set(terms(fact.proposed.text)) - {"user"}
    likeness = {}
    for earlier in range(max(0, place - 200), place):
        other = facts[earlier]
        if other.proposed.topic.casefold() == fact.proposed.topic.casefold():
            likeness[earlier] = 2.0
        elif fact.proposed.refers_back and earlier >= place - 2:
            likeness[earlier] = 1.0
        elif other.turn.id == fact.turn.id:
            continue
        elif vectors is not None:
            likeness[earlier] = float(vectors[earlier] @ vectors[place])
        else:
            likeness[earlier] = len(words & set(terms(other.proposed.text))) / max(1, len(words))
    alike = [earlier for earlier, score in likeness.items() if score >= _LEAST_SIMILARITY]
    return sorted(sorted(alike, key=lambda earlier: (-likeness[earlier], -earlier))[:_FROM_WINDOW])


def _new_statement(number: int, fact: Grounded) -> Statement:
    turn = fact.turn
    return Statement(
        number,
        fact.proposed.text,
        turn.speaker,
        from_micros(turn.said_at),
        turn.session_id,
        turn.id,
        turn.content,
    )


def _known_statements(tx: Tx, known: Sequence[Version]) -> list[Statement]:
    last_cited = {
        cite.version_id: cite.turn_id for cite in pages.cites_of(tx, [v.id for v in known]) if cite.turn_id
    }
    cited = turns.turns_by_id(tx, set(last_cited.values()))
    statements = []
    for number, version in enumerate(known, 1):
        turn = cited.get(last_cited.get(version.id, 0), turns.StoredTurn())
        chain = pages.history(tx, version.slug) if version.number > 1 else []
        previous = [other.content for other in reversed(chain) if other.status == "superseded"][
            :_PREVIOUS_SHOWN
        ]
        said_at = from_micros(version.valid_from)
        statements.append(
            Statement(
                number,
                version.content,
                turn.speaker,
                said_at,
                turn.session_id,
                turn.id,
                turn.content,
                previous,
            )
        )
    return statements
