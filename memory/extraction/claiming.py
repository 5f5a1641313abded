"""Turns a checked fact into a claim: its subjects become entities, and its dates become times."""

from dataclasses import replace
from datetime import date

from erstwhile.core.times import DAY, micros_of
from erstwhile.entities import linking, names
from erstwhile.entities.names import PEOPLE, Mention
from erstwhile.extraction import relations
from erstwhile.extraction.quotes import Grounded, tidy
from erstwhile.extractors.protocol import REPLACING, Verdict
from erstwhile.history.claims import Claim, marks
from erstwhile.history.importance import ORDINARY, importance_of
from erstwhile.store import entities, pages
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn

_REASON_CHARS = 300
_YEARS = range(1000, 9000)


def claim_of(tx: Tx, fact: Grounded, extractor: str) -> Claim:
    proposed = fact.proposed
    version = dated(fact).but(
        content=proposed.text,
        kind=proposed.kind,
        rationale=proposed.rationale,
        extractor=extractor,
        basis=proposed.basis,
        importance=ORDINARY
        if proposed.basis == "reported"
        else importance_of(proposed.text, is_vital=proposed.vital),
        details=marks(lifted=proposed.lifted, topic=proposed.topic, context=proposed.context),
    )
    subjects = _subjects(tx, fact)
    if proposed.owner and proposed.kind == "action_item":
        given = Mention.of(proposed.owner)
        known = linking.known_ids(tx, [given])
        owner = None if known else linking.link(tx, Mention.of(proposed.owner, PEOPLE))
        version.owner_id = owner.id if owner else next(iter(known), None)
    return Claim(version, fact.cites(), list(dict.fromkeys([*subjects, *filter(None, [version.owner_id])])))


def completed(tx: Tx, fact: Grounded, claim: Claim, verdict: Verdict, target: Version | None) -> Claim:
    """With what the fact that it changes supplies: missing words, subjects, and a task's owner and date."""
    claim = claim.but(reason=tidy(verdict.reason, masks=tx.masks, most=_REASON_CHARS) or None)
    version, is_refinement = claim.version, verdict.relation == "refines"
    if target and (
        is_refinement
        or verdict.relation in REPLACING
        or relations.allowed(verdict.relation, version, target) == "supersedes"
    ):
        rewritten = tidy(verdict.text, masks=tx.masks)
        chain = [each.content for each in pages.history(tx, target.slug)]
        if rewritten and relations.is_fair_rewording(rewritten, version.content, chain):
            version.content, version.details = rewritten, version.details | marks(completed=True)
        is_undated = not (
            fact.proposed.valid_from or version.expires_at or version.occurred_at or version.state
        )
        if is_undated and version.placed_at >= target.placed_at and target.is_upcoming_at(version.said_at):
            version.valid_from = target.valid_from  # Another figure for a change that is yet to start.
        is_of_its_kind = target.state is None or (fact.proposed.lifted and fact.proposed.due)
        if (
            version.kind == "fact"
            and version.basis != "reported"
            and (fact.proposed.lifted or is_refinement)
            and is_of_its_kind
        ):
            version.kind = target.kind
        if version.kind == "action_item":
            version.state, version.owner_id = version.state or "open", version.owner_id or target.owner_id
            version.due = (
                version.due
                or _midnight(fact.proposed.due)
                or (target.due if target.state == "open" else None)
            )
        if not claim.subjects or is_refinement or version.state:
            inherited = entities.subjects_of(tx, [target.id])[target.id]
            kept = [each for each in inherited if each != target.owner_id or each == version.owner_id]
            claim = replace(claim, subjects=[*claim.subjects, *kept])
    return claim.fingerprinted(fact.turn.speaker if fact.proposed.about_speaker else None)


def dated(fact: Grounded) -> Version:
    """A version that holds the fact's times and state alone."""
    proposed, turn = fact.proposed, fact.turn
    version = Version(said_at=turn.plausible_time, placed_at=turn.ordered_at, valid_from=turn.plausible_time)
    if proposed.kind == "action_item":
        return version.but(state=proposed.state or "open", due=_midnight(proposed.due))
    if (occurred := _midnight(proposed.occurred_at)) is not None:
        version.occurred_at, version.occurred_precision = occurred, proposed.precision
        if (
            proposed.occurred_at and proposed.occurred_at > turn.local_day
        ):  # Though that day may have begun in UTC.
            version.occurred_at = max(occurred, version.said_at + 1)
        version.valid_from = min(_start(proposed.occurred_at, turn), version.said_at)
    if proposed.valid_from:
        version.valid_from = _start(proposed.valid_from, turn)
    # What was over before it was told is a true statement about the past, and must stay in sight.
    if proposed.valid_until and proposed.valid_until >= turn.local_day:
        end = (_midnight(proposed.valid_until) or 0) + DAY - 1
        version.expires_at = end if end > max(version.valid_from, version.said_at) else None
    return version


def _midnight(day: date | None) -> int | None:
    return micros_of(day) if day and day.year in _YEARS else None


def _start(day: date | None, turn: StoredTurn) -> int:
    start = _midnight(day)
    return turn.plausible_time if start is None or day == turn.local_day else start


def _subjects(tx: Tx, fact: Grounded) -> list[int]:
    proposed, speaker = fact.proposed, fact.turn.speaker
    mentions = [Mention.of(name) for name in proposed.about]
    linked = (
        linking.link(tx, mention, [other for other in mentions if other != mention]) for mention in mentions
    )
    subjects = [entity.id for entity in linked if entity]
    if proposed.lifted or not mentions:
        subjects += [entity.id for entity in linking.named_in(tx, proposed.text)]
    is_about_speaker = proposed.about_speaker or names.THE_USER.search(proposed.text)
    if is_about_speaker and not mentions and (speaker is None or names.is_a_name(speaker)):
        person = linking.link(tx, Mention(PEOPLE, speaker or names.USER))
        subjects = [person.id, *subjects] if person else subjects
    return subjects
