"""The facts that the lists of actions, changes and events and the brief are made from."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from erstwhile.core.models.base import ActionState
from erstwhile.core.times import DAY
from erstwhile.store.database import Tx, own
from erstwhile.store.entities import ENTITIES, SUBJECTS
from erstwhile.store.listing import (
    IS_LISTED,
    Condition,
    Listing,
    PageFilter,
    Viewpoint,
    list_ids,
    list_versions,
)
from erstwhile.store.pages import OUTDATING, PAGES, VERSIONS, Version, versions_by_id
from erstwhile.store.turns import TURNS

_C = VERSIONS.c
_EVER = Viewpoint(with_history=True)


def actions(
    tx: Tx,
    wanted: PageFilter,
    listing: Listing,
    state: ActionState | None,
    *,
    owner_ids: Collection[int] | None = None,
    due_by: int | None = None,
    overdue_at: int | None = None,
) -> list[Version]:
    conditions: list[Condition] = [_C.state == state if state else _C.state.is_not(None)]
    if owner_ids is not None:
        conditions.append(_C.owner_id.in_(owner_ids))
    if due_by is not None:
        conditions.append(_C.due <= due_by)
    if overdue_at is not None:  # As `Version.is_overdue_at`.
        late_from = _C.due + sa.case((_C.due % DAY == 0, sa.literal(DAY, sa.BigInteger)), else_=1)
        conditions += [_C.state == "open", late_from <= overdue_at]
    return list_versions(tx, wanted, listing, *conditions)


def newest_open_actions(tx: Tx, limit: int) -> list[int]:
    return list_ids(tx, PageFilter(), Listing(order="newest", limit=limit), _C.state == "open")


def said_between(tx: Tx, wanted: PageFilter, since: int, until: int, limit: int | None) -> list[Version]:
    return list_versions(
        tx, wanted, Listing(_EVER, "newest", limit), _C.said_at.between(since, until), IS_LISTED
    )


def ended_between(tx: Tx, wanted: PageFilter, since: int, until: int, limit: int | None) -> list[Version]:
    ended = (_C.ended_at.between(since, until), _C.ending.in_([*OUTDATING, "refined"]))
    return list_versions(tx, wanted, Listing(_EVER, "ended", limit), *ended)


def events_between(tx: Tx, wanted: PageFilter, listing: Listing, since: int, until: int) -> list[Version]:
    return list_versions(tx, wanted, listing, _C.occurred_at.between(since, until))


def of_importance(tx: Tx, wanted: PageFilter, listing: Listing, importance: int) -> list[Version]:
    """Lasting facts and preferences."""
    lasting = (_C.kind.in_(["fact", "preference"]), _C.occurred_at.is_(None))
    return list_versions(tx, wanted, listing, _C.importance == importance, *lasting)


def upcoming(tx: Tx, wanted: PageFilter, listing: Listing, moment: int) -> list[Version]:
    """Changes that are announced for later, and appointments."""
    starts = list_versions(tx, wanted, listing, _C.valid_from > moment, _C.valid_from > _C.said_at)
    return starts + list_versions(
        tx, wanted, listing, _C.occurred_at > moment - DAY, _C.occurred_at > _C.said_at
    )


def introductions(tx: Tx, entity_ids: Collection[int], viewpoint: Viewpoint) -> dict[int, Version]:
    """For each entity, the fact that best says who or what it is: its role, or else the first one told."""
    tells_role = sa.or_(*(PAGES.c.slug.contains(word) for word in ("role", "job", "employer", "position")))
    place = sa.func.row_number().over(
        partition_by=SUBJECTS.c.entity_id, order_by=(tells_role.desc(), PAGES.c.id)
    )
    ranked = (
        sa.select(SUBJECTS.c.entity_id, _C.id, place.label("place"))
        .select_from(SUBJECTS.join(VERSIONS, _C.id == SUBJECTS.c.version_id).join(PAGES))
        .where(own(SUBJECTS), SUBJECTS.c.entity_id.in_(entity_ids), SUBJECTS.c.position == 0)
        .where(_C.kind == "fact", sa.or_(_C.occurred_at.is_(None), tells_role), *viewpoint.conditions())
        .subquery()
    )
    firsts = {row[0]: row[1] for row in tx.run(sa.select(ranked).where(ranked.c.place == 1))}
    versions = versions_by_id(tx, firsts.values())
    return {entity_id: versions[version_id] for entity_id, version_id in firsts.items()}


def current_fact_counts(tx: Tx, entity_ids: Collection[int] | None) -> dict[int, int]:
    """By entity, with the facts of those merged into it."""
    root = sa.func.coalesce(ENTITIES.c.merged_into, ENTITIES.c.id).label("root")
    statement = (
        sa.select(root, sa.func.count(_C.id.distinct()))
        .select_from(SUBJECTS.join(ENTITIES, ENTITIES.c.id == SUBJECTS.c.entity_id))
        .join(VERSIONS, _C.id == SUBJECTS.c.version_id)
        .where(own(SUBJECTS), *Viewpoint().conditions())
        .where(sa.true() if entity_ids is None else SUBJECTS.c.entity_id.in_(list(entity_ids)))
        .group_by(root)
    )
    return {row[0]: row[1] for row in tx.run(statement)}


def with_metadata(tx: Tx, wanted: Mapping[str, Any]) -> tuple[list[int], list[int]]:
    """The turns, and the versions entered directly, whose metadata has all of these values."""
    fragments = [json.dumps(key) for key in wanted]
    fragments += [json.dumps(value) for value in wanted.values() if isinstance(value, str)]

    def holding(column: sa.Column[Any]) -> list[tuple[int, dict[str, Any]]]:
        likely = (
            sa.cast(column, sa.Text).contains(fragment[:200], autoescape=True) for fragment in fragments[:20]
        )
        statement = sa.select(column.table.c.id, column).where(own(column.table), *likely)
        return [(row[0], row[1]) for row in tx.run(statement)]

    def matches(held: Mapping[str, Any]) -> bool:
        return all(key in held and held[key] == value for key, value in wanted.items())

    return (
        [turn_id for turn_id, extra in holding(TURNS.c.extra) if matches(extra)],
        [version_id for version_id, details in holding(_C.details) if matches(details.get("metadata", {}))],
    )


def notes_linking_to(tx: Tx, slug: str, title: str) -> list[str]:
    """Current notes with a [[link]] to a page, by its slug, its last part or its title."""
    names = {slug.casefold(), slug.rpartition("/")[2].casefold(), title.casefold()}
    details = sa.cast(_C.details, sa.Text)
    spellings = {json.dumps(name)[1:] for name in (*names, slug.rpartition("/")[2], title)}
    statement = (
        sa.select(PAGES.c.slug, _C.details)
        .join(PAGES)
        .where(own(VERSIONS), _C.kind.is_(None), _C.status == "current", PAGES.c.slug != slug)
        .where(sa.or_(*(details.icontains(spelling, autoescape=True) for spelling in spellings)))
    )
    return sorted(
        row[0] for row in tx.run(statement) if names & {link.casefold() for link in row[1]["links"]}
    )
