"""Pages, their versions, and the citations and conflicts that versions carry."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from erstwhile.core.models.base import VersionStatus
from erstwhile.core.times import DAY, now
from erstwhile.store.database import Tx, among, batches, own, own_narrowly
from erstwhile.store.page_tables import (
    CitationRow,
    Cite,
    ConflictRow,
    Dispute,
    PageRow,
    PageType,
    VersionFields,
    VersionRow,
)

PAGES = PageRow.__table__
VERSIONS = VersionRow.__table__
CITATIONS = CitationRow.__table__
CONFLICTS = ConflictRow.__table__
SET_ASIDE = ("relocated", "discarded")  # Records of bookkeeping, which only a page's history shows.
OUTDATING = ("replaced", "corrected", "withdrawn")
_STATUS_FIELDS = ("status", "ended_at", "successor_id", "ending", "valid_to")


class Version(VersionFields):
    slug: str = ""
    type: PageType = "fact"

    @property
    def reference(self) -> str:
        return f"{self.slug}@{self.number}"

    @property
    def outlasts_its_ending(self) -> bool:
        """Whether it was replaced by something announced for later, and held until then."""
        return self.status == "superseded" and (self.valid_to or 0) > max(self.ended_at or 0, self.valid_from)

    @property
    def is_event(self) -> bool:
        """Something that had happened when it was told. An appointment can still be moved."""
        return self.occurred_at is not None and self.occurred_at <= self.said_at

    def status_at(self, moment: int) -> VersionStatus:
        if self.status == "current" or self.outlasts_its_ending:
            return "current" if self.valid_to is None or moment < self.valid_to else "superseded"
        return self.status

    def is_overdue_at(self, moment: int) -> bool:
        """What is due on a day isn't late until that day is over."""
        return (
            self.state == "open"
            and self.due is not None
            and self.due + (1 if self.due % DAY else DAY) <= moment
        )

    def is_upcoming_at(self, moment: int) -> bool:
        return self.valid_from > max(moment, self.said_at) and self.status_at(moment) == "current"


@lru_cache(8)
def is_current(versions: sa.FromClause = VERSIONS) -> sa.ColumnElement[bool]:
    """`Version.status_at` as a condition. The statement's `now` is the clock's unless it is given."""
    c, moment = versions.c, sa.bindparam("now", callable_=now, type_=sa.BigInteger)
    outlasts = sa.and_(c.status == "superseded", c.valid_to > c.ended_at, c.valid_to > c.valid_from)
    return sa.and_(sa.or_(c.status == "current", outlasts), sa.or_(c.valid_to.is_(None), c.valid_to > moment))


# The two halves of `is_current`. An index finds each, and counts the first without reading a row.
IS_ENDLESS = sa.and_(VERSIONS.c.valid_to.is_(None), VERSIONS.c.status == "current")
IS_ENDING = sa.and_(
    VERSIONS.c.valid_to > sa.bindparam("now", callable_=now, type_=sa.BigInteger), is_current()
)
OF_TYPE = {"fact": VERSIONS.c.kind > "", "note": VERSIONS.c.kind.is_(None)}  # Without reading its page.

_COLUMNS = sa.select(*(VERSIONS.c[name] for name in VersionFields.model_fields), PAGES.c.slug, PAGES.c.type)
EVERY_VERSION = _COLUMNS.join(PAGES).where(own(VERSIONS))
SOME_VERSIONS = _COLUMNS.join(PAGES).where(own_narrowly(VERSIONS))
_BY_ID = SOME_VERSIONS.where(among(VERSIONS.c.id))
_OF_SLUG = SOME_VERSIONS.where(own(PAGES), PAGES.c.slug == sa.bindparam("slug")).order_by(
    VERSIONS.c.placed_at, VERSIONS.c.number
)
_UNENDED = SOME_VERSIONS.where(among(VERSIONS.c.page_id), VERSIONS.c.status == "current")
_BEFORE = SOME_VERSIONS.where(among(VERSIONS.c.successor_id)).order_by(VERSIONS.c.id)
_SAME_TEXT = EVERY_VERSION.where(VERSIONS.c.digest == sa.bindparam("digest"))
_NEWEST = sa.select(sa.func.max(VERSIONS.c.id)).where(own(VERSIONS))
_SINCE = EVERY_VERSION.where(
    VERSIONS.c.status == "current", VERSIONS.c.id > sa.bindparam("after"), PAGES.c.type == "fact"
)
_SLUG_TAKEN = sa.select(PAGES.c.id).where(own(PAGES), PAGES.c.slug == sa.bindparam("slug"))
_UPDATE = sa.update(VERSIONS).where(own(VERSIONS), VERSIONS.c.id == sa.bindparam("version"))
_CITES = (
    sa.select(*(CITATIONS.c[name] for name in Cite.model_fields))
    .where(own_narrowly(CITATIONS))
    .order_by(CITATIONS.c.said_at, CITATIONS.c.id)
)
_CITES_OF = _CITES.where(among(CITATIONS.c.version_id))
_CITES_IN = _CITES.where(among(CITATIONS.c.turn_id))


