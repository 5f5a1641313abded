"""Finds the entity that a caller names by slug, name, alias or first name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.text import storable
from erstwhile.entities import names
from erstwhile.entities.names import PEOPLE, Mention
from erstwhile.store import entities, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import EntityName, StoredEntity


@dataclass(frozen=True)
class Match:
    name: EntityName
    named: StoredEntity  # The one that has the name.
    entity: StoredEntity  # The one that stands for it after any merge.


def matches(tx: Tx, folded: Iterable[str]) -> list[Match]:
    found = entities.named(tx, folded)
    ids = {name.entity_id for name in found}
    named, kept = entities.by_id(tx, ids), entities.after_merges(tx, ids)
    return [Match(name, named[name.entity_id], kept[name.entity_id]) for name in found]


def distinct(found: Iterable[Match]) -> list[StoredEntity]:
    return list({match.entity.id: match.entity for match in found}.values())


def at_slug(tx: Tx, slug: str) -> StoredEntity | None:
    """A merged entity's slug leads to the one that it joined."""
    entity = entities.by_slug(tx, slug)
    return entities.after_merges(tx, [entity.id])[entity.id] if entity and entity.merged_into else entity


def find(tx: Tx, name: str, *, wing: str | None = None) -> StoredEntity | None:
    """Never guesses between two. `wing` is the one to prefer, if the name has none."""
    name = checked_name(name)
    if entity := at_slug(tx, name):
        return entity
    mention = Mention.of(name)
    found = [m for m in matches(tx, [names.folded(mention.name)]) if mention.wing in (None, m.named.wing)]
    found = [match for match in found if match.named.wing == wing] or found
    # A person known only as "Daniel" is no likelier to be meant than Daniel Okoro.
    chosen = [match for match in found if match.name.kind == "alias"]
    whole = [match for match in found if match.name.kind == "name"]
    is_first_name = any(match.name.kind == "part" and match.named.wing == PEOPLE for match in found)
    candidates = distinct([*chosen, *whole] if chosen or (whole and not is_first_name) else found)
    if len(candidates) > 1:
        listed = ", ".join(f"{entity.name} ({entity.slug})" for entity in candidates[:20])
        raise InvalidInputError(f"{name!r} is ambiguous: it could be {listed}. Use a slug.")
    return next(iter(candidates), None)


def existing(tx: Tx, name: str) -> StoredEntity:
    if entity := find(tx, name):
        return entity
    raise NotFoundError(f"There is no entity {name!r} in {tx.scope}.")


def ids_for(tx: Tx, name: str | None, *, wing: str | None = None) -> list[int] | None:
    """For a filter: None if nobody is named, and no ids if the name is unknown."""
    if name is None:
        return None
    entity = find(tx, name, wing=wing)
    return entities.with_merged(tx, entity) if entity else []


def find_or_make(tx: Tx, name: str, default_wing: str | None = None) -> StoredEntity:
    if entity := find(tx, name, wing=default_wing):
        return entity
    mention = Mention.of(checked_name(name), default_wing)
    if not mention.wing:
        raise InvalidInputError(
            f"There is no entity {name!r} in {tx.scope}. To make one, put its wing first, as in "
            f"'people/{mention.name}'. The wings are {', '.join(names.WINGS)}."
        )
    is_slug = name == names.slug_of(mention.wing, mention.name) and mention.wing != names.TOPICS
    entity = make(tx, mention.wing, mention.name.replace("-", " ").title() if is_slug else mention.name)
    add_aliases(tx, entity, mention.aliases)
    return entity


def make(tx: Tx, wing: str, name: str) -> StoredEntity:
    slug, number = names.slug_of(wing, name), 1
    while entities.by_slug(tx, slug):
        number += 1
        slug = f"{names.slug_of(wing, name)}-{number}"
    entity = StoredEntity(slug=slug, name=name, wing=wing)
    store(tx, entity)
    return entity


def store(tx: Tx, entity: StoredEntity) -> None:
    entities.add_entity(tx, entity)
    add_own_names(tx, entity)


def add_own_names(tx: Tx, entity: StoredEntity) -> None:
    whole = EntityName(entity_id=entity.id, name=entity.name, folded=names.folded(entity.name))
    parts = [
        whole.but(name=form, folded=form, kind="part") for form in names.short_forms(entity.wing, entity.name)
    ]
    entities.add_names(tx, [whole, *parts])


def add_aliases(tx: Tx, entity: StoredEntity, aliases: Collection[str]) -> None:
    held = (
        {name.folded for name in entities.names_of(tx, [entity.id]) if name.kind != "part"}
        if aliases
        else set()
    )
    new = {form: alias for alias in aliases if (form := names.folded(alias)) and form not in held}
    entities.add_names(
        tx,
        [
            EntityName(entity_id=entity.id, name=alias, folded=form, kind="alias")
            for form, alias in new.items()
        ],
    )


def checked_name(name: object) -> str:
    cleaned = " ".join(storable("The name", name, 2 * names.LONGEST, mask=False).split())
    if not names.folded(Mention.of(cleaned).name):
        raise InvalidInputError("A name needs at least one letter or digit.")
    return cleaned


def speakers_for(tx: Tx, name: str | None) -> list[str] | None:
    """The speakers, as turns spell them, who go by this name."""
    if name is None:
        return None
    spoken = turns.speakers(tx)
    wanted = {names.folded(checked_name(name))}
    if (
        ids := ids_for(tx, name, wing=PEOPLE)
        if not wanted & set(map(names.folded, spoken))
        else _named(tx, wanted)
    ):
        wanted |= {each.folded for each in entities.names_of(tx, ids) if each.kind != "part"}
    found = [speaker for speaker in spoken if names.folded(speaker) in wanted]
    if found or ids:
        return found
    found = [speaker for speaker in spoken if wanted & set(names.short_forms(PEOPLE, speaker))]
    if len(found) > 1:
        raise InvalidInputError(f"{name!r} is ambiguous: it could be {', '.join(sorted(found)[:20])}.")
    return found


def _named(tx: Tx, folded: set[str]) -> list[int]:
    """The people who have exactly this name, with those merged into them."""
    people = distinct(m for m in matches(tx, folded) if m.name.kind != "part" and m.named.wing == PEOPLE)
    return [entity_id for person in people for entity_id in entities.with_merged(tx, person)]
