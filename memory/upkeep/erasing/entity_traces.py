"""Removes the entities, and the names of entities, that only erased words told of."""

from collections.abc import Collection

from erstwhile.entities import names, resolving
from erstwhile.store import entities, erasure, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import StoredEntity
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.survivors import Leaks


def concerned(tx: Tx, loss: Loss) -> set[int]:
    """The entities that the erased facts were about, or that spoke the erased turns."""
    subjects = entities.subjects_of(tx, loss.versions)
    spoken = entities.named(tx, {names.folded(turn.speaker) for turn in loss.turns.values() if turn.speaker})
    return {*(id_ for ids in subjects.values() for id_ in ids), *(name.entity_id for name in spoken)}


def forget_entities(tx: Tx, loss: Loss, concerned: Collection[int], leaks: Leaks) -> int:
    """Returns how many are gone."""
    before = len(entities.all_entities(tx))
    erasure.delete_entities(tx, loss.entities)
    speakers = set(map(names.folded, turns.speakers(tx)))
    for kept in {entity.id: entity for entity in entities.after_merges(tx, concerned).values()}.values():
        group = entities.with_merged(tx, kept)
        speaks = any(name.kind != "part" and name.folded in speakers for name in entities.names_of(tx, group))
        if not (
            speaks or pages.history(tx, kept.slug) or any(entities.facts_about(tx, id_, 1) for id_ in group)
        ):
            erasure.delete_entities(tx, group)
    everyone = entities.all_entities(tx)
    held = entities.names_of(tx, [entity.id for entity in everyone])
    erasure.delete_names(tx, [name.id for name in held if name.kind == "alias" and leaks(name.name)])
    for entity in everyone:
        if leaks(entity.name):
            _replace(tx, entities.by_id(tx, [entity.id])[entity.id], leaks)
    return before - len(entities.all_entities(tx))


def _replace(tx: Tx, entity: StoredEntity, leaks: Leaks) -> None:
    """Its facts pass to one that it was merged with, or to a new one with what is left of its name."""
    group = entities.by_id(tx, [entity.merged_into or 0]) or {
        e.id: e for e in entities.merged_into(tx, [entity.id])
    }
    aliases = [name.name for name in entities.names_of(tx, [entity.id]) if name.kind == "alias"]
    left = " ".join(word for word in entity.name.split() if not leaks(word))
    is_a_name = entity.wing != names.TOPICS and any(word[:1].isupper() for word in left.split())
    heir = next(iter(group.values()), None)
    if not heir and (
        name := next(iter([*([left] if is_a_name and not leaks(left) else []), *aliases]), None)
    ):
        heir = resolving.make(tx, entity.wing, name)
    if heir:
        resolving.add_aliases(tx, heir, aliases)
        erasure.hand_over_entity(tx, entity.id, heir.id)
    erasure.delete_entities(tx, [entity.id])
