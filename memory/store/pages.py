"""Pages, their versions, and the citations and conflicts that versions carry."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa

from erstwhile.core.models.base import Kind, VersionStatus
from erstwhile.store.database import Tx, among, batches, columns_of, own
from erstwhile.store.tables import CitationRow, ConflictRow, PageRow, VersionRow

PAGES = PageRow.__table__
VERSIONS = VersionRow.__table__
CITATIONS = CitationRow.__table__
CONFLICTS = ConflictRow.__table__

PageType = Literal["fact", "note"]
# How a version stopped being current. A "relocated" one lives on, reworded or on another page.
Ending = Literal["replaced", "corrected", "withdrawn", "removed", "relocated"]


@dataclass
class Version:
    id: int = 0
    page_id: int = 0
    number: int = 0
    content: str = ""
    digest: str = ""
    title: str = ""
    wing: str = ""
    kind: Kind | None = None
    rationale: str | None = None
    extractor: str | None = None
    reason: str | None = None
    collection: str | None = None
    path: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    valid_from: int = 0
    status: VersionStatus = "current"
    valid_to: int | None = None
    successor_id: int | None = None
    ending: Ending | None = None
    slug: str = ""
    type: PageType = "fact"

    @property
    def reference(self) -> str:
        return f"{self.slug}@{self.number}"


@dataclass(frozen=True)
class Cite:
    quote: str
    said_at: int
    turn_id: int | None = None
    label: str | None = None
    version_id: int = 0
    id: int = 0


@dataclass(frozen=True)
class PageFilter:
    type: str | None = None
    kind: str | None = None
    wing: str | None = None
    collection: str | None = None
    tags: Sequence[str] = ()

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        wanted = {
            PAGES.c.type: self.type,
            VERSIONS.c.kind: self.kind,
            VERSIONS.c.collection: self.collection,
        }
        in_wing = [] if self.wing is None else [sa.func.lower(VERSIONS.c.wing) == sa.func.lower(self.wing)]
        return [*in_wing, *(column == value for column, value in wanted.items() if value is not None)]

    def has_tags(self, details: dict[str, Any]) -> bool:
        """A page needs every tag. A tag also matches those nested under it."""
        held = [f"{tag.casefold()}/" for tag in details.get("tags", ())]
        asked = (f"{tag.casefold().lstrip('#')}/" for tag in self.tags)
        return all(any(tag.startswith(prefix) for tag in held) for prefix in asked)


@dataclass(frozen=True)
class Listing:
    with_history: bool = False
    as_of: int | None = None
    newest_first: bool = False
    limit: int | None = None
    offset: int = 0

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        if self.as_of is None:
            return [] if self.with_history else [VERSIONS.c.status == "current"]
        had_begun = [VERSIONS.c.status != "retracted", VERSIONS.c.valid_from <= self.as_of]
        had_not_ended = sa.or_(VERSIONS.c.valid_to.is_(None), VERSIONS.c.valid_to > self.as_of)
        return had_begun if self.with_history else [*had_begun, had_not_ended]


_VERSIONS = (
    sa.select(*columns_of(Version, VERSIONS), PAGES.c.slug, PAGES.c.type).join(PAGES).where(own(PAGES))
)
_BY_ID = _VERSIONS.where(among(VERSIONS.c.id))
_OF_SLUG = _VERSIONS.where(PAGES.c.slug == sa.bindparam("slug")).order_by(
    VERSIONS.c.valid_from, VERSIONS.c.number
)
_CURRENT = _VERSIONS.where(VERSIONS.c.status == "current")
_SAME_TEXT = _VERSIONS.where(own(VERSIONS), VERSIONS.c.digest == sa.bindparam("digest"))
_NEWEST = sa.select(sa.func.max(VERSIONS.c.id)).where(own(VERSIONS))
_SINCE = _CURRENT.where(own(VERSIONS), VERSIONS.c.id > sa.bindparam("after"), PAGES.c.type == "fact")
_SLUG_TAKEN = sa.select(PAGES.c.id).where(own(PAGES), PAGES.c.slug == sa.bindparam("slug"))
_UPDATE = sa.update(VERSIONS).where(own(VERSIONS), VERSIONS.c.id == sa.bindparam("version"))
_CITES = sa.select(*columns_of(Cite, CITATIONS)).order_by(CITATIONS.c.said_at, CITATIONS.c.id)
# Adding zero keeps SQLite from choosing the namespace's index over the far narrower one.
_CITES = _CITES.where(CITATIONS.c.namespace_id + 0 == sa.bindparam("own_namespace"))
_CITES_OF = _CITES.where(among(CITATIONS.c.version_id))
_CITES_IN = _CITES.where(among(CITATIONS.c.turn_id))


def _load(tx: Tx, statement: sa.Executable, **values: Any) -> list[Version]:
    return [Version(*row) for row in tx.run(statement, **values)]


def history(tx: Tx, slug: str) -> list[Version]:
    """A page's versions in the order in which they were true."""
    return _load(tx, _OF_SLUG, slug=slug)


def versions_by_id(tx: Tx, ids: Iterable[int]) -> dict[int, Version]:
    return {version.id: version for batch in batches(ids) for version in _load(tx, _BY_ID, ids=batch)}


def all_versions(tx: Tx) -> list[Version]:
    return _load(tx, _VERSIONS.order_by(VERSIONS.c.id))


