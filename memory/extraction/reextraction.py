"""Recognises facts that were already made from the same words, when turns are extracted again."""

from collections.abc import Sequence

from erstwhile.extraction.quotes import Grounded
from erstwhile.history.version_chains import MANUAL
from erstwhile.language.terms import terms
from erstwhile.store import pages
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version

_LEAST_LIKENESS = 0.34


def pair_with_earlier_versions(
    tx: Tx, facts: Sequence[Grounded]
) -> tuple[list[Grounded], list[Version | None], int]:
    """The facts to go on with, each one's earlier self, and how many were left because they are settled.

    Settled means that the earlier fact has been corrected, retracted, replaced or entered by hand.
    """
    cites = pages.cites_in(tx, {fact.turn.id for fact in facts})
    versions = pages.versions_by_id(tx, {cite.version_id for cite in cites})
    pairs = sorted(
        (
            (_likeness(fact, versions[cite.version_id], cite.quote), place, cite.version_id)
            for place, fact in enumerate(facts)
            for cite in cites
            if versions[cite.version_id].ending != "relocated"
            for turn, quote in fact.quotes
            if turn.id == cite.turn_id and _overlap(turn.content, quote, cite.quote)
        ),
        reverse=True,
    )
    earlier_versions: dict[int, Version] = {}
    for likeness, place, version_id in pairs:
        version = versions[version_id]
        is_taken = version in earlier_versions.values() or likeness < _LEAST_LIKENESS
        if place not in earlier_versions and (_is_settled(version) or not is_taken):
            earlier_versions[place] = version
    kept = [
        place
        for place in range(len(facts))
        if place not in earlier_versions or not _is_settled(earlier_versions[place])
    ]
    return (
        [facts[place] for place in kept],
        [earlier_versions.get(place) for place in kept],
        len(facts) - len(kept),
    )


def _is_settled(version: Version) -> bool:
    return version.status != "current" or version.extractor == MANUAL


def _overlap(content: str, one: str, other: str) -> bool:
    first, second = content.find(one), content.find(other)
    return first < second + len(other) and second < first + len(one)


def _likeness(fact: Grounded, version: Version, quote: str) -> float:
    new, old = set(terms(fact.proposed.text)), set(terms(version.content))
    same_quote = any(quote == own for _, own in fact.quotes)
    return len(new & old) / max(1, min(len(new), len(old))) + _LEAST_LIKENESS * same_quote
