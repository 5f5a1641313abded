"""Works out what goes with a person, and takes their names out of everything that stays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.text import ERASED, digest
from erstwhile.entities import names, resolving
from erstwhile.entities.names import PEOPLE, USER
from erstwhile.language.markdown import parse_note
from erstwhile.notes.storing import note_details
from erstwhile.store import collections, entities, erasure, pages, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.upkeep.erasing.blanking import blanked, blanked_throughout
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.person_names import PersonNames
from erstwhile.upkeep.erasing.redaction import FindSpans, Redaction
from erstwhile.upkeep.erasing.sessions_and_pages import lose_turns, lose_versions


@dataclass(frozen=True)
class _Person:
    ids: set[int]
    slugs: set[str]
    folded: set[str]  # Their whole names.
    speakers: set[str | None]  # None is whoever speaks as the user without a name.
    names: PersonNames

    def spoke(self, turn: StoredTurn) -> bool:
        return turn.speaker in self.speakers and (turn.speaker is not None or turn.role == "user")


def person_loss(tx: Tx, name: str) -> Loss:
    person = _identified(tx, name)
    loss = Loss(entities=person.ids, names=person.names)
    about = _about(tx, person)
    lose_versions(tx, loss, about)
    redaction = Redaction(tx, loss, about)
    own: list[StoredTurn] = []
    remaining = []
    for session in turns.all_sessions(tx):
        said = turns.turn_range(tx, session.id)
        theirs = [turn for turn in said if person.spoke(turn)]
        if theirs and all(person.spoke(turn) or turn.role != "user" for turn in said):
            loss.sessions.append(session)  # The assistant's replies to them alone are about them too.
            own += said
        else:
            own += theirs
            remaining.append((session, _finder(person, said)))
    lose_turns(tx, loss, own)
    is_renamed = False
    for session, names_in in remaining:
        is_renamed |= _forget_in_session(tx, loss, session, redaction, names_in)
    redaction.of_facts_metadata()
    _forget_in_versions(tx, loss, person)
    if (instructions := tx.namespace.instructions) and (spans := person.names.spans(instructions)):
        tx.namespace.instructions, is_renamed = blanked(instructions, spans), True
    if not (person.ids or loss.turns or loss.versions or loss.redacted or loss.touched or is_renamed):
        raise NotFoundError(f"Nobody called {name!r} is known or mentioned in {tx.scope}.")
    loss.warnings += _warnings(tx, loss, person)
    return loss


def _identified(tx: Tx, name: str) -> _Person:
    """They may have no entity yet: a speaker who awaits extraction, or a name in an older store's facts."""
    entity = resolving.find(tx, name, wing=PEOPLE)
    if entity and entity.wing != PEOPLE:
        raise InvalidInputError(f"{name!r} is {entity.slug}, which is not a person. Nothing was erased.")
    everyone = [each for each in entities.all_entities(tx) if each.wing == PEOPLE]
    ids = set(entities.with_merged(tx, entity)) if entity else set()
    known = [each for each in entities.names_of(tx, {*ids, *(e.id for e in everyone)}) if each.kind != "part"]
    others = [each.name for each in known if each.entity_id not in ids]
    own = [each.name for each in known if each.entity_id in ids and each.kind == "name"]
    aliases = [each.name for each in known if each.entity_id in ids and each.kind == "alias"]
    spoken, taken = turns.speakers(tx), set(map(names.folded, others))
    given = names.Mention.of(resolving.checked_name(name)).name
    if not (entity and entities.by_slug(tx, name)):
        own = _with_speaker_meant(given, own, [s for s in spoken if names.folded(s) not in taken], aliases)
    folded = set(map(names.folded, [*own, *aliases]))
    first_names = {form for each in own for form in names.short_forms(PEOPLE, each)[:1]}
    others += [speaker for speaker in spoken if names.folded(speaker) not in folded | first_names]
    contested = {form for each in others for form in (names.folded(each), *names.short_forms(PEOPLE, each))}
    speakers = [speaker for speaker in spoken if names.folded(speaker) in folded | (first_names - contested)]
    proper = [each for each in (*own, *speakers) if names.folded(each) != names.folded(USER)]
    return _Person(
        ids,
        {*(each.slug for each in everyone if each.id in ids), *(names.slug_of(PEOPLE, each) for each in own)}
        - {each.slug for each in everyone if each.id not in ids},
        folded - contested,
        {*speakers, *([None] if names.folded(USER) in folded else [])},
        PersonNames(proper, aliases, others),
    )


def _with_speaker_meant(
    given: str, own: list[str], spoken: Sequence[str], aliases: Sequence[str]
) -> list[str]:
    """The person's names, unless a speaker who isn't known to be them could be meant as well."""
    wanted, held = names.folded(given), set(map(names.folded, [*own, *aliases]))
    strangers = {
        names.folded(speaker): speaker
        for speaker in spoken
        if wanted in names.short_forms(PEOPLE, speaker) or (not own and wanted == names.folded(speaker))
    }
    candidates = [*own[:1], *sorted(speaker for form, speaker in strangers.items() if form not in held)]
    if len(candidates) > 1:
        raise InvalidInputError(
            f"{given!r} is ambiguous: it could be {', '.join(candidates[:20])}. Use a full name or a slug."
        )
    return own or candidates or [given]


