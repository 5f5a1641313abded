"""Turns stored versions into the pages that callers see, with their sources."""

from collections import defaultdict
from collections.abc import Sequence

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.pages import Conflict, Page, Source
from erstwhile.core.slugs import TURN_WING, turn_slug
from erstwhile.core.times import FOREVER, from_micros
from erstwhile.store import pages, passages, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import Cite, Version
from erstwhile.store.passages import STATUSES, Passage
from erstwhile.store.turns import StoredTurn


def existing_history(tx: Tx, slug: str) -> list[Version]:
    if versions := pages.history(tx, slug):
        return versions
    raise NotFoundError(f"There is no page {slug!r} in {tx.scope}.")


def latest(versions: Sequence[Version]) -> Version:
    """The current version, or the one that was current last."""
    return max(
        versions, key=lambda v: (v.status == "current", v.successor_id is None, v.valid_from, v.number)
    )


def numbered(tx: Tx, versions: Sequence[Version], number: int) -> Version:
    if found := next((version for version in versions if version.number == number), None):
        return found
    raise NotFoundError(f"{versions[0].slug} has no version {number} in {tx.scope}.")


def valid_at(tx: Tx, slug: str, moment: int) -> Version:
    for version in existing_history(tx, slug):
        if version.status != "retracted" and version.valid_from <= moment < (version.valid_to or FOREVER):
            return version
    raise NotFoundError(f"No version of {slug} was valid at that time.")


def find_page(tx: Tx, name: str) -> Page | None:
    """The current page that a slug names, or what a reference such as slug@2 or a turn's slug names."""
    if current := [version for version in pages.history(tx, name) if version.status == "current"]:
        return to_page(tx, current[0])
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
        status=STATUSES[passage.status] if passage else "current",
        version=1,
        valid_from=from_micros(turn.said_at),
        valid_to=from_micros(passage.valid_to) if passage and passage.valid_to != FOREVER else None,
        sources=[source],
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
    cites = pages.cites_of(tx, fact_ids)
    cited_turns = turns.turns_by_id(tx, {cite.turn_id for cite in cites if cite.turn_id})
    sources = defaultdict(list)
    for cite in cites:
        sources[cite.version_id].append(_source(cite, cited_turns))
    rivals = defaultdict(list)
    for first, second, _ in pages.open_conflicts(tx, fact_ids):
        rivals[first].append(second)
        rivals[second].append(first)
    successors = {version.successor_id for version in versions if version.successor_id}
    related = pages.versions_by_id(tx, successors | rivals.keys())
    return [
        Page(
            slug=version.slug,
            title=version.title,
            content=version.content,
            wing=version.wing,
            type=version.type,
            kind=version.kind,
            namespace=tx.scope.public_name,
            status=version.status,
            version=version.number,
            valid_from=from_micros(version.valid_from),
            valid_to=None if version.valid_to is None else from_micros(version.valid_to),
            superseded_by=related[version.successor_id].reference if version.successor_id else None,
            conflicts_with=[related[rival].slug for rival in rivals.get(version.id, ())],
            sources=sources[version.id] if version.type == "fact" else [_note_source(version)],
            summary=version.details.get("summary", version.content),
            rationale=version.rationale,
            extractor=version.extractor,
            reason=version.reason,
            collection=version.collection,
            **{key: version.details.get(key, []) for key in ("tags", "aliases", "links", "timeline")},
        )
        for version in versions
    ]


def conflicts(tx: Tx) -> list[Conflict]:
    pairs = pages.open_conflicts(tx)
    versions = pages.versions_by_id(tx, {side for first, second, _ in pairs for side in (first, second)})
    shown = dict(zip(versions, to_pages(tx, list(versions.values())), strict=True))
    return [
        Conflict(first=shown[first], second=shown[second], reason=reason) for first, second, reason in pairs
    ]


def _source(cite: Cite, cited_turns: dict[int, StoredTurn]) -> Source:
    if cite.turn_id:
        return turn_source(cited_turns[cite.turn_id], cite.quote)
    return Source(quote=cite.quote, said_at=from_micros(cite.said_at), label=cite.label)


def _note_source(note: Version) -> Source:
    return Source(quote=note.details["summary"], path=note.path, line=note.details["summary_line"])
