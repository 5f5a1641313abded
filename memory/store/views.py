"""Turns stored versions into the pages that callers see, with their sources."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.pages import Conflict, Page, Source
from erstwhile.core.slugs import TURN_WING, turn_slug
from erstwhile.core.times import FOREVER, from_micros, now, time_of
from erstwhile.store import entities, pages, passages, turns
from erstwhile.store.database import Tx
from erstwhile.store.listing import Viewpoint
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.store.passages import STATUSES, Passage
from erstwhile.store.turns import StoredTurn

_AS_STORED = (
    *("slug", "title", "content", "wing", "type", "kind", "rationale", "extractor", "reason", "collection"),
    *("basis", "occurred_precision", "state"),
)
_TIMES = ("valid_from", "valid_to", "occurred_at", "due")


def existing_history(tx: Tx, slug: str) -> list[Version]:
    if versions := pages.history(tx, slug):
        return versions
    raise NotFoundError(f"There is no page {slug!r} in {tx.scope}.")


def latest(versions: Sequence[Version]) -> Version:
    """The current version, or the one that was current last."""
    return max(versions, key=lambda v: (v.status == "current", v.successor_id is None, v.placed_at, v.number))


def numbered(tx: Tx, versions: Sequence[Version], number: int) -> Version:
    if found := next((version for version in versions if version.number == number), None):
        return found
    raise NotFoundError(f"{versions[0].slug} has no version {number} in {tx.scope}.")


def valid_at(tx: Tx, slug: str, as_of: int) -> Version:
    if version := holding_at(existing_history(tx, slug), as_of):
        return version
    raise NotFoundError(f"No version of {slug} was valid at that time.")


def holding_at(versions: Sequence[Version], as_of: int) -> Version | None:
    moment = Viewpoint(as_of=as_of).moment or 0
    begun = [version for version in versions if version.status != "retracted" and version.valid_from <= as_of]
    return next((version for version in reversed(begun) if moment < (version.valid_to or FOREVER)), None)


def in_force(versions: Sequence[Version]) -> Version | None:
    """Of a page's versions, the one that holds now, or else the next that will."""
    return next((version for version in versions if version.status_at(now()) == "current"), None)


def find_page(tx: Tx, name: str) -> Page | None:
    """The current page that a slug names, or what a reference such as slug@2 or a turn's slug names."""
    if current := in_force(pages.history(tx, name)):
        return to_page(tx, current)
    slug, _, number = name.rpartition("@")
    if found := [version for version in pages.history(tx, slug) if str(version.number) == number]:
        return to_page(tx, found[0])
    path = name.removeprefix(f"{TURN_WING}/")
    for cut in (at for at, character in enumerate(path) if character == "#" and path != name):
        session = turns.find_session(tx, path[:cut])
        if session and (turn := turns.find_turn(tx, session.id, path[cut + 1 :])):
            passage = passages.by_seq(tx, [turn.first_passage or 0]) if turn.first_passage is not None else {}
            return turn_page(tx, turn, turn.content, next(iter(passage.values()), None))
    return None


def turn_page(tx: Tx, turn: StoredTurn, excerpt: str, passage: Passage | None) -> Page:
    source = turn_source(turn, excerpt)
    return Page(
        slug=turn_slug(turn.session_name, turn.name),
        title=f"{turn.speaker or turn.role} in {turn.session_name}",
        summary=excerpt,
        content=turn.content,
        wing=TURN_WING,
        type="turn",
        namespace=tx.scope.public_name,
        status=STATUSES[passage.status or passage.valid_to <= now()] if passage else "current",
        version=1,
        valid_from=from_micros(turn.said_at),
        valid_to=from_micros(passage.valid_to) if passage and passage.valid_to != FOREVER else None,
        sources=[source],
        speaker=turn.speaker,
        said_at=source.said_at,
        metadata=turn.extra,
    )