def with_digest(tx: Tx, digest: str) -> list[Version]:
    return _load(tx, _SAME_TEXT, digest=digest)


def newest_version_id(tx: Tx) -> int:
    return tx.run(_NEWEST).scalar() or 0


def facts_since(tx: Tx, version_id: int) -> list[Version]:
    return _load(tx, _SINCE, after=version_id)


def list_versions(tx: Tx, wanted: PageFilter, listing: Listing) -> list[Version]:
    statement = _VERSIONS.where(*wanted.conditions(), *listing.conditions())
    statement = statement.order_by(VERSIONS.c.valid_from.desc()) if listing.newest_first else statement
    statement = statement.order_by(PAGES.c.slug, VERSIONS.c.valid_from, VERSIONS.c.number)
    if not wanted.tags:
        return _load(tx, statement.limit(listing.limit).offset(listing.offset))
    tagged = [version for version in _load(tx, statement) if wanted.has_tags(version.details)]
    return tagged[listing.offset :][: listing.limit]


def matching_ids(tx: Tx, wanted: PageFilter) -> list[int]:
    details = VERSIONS.c.details if wanted.tags else sa.null()
    statement = sa.select(VERSIONS.c.id, details).join(PAGES).where(own(VERSIONS), *wanted.conditions())
    return [row[0] for row in tx.run(statement) if not wanted.tags or wanted.has_tags(row[1])]


def free_slug(tx: Tx, wanted: str) -> str:
    if not tx.run(_SLUG_TAKEN, slug=wanted).first():
        return wanted
    # Doubling, then halving, finds a free number in few look-ups however many pages share the name.
    taken, free = 1, 2
    while tx.run(_SLUG_TAKEN, slug=f"{wanted}-{free}").first():
        taken, free = free, free * 2
    while free - taken > 1:
        middle = (taken + free) // 2
        taken, free = (
            (middle, free) if tx.run(_SLUG_TAKEN, slug=f"{wanted}-{middle}").first() else (taken, middle)
        )
    return f"{wanted}-{free}"


def add_page(tx: Tx, slug: str, page_type: PageType) -> int:
    return tx.add(PAGES, slug=slug, type=page_type)


def add_version(tx: Tx, version: Version) -> None:
    """Stores the version and gives it its id."""
    version.id = tx.add(
        VERSIONS, **{k: v for k, v in vars(version).items() if k not in ("id", "slug", "type")}
    )


def save_status(tx: Tx, version: Version) -> None:
    status_fields = {key: getattr(version, key) for key in ("status", "valid_to", "successor_id", "ending")}
    tx.run(_UPDATE, version=version.id, **status_fields)


def add_cites(tx: Tx, version_id: int, cites: Iterable[Cite]) -> None:
    rows = [{k: v for k, v in vars(cite).items() if k != "id"} | {"version_id": version_id} for cite in cites]
    tx.add_all(CITATIONS, rows)


def remove_cites(tx: Tx, cites: Iterable[Cite]) -> None:
    for batch in batches(cite.id for cite in cites):
        tx.run(sa.delete(CITATIONS).where(own(CITATIONS), CITATIONS.c.id.in_(batch)))


def cites_of(tx: Tx, version_ids: Iterable[int]) -> list[Cite]:
    return [Cite(*row) for batch in batches(version_ids) for row in tx.run(_CITES_OF, ids=batch)]


def cites_in(tx: Tx, turn_ids: Iterable[int]) -> list[Cite]:
    return [Cite(*row) for batch in batches(turn_ids) for row in tx.run(_CITES_IN, ids=batch)]


_FIRST, _SECOND = VERSIONS.alias(), VERSIONS.alias()
OPEN_CONFLICTS = (
    sa.select(CONFLICTS.c.first_id, CONFLICTS.c.second_id, CONFLICTS.c.reason)
    .join(_FIRST, _FIRST.c.id == CONFLICTS.c.first_id)
    .join(_SECOND, _SECOND.c.id == CONFLICTS.c.second_id)
    .where(_FIRST.c.status == "current", _SECOND.c.status == "current")
)
_CONFLICTS = OPEN_CONFLICTS.where(own(CONFLICTS)).order_by(CONFLICTS.c.id)
_CONFLICTS_OF = OPEN_CONFLICTS.where(
    CONFLICTS.c.namespace_id + 0 == sa.bindparam("own_namespace"),
    sa.or_(among(CONFLICTS.c.first_id), among(CONFLICTS.c.second_id)),
)


def open_conflicts(tx: Tx, version_ids: Iterable[int] | None = None) -> list[tuple[int, int, str | None]]:
    if version_ids is None:
        return [(first, second, reason) for first, second, reason in tx.run(_CONFLICTS)]
    rows = (row for batch in batches(version_ids) for row in tx.run(_CONFLICTS_OF, ids=batch))
    return list(dict.fromkeys((first, second, reason) for first, second, reason in rows))


def add_conflict(tx: Tx, first_id: int, second_id: int, reason: str | None) -> None:
    tx.add(CONFLICTS, first_id=first_id, second_id=second_id, reason=reason)


def remove_conflict(tx: Tx, one_id: int, other_id: int) -> bool:
    pair = (one_id, other_id)
    both = sa.and_(CONFLICTS.c.first_id.in_(pair), CONFLICTS.c.second_id.in_(pair))
    return bool(tx.run(sa.delete(CONFLICTS).where(own(CONFLICTS), both)).rowcount)
