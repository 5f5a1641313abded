"""Works out what goes with a session or a page."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.slugs import check_slug
from erstwhile.entities import resolving
from erstwhile.entities.names import PEOPLE
from erstwhile.history.claims import MANUAL
from erstwhile.language.terms import terms
from erstwhile.store import pages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.redaction import Redaction
from erstwhile.upkeep.erasing.telling_words import telling


def session_loss(tx: Tx, session_id: str) -> Loss:
    session = turns.existing_session(tx, session_id)
    loss = Loss(sessions=[session], revives=True)
    lose_turns(tx, loss, turns.turn_range(tx, session.id))
    redaction = Redaction(tx, loss, loss.versions.values())
    for turn in turns.with_metadata(tx) if loss.versions else ():
        if turn.id not in loss.turns:
            redaction.of_metadata(turn)
    redaction.of_facts_metadata()
    return loss


def page_loss(tx: Tx, slug: str) -> Loss:
    if not pages.history(tx, check_slug(slug)) and (entity := resolving.at_slug(tx, slug)):
        as_person = f"To forget the person, with their turns and their name, erase person={entity.slug!r}. "
        raise InvalidInputError(
            f"{slug} is not a stored page: it is compiled from the facts about {entity.name}. "
            f"{as_person if entity.wing == PEOPLE else ''}To erase some of those facts, name their own slugs. "
            "It goes by itself once nothing is known of it. Nothing was erased."
        )
    loss = Loss()
    lose_versions(tx, loss, views.existing_history(tx, check_slug(slug)))
    redaction = Redaction(tx, loss, loss.versions.values(), whole_sessions=True)
    for turn in turns.all_turns(tx) if redaction.has_secrets else ():
        redaction.of_turn(turn)
    redaction.of_facts_metadata()
    return loss


def lose_turns(tx: Tx, loss: Loss, gone: Collection[StoredTurn]) -> None:
    """A fact goes with them, unless somebody asserted or accepted it in a turn that stays."""
    loss.turns |= {turn.id: turn for turn in gone}
    cites = pages.cites_in(tx, [turn.id for turn in gone])
    pages.remove_cites(tx, cites)
    asserted = {cite.version_id for cite in cites if cite.asserts}
    left: defaultdict[int, list[Cite]] = defaultdict(list)
    for cite in pages.cites_of(tx, citing := {cite.version_id for cite in cites}):
        left[cite.version_id].append(cite)
    facts = pages.versions_by_id(tx, citing)
    held = {id_ for id_, others in left.items() if _still_stands(facts[id_], others, id_ in asserted)}
    loss.touched |= held
    loss.weakened |= held
    lose_versions(tx, loss, [fact for fact in facts.values() if fact.id not in held])


def _still_stands(fact: Version, left: Collection[Cite], lost_an_assertion: bool) -> bool:
    """Neither a proposal that nobody accepts any more will do, nor a bare "Agreed"."""
    said = set(terms(" ".join(cite.quote for cite in left)))
    has_substance = bool(telling(said) or said & set(terms(fact.content)))
    return has_substance and (not lost_an_assertion or any(cite.asserts for cite in left))


def lose_versions(tx: Tx, loss: Loss, doomed: Iterable[Version]) -> None:
    """With their copies: the record that restoring leaves on an old page, and an action closed by hand."""
    new = {version.id: version for version in doomed if version.id not in loss.versions}
    while new:
        loss.versions |= new
        records = [version for version in pages.predecessors(tx, new) if version.ending == "relocated"]
        successors = pages.versions_by_id(
            tx, {v.successor_id for v in new.values() if v.successor_id}
        ).values()
        closed = [
            version
            for version in successors
            if version.extractor == MANUAL and version.details.get("completed")
        ]
        new = {version.id: version for version in (*records, *closed) if version.id not in loss.versions}
