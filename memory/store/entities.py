"""Entities, their names, and the facts that are about them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import sqlalchemy as sa

from erstwhile.store.database import Tx, among, batches, own, own_narrowly
from erstwhile.store.page_tables import EntityName, EntityNameRow, EntityRow, StoredEntity, SubjectRow
from erstwhile.store.pages import VERSIONS

ENTITIES = EntityRow.__table__
ENTITY_NAMES = EntityNameRow.__table__
SUBJECTS = SubjectRow.__table__
_LATELY = 400  # How many of the newest facts say who matters at present.

_COLUMNS = sa.select(*(ENTITIES.c[name] for name in StoredEntity.model_fields))
_ENTITIES = _COLUMNS.where(own(ENTITIES))
_ANY = _ENTITIES.limit(1)
_BY_ID = _COLUMNS.where(own_narrowly(ENTITIES), among(ENTITIES.c.id))
_BY_SLUG = _ENTITIES.where(ENTITIES.c.slug == sa.bindparam("slug"))
_MERGED = _COLUMNS.where(own_narrowly(ENTITIES), among(ENTITIES.c.merged_into)).order_by(ENTITIES.c.id)
_NAMES = sa.select(*(ENTITY_NAMES.c[name] for name in EntityName.model_fields)).order_by(ENTITY_NAMES.c.id)
_NAMED = _NAMES.where(own(ENTITY_NAMES), among(ENTITY_NAMES.c.folded))
_NAMES_OF = _NAMES.where(own_narrowly(ENTITY_NAMES), among(ENTITY_NAMES.c.entity_id))
_SUBJECTS_OF = (
    sa.select(SUBJECTS.c.version_id, SUBJECTS.c.entity_id)
    .where(own_narrowly(SUBJECTS), among(SUBJECTS.c.version_id))
    .order_by(SUBJECTS.c.position)
)
_FACTS_ABOUT = (
    sa.select(SUBJECTS.c.version_id)
    .where(own(SUBJECTS), SUBJECTS.c.entity_id == sa.bindparam("entity"))
    .order_by(SUBJECTS.c.version_id.desc())
    .limit(sa.bindparam("most"))
)
_NEWEST = sa.select(VERSIONS.c.id).where(own(VERSIONS)).order_by(VERSIONS.c.id.desc()).limit(_LATELY)
_MOST_SPOKEN_OF = (
    sa.select(SUBJECTS.c.entity_id)
    .where(SUBJECTS.c.version_id.in_(_NEWEST))
    .group_by(SUBJECTS.c.entity_id)
    .order_by(sa.func.count().desc(), SUBJECTS.c.entity_id)
    .limit(sa.bindparam("most"))
)


def all_entities(tx: Tx) -> list[StoredEntity]:
    return StoredEntity.all_of(tx.run(_ENTITIES.order_by(ENTITIES.c.slug)))


def any_entity(tx: Tx) -> bool:
    return tx.run(_ANY).first() is not None


def names_by_slug(tx: Tx) -> dict[str, str]:
    """Without those that were merged into others."""
    named = sa.select(ENTITIES.c.slug, ENTITIES.c.name).where(own(ENTITIES), ENTITIES.c.merged_into.is_(None))
    return dict(tx.run(named.order_by(ENTITIES.c.slug)).all())


def by_slug(tx: Tx, slug: str) -> StoredEntity | None:
    row = tx.run(_BY_SLUG, slug=slug).first()
    return StoredEntity.of(row) if row else None


def by_id(tx: Tx, ids: Iterable[int]) -> dict[int, StoredEntity]:
    return {
        each.id: each for batch in batches(ids) for each in StoredEntity.all_of(tx.run(_BY_ID, ids=batch))
    }


def after_merges(tx: Tx, ids: Iterable[int]) -> dict[int, StoredEntity]:
    """For each id, the entity that stands for it now."""
    found = by_id(tx, ids)
    kept = by_id(tx, {entity.merged_into for entity in found.values() if entity.merged_into})
    return {id_: kept.get(entity.merged_into or 0, entity) for id_, entity in found.items()}


def merged_into(tx: Tx, ids: Iterable[int]) -> list[StoredEntity]:
    return [StoredEntity.of(row) for batch in batches(ids) for row in tx.run(_MERGED, ids=batch)]


def with_merged(tx: Tx, entity: StoredEntity) -> list[int]:
    return [entity.id, *(other.id for other in merged_into(tx, [entity.id]))]


def add_entity(tx: Tx, entity: StoredEntity) -> None:
    """Stores the entity and gives it its id."""
    entity.id = tx.add(ENTITIES, **entity.model_dump(exclude={"id"}))


def set_merged(tx: Tx, entity_id: int, into: int | None, via: int | None) -> None:
    tx.run(
        sa.update(ENTITIES).where(own(ENTITIES), ENTITIES.c.id == entity_id), merged_into=into, merged_via=via
    )


def add_names(tx: Tx, names: Sequence[EntityName]) -> None:
    tx.add_all(ENTITY_NAMES, [name.model_dump(exclude={"id"}) for name in names])


def named(tx: Tx, folded: Iterable[str]) -> list[EntityName]:
    return [EntityName.of(row) for batch in batches(folded) for row in tx.run(_NAMED, ids=batch)]


def names_of(tx: Tx, ids: Iterable[int]) -> list[EntityName]:
    return [name for batch in batches(ids) for name in EntityName.all_of(tx.run(_NAMES_OF, ids=batch))]


def subjects_of(tx: Tx, version_ids: Iterable[int]) -> defaultdict[int, list[int]]:
    """Entities' ids by version, the chief one first."""
    subjects = defaultdict(list)
    for batch in batches(version_ids):
        for version_id, entity_id in tx.run(_SUBJECTS_OF, ids=batch):
            subjects[version_id].append(entity_id)
    return subjects


def linked_ids(tx: Tx) -> set[int]:
    return set(tx.run(sa.select(SUBJECTS.c.entity_id).where(own(SUBJECTS)).distinct()).scalars())


def add_subjects(tx: Tx, version_id: int, entity_ids: Sequence[int]) -> None:
    held = subjects_of(tx, [version_id])[version_id] if entity_ids else []
    new = [entity_id for entity_id in dict.fromkeys(entity_ids) if entity_id not in held]
    rows = [
        {"version_id": version_id, "entity_id": id_, "position": at} for at, id_ in enumerate(new, len(held))
    ]
    tx.add_all(SUBJECTS, rows)


def share_a_subject(tx: Tx, entity_id: int, others: Collection[int]) -> bool:
    """Whether any fact is about both this entity and one of the others."""
    facts = sa.select(SUBJECTS.c.version_id).where(own(SUBJECTS), SUBJECTS.c.entity_id == entity_id)
    shared = sa.select(SUBJECTS.c.version_id).where(
        SUBJECTS.c.version_id.in_(facts.correlate(None)), SUBJECTS.c.entity_id.in_(others)
    )
    return tx.run(shared.limit(1)).first() is not None


def facts_about(tx: Tx, entity_id: int, limit: int) -> list[int]:
    """The newest versions' ids."""
    return list(tx.run(_FACTS_ABOUT, entity=entity_id, most=limit).scalars().all())


def most_spoken_of(tx: Tx, limit: int) -> list[StoredEntity]:
    """By the newest facts alone, so that it costs the same however many there are."""
    ids = list(tx.run(_MOST_SPOKEN_OF, most=limit).scalars())
    found = after_merges(tx, ids)
    return list({found[id_].id: found[id_] for id_ in ids}.values())
