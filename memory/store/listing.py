"""Chooses versions by what they are, whom they are about, where they were said and when they hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from erstwhile.core.times import DAY, FOREVER
from erstwhile.store.database import Tx, own, own_narrowly
from erstwhile.store.entities import ENTITIES, SUBJECTS
from erstwhile.store.pages import (
    CITATIONS,
    EVERY_VERSION,
    IS_ENDING,
    IS_ENDLESS,
    OF_TYPE,
    PAGES,
    SET_ASIDE,
    SOME_VERSIONS,
    VERSIONS,
    Version,
    is_current,
    load,
)
from erstwhile.store.turns import TURNS

Condition = sa.ColumnElement[bool]
Order = Literal["slug", "newest", "oldest", "important", "due", "starting", "ended"]
_ORDERS: dict[Order, list[sa.ColumnElement[Any]]] = {
    "slug": [PAGES.c.slug, VERSIONS.c.placed_at, VERSIONS.c.number],
    "newest": [VERSIONS.c.said_at.desc(), VERSIONS.c.id.desc()],
    "oldest": [VERSIONS.c.said_at, VERSIONS.c.id],
    "important": [VERSIONS.c.importance.desc(), VERSIONS.c.said_at.desc()],
    "due": [VERSIONS.c.due.nulls_last(), VERSIONS.c.said_at, VERSIONS.c.id],
    "ended": [VERSIONS.c.ended_at.desc()],
    "starting": [VERSIONS.c.valid_from, VERSIONS.c.id],
}
IS_LISTED = sa.func.coalesce(VERSIONS.c.ending, "").not_in(SET_ASIDE)
IS_KEPT = sa.func.coalesce(VERSIONS.c.ending, "") != "discarded"  # Also the records that restoring leaves.
_WITH_SUBJECTS = sa.select(SUBJECTS.c.version_id).where(own(SUBJECTS))
_WITH_TURNS = sa.select(CITATIONS.c.version_id).join(TURNS).where(own_narrowly(TURNS))


@dataclass(frozen=True)
class PageFilter:
    """None leaves a filter off. An empty collection matches nothing."""

    type: str | None = None
    kind: str | None = None
    wing: str | None = None
    collection: str | None = None
    tags: Sequence[str] = ()
    entity_ids: Collection[int] | None = None
    entity_wings: Collection[str] | None = None
    speakers: Collection[str] | None = None
    session_id: int | None = None
    turn_ids: Collection[int] | None = None  # The turns whose metadata matches.
    tagged_ids: Collection[int] = ()  # The versions whose own metadata does.

    def conditions(self) -> list[Condition]:
        wanted = {PAGES.c.type: self.type, VERSIONS.c.kind: self.kind, VERSIONS.c.collection: self.collection}
        conditions = [column == value for column, value in wanted.items() if value is not None]
        if self.wing is not None:
            conditions.append(sa.func.lower(VERSIONS.c.wing) == sa.func.lower(self.wing))
        return [*conditions, *self._about(), *self._said_in()]

    def versions(self) -> sa.Select[*tuple[Any, ...]]:
        """Those of a subject or a session are looked up, where SQLite would read all of them in order."""
        is_narrow = self.entity_ids is not None or self.session_id is not None
        return (SOME_VERSIONS if is_narrow else EVERY_VERSION).where(*self.conditions())

    def has_tags(self, details: dict[str, Any]) -> bool:
        """A page needs every tag. A tag also matches those nested under it."""
        held = [f"{tag.casefold()}/" for tag in details.get("tags", ())]
        asked = (f"{tag.casefold().lstrip('#')}/" for tag in self.tags)
        return all(any(tag.startswith(prefix) for tag in held) for prefix in asked)

    def _about(self) -> list[Condition]:
        facts, conditions = _WITH_SUBJECTS, []
        if self.entity_ids is not None:
            slugs = sa.select(ENTITIES.c.slug).where(ENTITIES.c.id.in_(self.entity_ids))
            notes = (
                sa.select(VERSIONS.c.id)
                .join(PAGES)
                .where(own(PAGES), PAGES.c.slug.in_(slugs))
                .correlate(None)
            )
            about = sa.union(facts.where(SUBJECTS.c.entity_id.in_(self.entity_ids)), notes)
            conditions.append(VERSIONS.c.id.in_(about))
        if self.entity_wings is not None:
            in_wings = sa.select(ENTITIES.c.id).where(own(ENTITIES), ENTITIES.c.wing.in_(self.entity_wings))
            conditions.append(VERSIONS.c.id.in_(facts.where(SUBJECTS.c.entity_id.in_(in_wings))))
        return list(conditions)

    def _said_in(self) -> list[Condition]:
        facts, conditions = _WITH_TURNS, []
        if self.speakers is not None:
            conditions.append(
                VERSIONS.c.id.in_(
                    facts.where(own(TURNS), TURNS.c.speaker.in_(self.speakers), CITATIONS.c.asserts)
                )
            )
        if self.session_id is not None:
            conditions.append(VERSIONS.c.id.in_(facts.where(TURNS.c.session_id == self.session_id)))
        if self.turn_ids is None:
            return list(conditions)
        by_turn = VERSIONS.c.id.in_(facts.where(_in_many(TURNS.c.id, self.turn_ids)))
        return [*conditions, sa.or_(by_turn, _in_many(VERSIONS.c.id, self.tagged_ids))]


def _in_many(column: sa.ColumnElement[int], ids: Collection[int]) -> Condition:
    """Our own integers are written into the statement, since there may be more than it has parameters."""
    return column.in_(sa.bindparam(None, list(ids), expanding=True, literal_execute=True))


@dataclass(frozen=True)
class Viewpoint:
    """`as_of` asks what held at a time, and `known_at` what had been said by one."""

    with_history: bool = False
    as_of: int | None = None
    known_at: int | None = None

    @property
    def moment(self) -> int | None:
        """When a fact must not have ended. A bare date stops just short of the end of what lasts all day."""
        moment = self.known_at if self.as_of is None else self.as_of
        return None if moment is None else moment - (moment % DAY == DAY - 1)

    def conditions(self) -> list[Condition]:
        c = VERSIONS.c
        if self.moment is None:
            return [] if self.with_history else [is_current()]
        conditions: list[Condition] = [] if self.as_of is None else [c.valid_from <= self.as_of]
        stood: Condition = c.status != "retracted"
        end: sa.ColumnElement[int] = c.valid_to
        if self.known_at is not None:
            unended = sa.or_(c.ended_at.is_(None), c.ended_at > self.known_at)
            conditions += [c.said_at <= self.known_at, IS_LISTED]
            stood = sa.or_(unended, stood)
            end = sa.case((unended, c.expires_at), else_=c.valid_to)
        if self.with_history:
            return conditions if self.as_of is None else [*conditions, stood]
        is_whole = sa.or_(end.is_(None), sa.and_(end > self.moment, end > c.valid_from))
        return [*conditions, stood, is_whole]


@dataclass(frozen=True)
class Listing:
    viewpoint: Viewpoint = Viewpoint()
    order: Order = "slug"
    limit: int | None = None
    offset: int = 0


def list_versions(tx: Tx, wanted: PageFilter, listing: Listing, *also: Condition) -> list[Version]:
    statement = wanted.versions().where(*listing.viewpoint.conditions(), *also)
    statement = statement.order_by(*_ORDERS[listing.order])
    if not wanted.tags:
        return load(tx, statement.limit(listing.limit).offset(listing.offset))
    tagged = [version for version in load(tx, statement) if wanted.has_tags(version.details)]
    return tagged[listing.offset :][: listing.limit]


def count_listed(
    tx: Tx, wanted: PageFilter, viewpoint: Viewpoint, shown: Condition, period: Condition
) -> int:
    if wanted.tags:
        return len(list_versions(tx, wanted, Listing(viewpoint), shown, period))
    if viewpoint == Viewpoint() and wanted == PageFilter(type=wanted.type, kind=wanted.kind):
        of_type = sa.true() if wanted.type is None else OF_TYPE.get(wanted.type, sa.false())
        of_kind = sa.true() if wanted.kind is None else VERSIONS.c.kind == wanted.kind
        counted = sa.select(sa.func.count()).where(own(VERSIONS), of_type, of_kind, period)
        return sum(
            tx.run(sa.union_all(counted.where(IS_ENDLESS), counted.where(IS_ENDING, IS_LISTED))).scalars()
        )
    statement = wanted.versions().where(*viewpoint.conditions(), shown, period)
    return tx.run(statement.with_only_columns(sa.func.count())).scalar() or 0


def in_period(since: int | None, until: int | None) -> Condition:
    """Said then, or an event that had happened then."""
    if since is None and until is None:
        return sa.true()
    c, period = VERSIONS.c, (-FOREVER if since is None else since, FOREVER if until is None else until)
    return sa.or_(
        c.said_at.between(*period), sa.and_(c.occurred_at.between(*period), c.occurred_at < c.said_at)
    )


def list_ids(tx: Tx, wanted: PageFilter, listing: Listing, *also: Condition) -> list[int]:
    """As `list_versions`, but for tags."""
    statement = (
        wanted.versions().with_only_columns(VERSIONS.c.id).where(*listing.viewpoint.conditions(), *also)
    )
    return list(tx.run(statement.order_by(*_ORDERS[listing.order]).limit(listing.limit)).scalars())


def matching_ids(tx: Tx, wanted: PageFilter) -> list[int]:
    details = VERSIONS.c.details if wanted.tags else sa.null()
    statement = wanted.versions().with_only_columns(VERSIONS.c.id, details)
    return [row[0] for row in tx.run(statement) if not wanted.tags or wanted.has_tags(row[1])]