def _about(tx: Tx, person: _Person) -> list[Version]:
    """Another's task is not about them, and nor is a fact about other people that only mentions them."""
    versions = pages.all_versions(tx)
    subjects = entities.subjects_of(tx, [version.id for version in versions])
    people = {entity.id for entity in entities.all_entities(tx) if entity.wing == PEOPLE}
    own_notes = {
        version.slug
        for version in versions
        if version.type == "note" and names.folded(version.title) in person.folded
    }

    others = PersonNames([name for name in turns.speakers(tx) if name not in person.speakers], [], [])

    def is_about(version: Version) -> bool:
        if version.slug in person.slugs or version.type == "note":
            return version.slug in person.slugs or version.slug in own_notes
        if version.owner_id:
            return version.owner_id in person.ids
        linked = people.intersection(subjects[version.id])
        if linked or not (spans := person.names.spans(version.content)):
            return bool(linked & person.ids)
        return not others.spans(version.content[: min(span.start for span in spans)])  # Whoever comes first.

    return list(filter(is_about, versions))


def _finder(person: _Person, said: Sequence[StoredTurn]) -> FindSpans:
    """A first name that two people share is this one's where they take part and the other doesn't."""
    found = person.names
    if not found.namesakes:
        return found.spans
    is_present = any(person.spoke(turn) or found.spans(turn.content) for turn in said)
    has_rival = any(turn.speaker in found.namesakes or found.names_a_namesake(turn.content) for turn in said)
    return partial(found.spans, shared_too=is_present and not has_rival)


def _forget_in_session(
    tx: Tx, loss: Loss, session: StoredSession, redaction: Redaction, names_in: FindSpans
) -> bool:
    """Whether the session had to be renamed."""
    for turn in turns.turn_range(tx, session.id):
        changes: dict[str, object] = {}
        if names_in(turn.name):
            changes["name"] = _renamed(turn.name, names_in)
        if turn.id in loss.turns:
            # Its place and fingerprint stay, so that the same transcript can't bring it back.
            changes |= {
                "role": "system",
                "speaker": None,
                "content": ERASED,
                "extra": {},
                "first_passage": None,
            }
        else:
            if turn.speaker and (spans := names_in(turn.speaker)):
                changes["speaker"] = speaker = blanked(turn.speaker, spans)
                loss.redacted[turn.id] = turn = replace(turn, speaker=speaker)
                loss.touched |= {cite.version_id for cite in pages.cites_in(tx, [turn.id])}
            redaction.of_turn(turn, names_in)
        if changes:
            turns.update_turn(tx, turn.id, **changes)
    if is_named := bool(names_in(session.name)):
        erasure.rename_session(tx, session.id, _renamed(session.name, names_in))
    return is_named


def _renamed(name: str, names_in: FindSpans) -> str:
    return f"{blanked(name, names_in(name), mark='erased')}-{digest(name)[:6]}"


def _forget_in_versions(tx: Tx, loss: Loss, person: _Person) -> None:
    survivors = [version for version in pages.all_versions(tx) if version.id not in loss.versions]
    subjects = entities.subjects_of(tx, [version.id for version in survivors])
    slugs: dict[int, str] = {}
    for version in survivors:
        is_theirs = person.ids.intersection(subjects[version.id]) or person.names.spans(version.content)
        shared_too = bool(is_theirs) and not person.names.names_a_namesake(version.content)
        names_in: FindSpans = partial(person.names.spans, shared_too=shared_too)
        changes = _without_names(version, names_in)
        if changes or names_in(version.slug):
            loss.touched.add(version.id)
        if changes:
            erasure.rewrite_version(tx, version.id, **changes)
        if names_in(version.slug):
            slugs[version.page_id] = blanked(version.slug, names_in(version.slug), mark="erased")
    for page_id, slug in slugs.items():
        erasure.rename_page(tx, page_id, pages.free_slug(tx, slug.replace("erased-erased", "erased")))
    loss.touched |= {version.id for version in survivors if version.page_id in slugs}
    for cite in pages.cites_of(tx, [version.id for version in survivors]):
        fields: dict[str, object] = {"label": cite.label}
        if not cite.turn_id:  # The others were blanked with their turns.
            fields["quote"] = cite.quote
        if (blank := _blanked_values(fields, person.names.spans)) != fields:
            erasure.rewrite_cite(tx, cite.id, **blank)
            loss.touched.add(cite.version_id)


def _without_names(version: Version, names_in: FindSpans) -> dict[str, object]:
    """A note keeps its digest, so that its unchanged file doesn't bring the name back."""
    fields = version.model_dump(
        include={"content", "title", "wing", "rationale", "reason", "path", "details"}
    )
    blank = _blanked_values(fields, names_in)
    if version.type == "note" and blank["content"] != version.content:
        chunk_by, origin = version.details["chunk_by"], version.details.get("origin")
        blank["details"] = note_details(parse_note(str(blank["content"]), chunk_by), chunk_by, origin)
    return {name: value for name, value in blank.items() if value != fields[name]}


def _blanked_values(
    fields: dict[str, object], names_in: Callable[[str], Sequence[range]]
) -> dict[str, object]:
    return {name: blanked_throughout(value, names_in) for name, value in fields.items()}


def _warnings(tx: Tx, loss: Loss, person: _Person) -> list[str]:
    found, warnings = person.names, []
    if found.namesakes:
        warnings.append(
            f"Part of the name is also that of {', '.join(list(dict.fromkeys(found.namesakes))[:5])}, and stays "
            "where it may be theirs. If that is the same person, merge the two or erase that one too."
        )
    changed = [*loss.versions.values(), *pages.versions_by_id(tx, loss.touched).values()]
    synced = {version.collection for version in changed}
    for folder in collections.listed(tx.connection, tx.scope):
        if folder.name in synced or found.spans(f"{folder.name} {folder.path}"):
            warnings.append(
                f"The collection {folder.name!r} names them. Its folder is only ever read: change it, "
                "or remove the collection, or a sync can bring the name back."
            )
    if found.spans(tx.scope.name):
        warnings.append("The namespace is named after them. Erase it whole to be rid of that.")
    return warnings