def load(tx: Tx, statement: sa.Executable, **values: Any) -> list[Version]:
    return Version.all_of(tx.run(statement, **values))


def history(tx: Tx, slug: str) -> list[Version]:
    """A page's versions in the order in which they were said."""
    return load(tx, _OF_SLUG, slug=slug)


def unended_by_page(tx: Tx, page_ids: Iterable[int]) -> dict[int, Version]:
    return {each.page_id: each for batch in batches(page_ids) for each in load(tx, _UNENDED, ids=batch)}


def versions_by_id(tx: Tx, ids: Iterable[int]) -> dict[int, Version]:
    return {version.id: version for batch in batches(ids) for version in load(tx, _BY_ID, ids=batch)}


def afresh(tx: Tx, version: Version) -> Version:
    return load(tx, _BY_ID, ids=[version.id])[0]


def predecessors(tx: Tx, ids: Iterable[int]) -> list[Version]:
    return [version for batch in batches(ids) for version in load(tx, _BEFORE, ids=batch)]


def all_versions(tx: Tx) -> list[Version]:
    return load(tx, EVERY_VERSION.order_by(VERSIONS.c.id))


def with_digest(tx: Tx, digest: str) -> list[Version]:
    return load(tx, _SAME_TEXT, digest=digest)


def newest_version_id(tx: Tx) -> int:
    return tx.run(_NEWEST).scalar() or 0


def facts_since(tx: Tx, version_id: int) -> list[Version]:
    return load(tx, _SINCE, after=version_id)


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
    version.id = tx.add(VERSIONS, **version.model_dump(exclude={"id", "slug", "type"}))


def save_fields(tx: Tx, version: Version, *names: str) -> None:
    tx.run(_UPDATE, version=version.id, **{name: getattr(version, name) for name in names})


def save_status(tx: Tx, version: Version) -> None:
    save_fields(tx, version, *_STATUS_FIELDS)


def add_cites(tx: Tx, version_id: int, cites: Iterable[Cite]) -> None:
    tx.add_all(CITATIONS, [cite.model_dump(exclude={"id"}) | {"version_id": version_id} for cite in cites])


def remove_cites(tx: Tx, cites: Iterable[Cite]) -> None:
    for batch in batches(cite.id for cite in cites):
        tx.run(sa.delete(CITATIONS).where(own(CITATIONS), CITATIONS.c.id.in_(batch)))


def cites_of(tx: Tx, version_ids: Iterable[int]) -> list[Cite]:
    return [cite for batch in batches(version_ids) for cite in Cite.all_of(tx.run(_CITES_OF, ids=batch))]


def cites_in(tx: Tx, turn_ids: Iterable[int]) -> list[Cite]:
    return [Cite.of(row) for batch in batches(turn_ids) for row in tx.run(_CITES_IN, ids=batch)]


def main_cite(cites: Iterable[Cite]) -> Cite | None:
    """The source that a fact is credited to: the first turn in which someone asserted or accepted it."""
    return min(cites, key=lambda cite: (not cite.turn_id, not cite.asserts), default=None)


_FIRST, _SECOND = VERSIONS.alias(), VERSIONS.alias()
OPEN_CONFLICTS = (
    sa.select(*(CONFLICTS.c[name] for name in Dispute.model_fields))
    .select_from(CONFLICTS)
    .join(_FIRST, _FIRST.c.id == CONFLICTS.c.first_id)
    .join(_SECOND, _SECOND.c.id == CONFLICTS.c.second_id)
    .where(is_current(_FIRST), is_current(_SECOND))
)
_CONFLICTS = OPEN_CONFLICTS.where(own(CONFLICTS)).order_by(CONFLICTS.c.id)
_CONFLICTS_OF = OPEN_CONFLICTS.where(
    own_narrowly(CONFLICTS), sa.or_(among(CONFLICTS.c.first_id), among(CONFLICTS.c.second_id))
)


def open_conflicts(tx: Tx, version_ids: Iterable[int] | None = None) -> list[Dispute]:
    if version_ids is None:
        return [Dispute.of(row) for row in tx.run(_CONFLICTS)]
    rows = (row for batch in batches(version_ids) for row in tx.run(_CONFLICTS_OF, ids=batch))
    return [Dispute.of(row) for row in dict.fromkeys(rows)]


def all_conflicts(tx: Tx) -> list[Dispute]:
    """Those that are no longer open too."""
    columns = (CONFLICTS.c[name] for name in Dispute.model_fields)
    return [
        Dispute.of(row) for row in tx.run(sa.select(*columns).where(own(CONFLICTS)).order_by(CONFLICTS.c.id))
    ]


def add_conflict(tx: Tx, first_id: int, second_id: int, reason: str | None) -> None:
    remove_conflict(tx, first_id, second_id)
    tx.add(CONFLICTS, first_id=first_id, second_id=second_id, reason=reason)


def remove_conflict(tx: Tx, one_id: int, other_id: int) -> bool:
    pair = (one_id, other_id)
    both = sa.and_(CONFLICTS.c.first_id.in_(pair), CONFLICTS.c.second_id.in_(pair))
    return bool(tx.run(sa.delete(CONFLICTS).where(own(CONFLICTS), both)).rowcount)
