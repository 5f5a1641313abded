"""Finds what is wrong with entities, their merges and the facts' links to them."""

from collections.abc import Iterator, Mapping
from functools import partial

from erstwhile.entities import names, resolving
from erstwhile.store import entities, erasure, pages
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import StoredEntity
from erstwhile.upkeep.checks import Fault


def faults_of_entities(tx: Tx) -> Iterator[Fault]:
    known = {entity.id: entity for entity in entities.all_entities(tx)}
    named = {(name.entity_id, name.folded) for name in entities.names_of(tx, known) if name.kind == "name"}
    for entity in known.values():
        if fault := merge_fault(entity, known):
            yield f"{entity.slug} {fault}.", partial(_mend_merge, entity.id)
        if (entity.id, names.folded(entity.name)) not in named:
            yield f"{entity.slug} can't be found by its name.", partial(_name_again, entity)
    owners = {version.owner_id for version in pages.all_versions(tx) if version.owner_id}
    if lost := (entities.linked_ids(tx) | owners) - known.keys():
        yield (
            f"Facts of {tx.scope} are linked to {len(lost):,} entities that don't exist.",
            lambda writer: erasure.delete_entities(writer, lost),
        )


def merge_fault(entity: StoredEntity, known: Mapping[int, StoredEntity]) -> str | None:
    """One that was merged names the one that now stands for it, and the steps by which it came there."""
    if entity.merged_into is None:
        return None if entity.merged_via is None else "names a merge, yet isn't merged"
    if entity.merged_into not in known:
        return "is merged into an entity that doesn't exist"
    if known[entity.merged_into].merged_into is not None:
        return "is merged into itself, or into one that is merged in its turn"
    step, seen = known.get(entity.merged_via or 0), {entity.id}
    while step and step.merged_into == entity.merged_into and step.id not in seen:
        seen.add(step.id)
        step = known.get(step.merged_via or 0)
    return (
        None if step and step.id == entity.merged_into else "has merges that go round in a circle, or astray"
    )


def _mend_merge(entity_id: int, tx: Tx) -> None:
    """It joins the one at the end of its merges, or stands alone if they have no end."""
    entity, seen = entities.by_id(tx, [entity_id]).get(entity_id), set()
    while entity and entity.merged_into and entity.id not in seen:
        seen.add(entity.id)
        entity = entities.by_id(tx, [entity.merged_into]).get(entity.merged_into)
    kept = entity.id if entity and not entity.merged_into and entity.id != entity_id else None
    entities.set_merged(tx, entity_id, kept, kept)


def _name_again(entity: StoredEntity, tx: Tx) -> None:
    erasure.delete_names(tx, [name.id for name in entities.names_of(tx, [entity.id]) if name.kind != "alias"])
    resolving.add_own_names(tx, entity)
