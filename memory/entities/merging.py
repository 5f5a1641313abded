"""Merging two entities, undoing that, and giving one another name."""

from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.entities import names, resolving
from erstwhile.store import entities
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import StoredEntity


def merge(tx: Tx, keep: str, other: str) -> StoredEntity:
    kept, joining = resolving.existing(tx, keep), resolving.existing(tx, other)
    if kept.id == joining.id:
        raise InvalidInputError(f"{keep!r} and {other!r} are one entity already: {kept.slug}.")
    absorb(tx, kept, joining)
    return kept


def absorb(tx: Tx, kept: StoredEntity, joining: StoredEntity) -> None:
    for member in [joining, *entities.merged_into(tx, [joining.id])]:
        entities.set_merged(tx, member.id, kept.id, member.merged_via or member.merged_into or kept.id)


def unmerge(tx: Tx, slug: str) -> StoredEntity:
    """`slug` names one that was merged, which leaves; or one that was kept, which all its others leave."""
    entity = entities.by_slug(tx, resolving.checked_name(slug)) or _by_own_name(tx, slug)
    members = entities.merged_into(tx, [entity.merged_into or entity.id])
    leaving = (
        [entity] if entity.merged_into else [member for member in members if member.merged_via == entity.id]
    )
    if not leaving:
        raise InvalidInputError(f"Nothing was merged with {entity.slug}.")
    for leader in leaving:
        entities.set_merged(tx, leader.id, None, None)
        group = {leader.id}
        while followers := [m for m in members if m.merged_via in group and m.id not in group]:
            for follower in followers:  # Whatever had been merged into it goes with it.
                entities.set_merged(tx, follower.id, leader.id, follower.merged_via)
                group.add(follower.id)
    return entities.by_id(tx, [entity.id])[entity.id]


def _by_own_name(tx: Tx, name: str) -> StoredEntity:
    found = resolving.matches(tx, [names.folded(names.Mention.of(name).name)])
    named = {match.named.id: match.named for match in found if match.name.kind != "part"}
    if len(named) == 1:
        return next(iter(named.values()))
    if entity := resolving.find(tx, name):
        return entity
    raise NotFoundError(f"There is no entity {name!r} in {tx.scope}.")


def add_alias(tx: Tx, slug: str, alias: str) -> StoredEntity:
    entity, alias = resolving.existing(tx, slug), resolving.checked_name(alias)[: names.LONGEST]
    for match in resolving.matches(tx, [names.folded(alias)]):
        if match.name.kind != "part" and match.entity.id != entity.id and match.entity.wing == entity.wing:
            raise InvalidInputError(
                f"{alias!r} is a name of {match.entity.slug}. If they are one, merge them."
            )
    resolving.add_aliases(tx, entity, [alias])
    return entity
