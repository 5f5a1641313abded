"""Links the names in extracted facts to entities. An unsure name is left unlinked, never guessed."""

import re
from collections.abc import Collection, Iterable, Sequence

from erstwhile.core import limits
from erstwhile.entities import merging, names, resolving
from erstwhile.entities.names import COMPANIES, PEOPLE, TOPICS, Mention
from erstwhile.entities.resolving import Match, distinct
from erstwhile.store import entities, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import StoredEntity


def meet_speakers(tx: Tx, speakers: Collection[str]) -> None:
    """Makes people of one conversation's speakers. "Sam" here and "Sam Ortiz" elsewhere are taken to be one."""
    for speaker in sorted(filter(names.is_a_name, speakers), key=lambda name: (-len(name.split()), name)):
        mention = Mention(PEOPLE, speaker[: names.LONGEST])
        found = _compatible(tx, mention)
        if any(match.name.kind != "part" for match in found):
            continue
        person, others = resolving.make(tx, PEOPLE, mention.name), set(speakers) - {speaker}
        fuller = distinct(
            match for match in found if names.folded(match.named.name).startswith(match.name.folded)
        )
        if len(fuller) == 1 and _speaks_elsewhere(tx, fuller[0], others):
            merging.absorb(tx, fuller[0], person)
        elif (short := _known_by_short_name(tx, person)) and _speaks_elsewhere(tx, short, others):
            merging.absorb(tx, person, short)


def _speaks_elsewhere(tx: Tx, person: StoredEntity, here: Collection[str]) -> bool:
    return person.name not in here and turns.has_spoken(tx, person.name)


def link(tx: Tx, mention: Mention, beside: Sequence[Mention] = ()) -> StoredEntity | None:
    """The entity meant, which is made if it is new. `beside` are the same fact's other subjects."""
    found = _compatible(tx, mention)
    if not found and names.folded(mention.name):
        entity = resolving.make(tx, mention.wing or TOPICS, mention.name)
        short = _known_by_short_name(tx, entity)
        if short and entities.share_a_subject(tx, short.id, known_ids(tx, beside)):
            merging.absorb(tx, entity, short)
    elif sure := _only(found):
        entity = sure
    else:
        return None
    for alias in mention.aliases:
        _learn_alias(tx, entity, alias)
    return entity


def known_ids(tx: Tx, mentions: Iterable[Mention]) -> list[int]:
    """Of those that are entities already."""
    return [entity.id for mention in mentions if (entity := _only(_compatible(tx, mention)))]


def named_in(tx: Tx, text: str) -> list[StoredEntity]:
    """The known entities, other than topics, that a text names beyond doubt."""
    possible = names.possible_names(text) | (
        {names.folded(names.USER)} if names.THE_USER.search(text) else set()
    )
    by_name: dict[str, list[Match]] = {}
    for match in resolving.matches(tx, possible):
        if match.named.wing != TOPICS:
            by_name.setdefault(match.name.folded, []).append(match)
    spoken = f" {names.folded(text)} "
    found = sorted(by_name, key=lambda name: (spoken.find(f" {name} "), -len(name)))
    # "Daniel" within "Daniel Pryce" names no second Daniel.
    alone = [
        name for name in found if not any(name != other and f" {name} " in f" {other} " for other in found)
    ]
    sure = [
        entity for name in alone if (entity := _only(by_name[name])) and not _is_another(name, entity, text)
    ]
    return list({entity.id: entity for entity in sure}.values())[: limits.SUBJECTS]


def _is_another(name: str, entity: StoredEntity, text: str) -> bool:
    """Whether a first name is followed by a surname that isn't this person's."""
    is_first_name = entity.wing == PEOPLE and names.folded(entity.name).startswith(f"{name} ")
    followed = (
        match for match in re.finditer(r"(\w+) (?=([^\W\d_a-z]\w+))", text) if names.folded(match[1]) == name
    )
    return is_first_name and any(match[2].istitle() for match in followed)


def _compatible(tx: Tx, mention: Mention) -> list[Match]:
    """Models waver between calling a thing a company, a project and a topic, but not a person."""
    found = resolving.matches(tx, [names.folded(mention.name)])
    alike = [m for m in found if not mention.wing or (m.named.wing == PEOPLE) == (mention.wing == PEOPLE)]
    alike = [m for m in alike if m.name.kind != "part" or mention.wing in (None, m.named.wing)]
    return [match for match in alike if match.named.wing == mention.wing] or alike


def _only(found: Sequence[Match]) -> StoredEntity | None:
    """The one that has the name in full, or else the only one that it is short for."""
    best = [match for match in found if match.name.kind != "part"] or found
    return best[0].named if len(distinct(best)) == 1 else None


def _known_by_short_name(tx: Tx, entity: StoredEntity) -> StoredEntity | None:
    """The entity called by this one's first word alone, unless that word could be short for another too."""
    if entity.wing not in (PEOPLE, COMPANIES) or "(" in entity.name:
        return None
    found = resolving.matches(tx, names.short_forms(entity.wing, entity.name)[:1])
    others = [match for match in found if match.entity.id != entity.id and match.named.wing == entity.wing]
    is_alone = len(others) == 1 and others[0].name.kind == "name" and not others[0].named.merged_into
    return others[0].named if is_alone else None


def _learn_alias(tx: Tx, entity: StoredEntity, alias: str) -> None:
    kept = entities.after_merges(tx, [entity.id])[entity.id]
    found = _compatible(tx, Mention(entity.wing, alias))
    others = distinct(match for match in found if match.entity.id != kept.id)
    if not found:
        resolving.add_aliases(tx, entity, [alias])
    elif len(others) == 1 and names.folded(others[0].name) == names.folded(alias):
        named_user = entity.name == names.USER
        if not (turns.has_spoken(tx, others[0].name) and turns.has_spoken(tx, kept.name)):
            merging.absorb(tx, *((others[0], kept) if named_user else (kept, others[0])))