def turn_source(turn: StoredTurn, quote: str) -> Source:
    return Source(
        quote=quote,
        session_id=turn.session_name,
        turn_id=turn.name,
        role=turn.role,
        speaker=turn.speaker,
        said_at=from_micros(turn.said_at, turn.utc_offset),
    )


def to_page(tx: Tx, version: Version) -> Page:
    return to_pages(tx, [version])[0]


def to_pages(tx: Tx, versions: Sequence[Version]) -> list[Page]:
    fact_ids = [version.id for version in versions if version.type == "fact"]
    cites = defaultdict(list)
    for cite in pages.cites_of(tx, fact_ids):
        cites[cite.version_id].append(cite)
    cited = turns.turns_by_id(tx, {cite.turn_id for each in cites.values() for cite in each if cite.turn_id})
    rivals = defaultdict(list)
    for conflict in pages.open_conflicts(tx, fact_ids):
        rivals[conflict.first_id].append(conflict.second_id)
        rivals[conflict.second_id].append(conflict.first_id)
    successors = {version.successor_id for version in versions if version.successor_id}
    related = pages.versions_by_id(tx, successors | rivals.keys())
    subjects = entities.subjects_of(tx, fact_ids)
    owners = {version.owner_id for version in versions if version.owner_id}
    named = entities.after_merges(tx, owners.union(*subjects.values()))

    def page(version: Version) -> Page:
        about = list(dict.fromkeys(named[entity_id].slug for entity_id in subjects[version.id]))
        main = pages.main_cite(cites[version.id])
        turn = cited.get(main.turn_id or 0) if main else None
        lists = {key: version.details.get(key, []) for key in ("tags", "aliases", "links", "timeline")}
        copied: dict[str, Any] = {name: getattr(version, name) for name in _AS_STORED}
        copied |= {name: time_of(getattr(version, name)) for name in _TIMES}
        copied |= lists | ({"links": about} if about else {})
        return Page(
            **copied,
            namespace=tx.scope.public_name,
            status=version.status_at(now()),
            upcoming=version.is_upcoming_at(now()),
            overdue=version.status == "current" and version.is_overdue_at(now()),
            relocated=version.ending == "relocated",
            version=version.number,
            said_at=from_micros(version.said_at, turn.utc_offset if turn else 0),
            superseded_by=related[version.successor_id].reference if version.successor_id else None,
            conflicts_with=[related[rival].slug for rival in rivals.get(version.id, ())],
            sources=[_source(cite, cited) for cite in cites[version.id]]
            if version.type == "fact"
            else [_note_source(version)],
            summary=version.details.get("summary", version.content),
            about=about,
            owner=named[version.owner_id].slug if version.owner_id else None,
            speaker=turn.speaker if turn else None,
            metadata=turn.extra if turn else version.details.get("metadata", {}),
        )

    return [page(version) for version in versions]


def by_id(tx: Tx, versions: Iterable[Version]) -> dict[int, Page]:
    distinct = {version.id: version for version in versions}
    return dict(zip(distinct, to_pages(tx, list(distinct.values())), strict=True))


def conflicts(tx: Tx) -> list[Conflict]:
    pairs = pages.open_conflicts(tx)
    sides = {side for pair in pairs for side in (pair.first_id, pair.second_id)}
    shown = by_id(tx, pages.versions_by_id(tx, sides).values())
    return [
        Conflict(first=shown[pair.first_id], second=shown[pair.second_id], reason=pair.reason)
        for pair in pairs
    ]


def _source(cite: Cite, cited_turns: dict[int, StoredTurn]) -> Source:
    if cite.turn_id:
        return turn_source(cited_turns[cite.turn_id], cite.quote)
    return Source(quote=cite.quote, said_at=from_micros(cite.said_at), label=cite.label)


def _note_source(note: Version) -> Source:
    return Source(quote=note.details["summary"], path=note.path, line=note.details["summary_line"])
