"""Queues turns to be extracted again, and works out what becomes of the facts already made from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from erstwhile.extraction.quotes import Grounded
from erstwhile.history.claims import BUILTIN, MANUAL, fact_digest
from erstwhile.language.terms import terms
from erstwhile.store import jobs, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import SET_ASIDE, Version
from erstwhile.store.turns import StoredTurn

_LEAST_LIKENESS = 0.34


@dataclass(frozen=True)
class Reextraction:
    """A fact in none of these is new. The built-in extractor's work is provisional: a model's replaces it."""

    settled: list[Grounded] = field(default_factory=list)  # A person has had the last word on these.
    confirmed: dict[Grounded, Version] = field(default_factory=dict)  # These only add to what is known.
    reworded: dict[Grounded, Version] = field(default_factory=dict)
    discarded: list[Version] = field(default_factory=list)
    hidden: dict[int, list[int]] = field(
        default_factory=dict
    )  # By turn, what its provisional facts replaced.

    @property
    def leaving(self) -> set[int]:
        return {version.id for version in (*self.reworded.values(), *self.discarded)}


def plan_reextraction(
    tx: Tx, facts: Sequence[Grounded], window: Sequence[StoredTurn], extractor: str
) -> Reextraction:
    reextraction, turn_ids = Reextraction(), {turn.id for turn in window}
    cites = pages.cites_in(tx, turn_ids | {fact.turn.id for fact in facts})
    versions = pages.versions_by_id(tx, {cite.version_id for cite in cites})
    cites = [cite for cite in cites if versions[cite.version_id].ending not in SET_ASIDE]
    by_hand = {cite.version_id for cite in cites if _was_edited(tx, versions[cite.version_id])}
    provisional = {
        cite.version_id: versions[cite.version_id]
        for cite in cites
        if cite.turn_id in turn_ids
        and cite.version_id not in by_hand
        and versions[cite.version_id].extractor == BUILTIN != extractor
    }
    for fact, version in _pairs(facts, cites, versions, by_hand, extractor).items():
        is_another = version.extractor != extractor != BUILTIN and version.status == "current"
        if version.id in by_hand and version.status != "current":
            reextraction.settled.append(fact)
        elif version.id in provisional or (
            is_another
            and version.id not in by_hand
            and fact_digest(version.content) != fact_digest(fact.proposed.text)
        ):
            reextraction.reworded[fact] = version
        else:
            reextraction.confirmed[fact] = version
    heirs = reextraction.leaving
    for version in reversed(provisional.values()):
        sources = {cite.turn_id for cite in pages.cites_of(tx, [version.id])}
        if version.id not in heirs and all(turn and jobs.is_queued(tx, turn) for turn in sources):
            reextraction.discarded.append(version)
    for cite in (cite for cite in cites if cite.version_id in provisional):
        replaced = [
            earlier.id
            for earlier in pages.predecessors(tx, [cite.version_id])
            if earlier.ending not in SET_ASIDE
        ]
        reextraction.hidden.setdefault(cite.turn_id or 0, []).extend(replaced)
    return reextraction


def awaits_reextraction(tx: Tx, version: Version, extractor: str) -> bool:
    """A provisional fact that is about to be read again may go, so nothing is hung on it."""
    if not version.extractor == BUILTIN != extractor:
        return False
    is_queued = any(jobs.is_queued(tx, cite.turn_id or 0) for cite in pages.cites_of(tx, [version.id]))
    return is_queued and not _was_edited(tx, version)


def _was_edited(tx: Tx, version: Version) -> bool:
    if version.extractor == MANUAL or version.details.get("by_hand") or version.ending == "withdrawn":
        return True
    chain = pages.history(tx, version.slug)
    was_corrected = any(other.id == version.successor_id and other.extractor == MANUAL for other in chain)
    moved = [
        other.successor_id or 0
        for other in chain
        if other.ending == "relocated" and other.number > version.number
    ]
    was_restored = any(
        each.extractor == version.extractor and each.slug != version.slug
        for each in pages.versions_by_id(tx, moved).values()
    )
    return was_corrected or was_restored


def _pairs(
    facts: Sequence[Grounded],
    cites: Sequence[Cite],
    versions: dict[int, Version],
    by_hand: set[int],
    extractor: str,
) -> dict[Grounded, Version]:
    """Each fact's earlier self. Whatever a person withdrew matches any fact from the same words."""
    by_turn: dict[int | None, list[Cite]] = {}
    for cite in cites:
        by_turn.setdefault(cite.turn_id, []).append(cite)
    scored = [
        (_likeness(fact, versions[cite.version_id], cite.quote), place, cite.version_id)
        for place, fact in enumerate(facts)
        for quote in fact.quotes
        for cite in by_turn.get(quote.turn.id, ())
        if quote.turn.id == fact.turn.id
        and (span := cite.span_in(quote.turn.content))
        and max(span.start, quote.start) < min(span.stop, quote.stop)
    ]
    paired: dict[Grounded, Version] = {}
    taken = set()
    for likeness, place, version_id in sorted(scored, reverse=True):
        is_withdrawn = version_id in by_hand and versions[version_id].status != "current"
        if facts[place] not in paired and (
            is_withdrawn or (version_id not in taken and likeness >= _LEAST_LIKENESS)
        ):
            paired[facts[place]] = versions[version_id]
            if extractor != BUILTIN:  # That one rewords nothing, so a second clause would be a duplicate.
                taken.add(version_id)
    return paired


def _likeness(fact: Grounded, version: Version, quote: str) -> float:
    new, old = set(terms(fact.proposed.text)), set(terms(version.content))
    same_quote = any(quote == own.text for own in fact.quotes)
    is_equal = 0.1 * (new == old)
    return len(new & old) / max(1, min(len(new), len(old))) + _LEAST_LIKENESS * same_quote + is_equal


def queue_again(tx: Tx, session_id: str | None) -> None:
    """Queues every stored turn that isn't queued already."""
    for session in [turns.existing_session(tx, session_id)] if session_id else turns.all_sessions(tx):
        start = 0
        for queued_start, queued_stop in [*jobs.queued_ranges(tx, session.id), (session.turn_count, 0)]:
            if start < queued_start:
                jobs.enqueue(tx, turns.turn_range(tx, session.id, start, start + 1)[0], queued_start)
            start = queued_stop
