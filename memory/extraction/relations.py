"""Holds an extractor's verdict to the rules. Wherever they disagree, both facts are kept. Nothing here is stored."""

import re
from collections.abc import Sequence

from erstwhile.core.times import DAY
from erstwhile.extraction import trust
from erstwhile.extraction.quotes import support
from erstwhile.extractors.protocol import REPLACING, Relation
from erstwhile.history.claims import fact_digest
from erstwhile.language.numbers import stated_numbers
from erstwhile.language.terms import terms
from erstwhile.store.pages import Version

_RESEMBLANCE = 0.5
_CONTAINED = 0.6
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-ZА-ЯÀ-Þ]\w+")
_NOT = re.compile(r"\b(?:not|no|never|не|нет)\b|n['’]t\b", re.IGNORECASE)


def allowed(relation: Relation, claim: Version, target: Version) -> Relation:
    """How the claim may in fact relate to one target."""
    if relation == "duplicate":
        relation = _as_duplicate(claim, target)
    if relation == "refines":
        relation = _as_refinement(claim, target)
    if relation == "supersedes" and (_adds_to_event(claim, target) or ends_before(claim, target)):
        return "new"
    if relation in (*REPLACING, "refines") and not trust.may_replace(claim, target):
        return "new" if relation == "refines" else "conflicts"
    return relation


def _as_duplicate(claim: Version, target: Version) -> Relation:
    ours, theirs = stated_numbers(claim.content), stated_numbers(target.content)
    numbers_differ = bool(ours - theirs and theirs - ours)
    if claim.occurred_at is not None and target.occurred_at is not None:
        are_days = claim.occurred_precision == target.occurred_precision == "day"
        return (
            "new" if numbers_differ or (are_days and claim.occurred_at != target.occurred_at) else "duplicate"
        )
    if (
        _moves(claim.due, target.due)
        or _moves(claim.state, target.state)
        or _moves(claim.expires_at, target.expires_at)
    ):
        return "supersedes"
    if numbers_differ:
        return "conflicts"
    return (
        "refines" if target.basis == "reported" and claim.kind in ("decision", "preference") else "duplicate"
    )


def _moves(new: object, old: object) -> bool:
    return new is not None and old is not None and new != old


def _as_refinement(claim: Version, target: Version) -> Relation:
    """A refinement hides its target, so it must hold all that the target says."""
    if _moves(claim.due, target.due) or _moves(claim.state, target.state):
        return "supersedes"
    if fact_digest(claim.content) == fact_digest(target.content):  # Only its dates are new.
        return "duplicate"
    holds_it = stated_numbers(target.content) <= stated_numbers(claim.content)
    holds_it &= support(target.content, claim.content) >= _CONTAINED
    is_alike = (claim.state is None) == (target.state is None) and not _moves(
        claim.occurred_at, target.occurred_at
    )
    is_later = target.status == "current" and claim.placed_at >= target.placed_at
    return "refines" if holds_it and is_alike and is_later and trust.may_confirm(claim, target) else "new"


def _adds_to_event(claim: Version, target: Version) -> bool:
    """What has happened stays so, whichever of the two arrived first. A dated decision can be reversed."""
    earlier = target if target.placed_at <= claim.placed_at else claim
    return earlier.is_event and earlier.kind == "fact" and earlier.basis != "reported"


def ends_before(claim: Version, target: Version) -> bool:
    """As "$40 until April" does before "$55 from April"."""
    is_announced = target.valid_from > claim.said_at
    return is_announced and claim.expires_at is not None and claim.expires_at < target.valid_from + DAY


def is_same(claim: Version, held: Version) -> bool:
    """Whether equal words need no verdict. "The deadline is Friday" may be said of two things."""
    topics = [version.details.get("topic", "").casefold() for version in (claim, held)]
    contexts = {version.details.get("context", "") for version in (claim, held)}
    may_recur = claim.occurred_at is not None and not claim.details.get("lifted")
    return (topics[0] == topics[1] or not topics[1]) and len(contexts) == 1 and not may_recur


def is_fair_rewording(rewritten: str, original: str, chain: Sequence[str]) -> bool:
    """It may borrow from its target, but may neither invent nor lose a value, nor merely repeat the target."""
    numbers, words = stated_numbers(rewritten), _words(rewritten)
    is_copy = fact_digest(rewritten) == fact_digest(chain[-1])
    keeps_numbers = numbers <= stated_numbers(" ".join([original, *chain]))
    keeps_names = _names(rewritten) <= _words(original, *chain)
    if not _spells_out_a_return(rewritten, original, chain):
        keeps_numbers &= stated_numbers(original) <= numbers
        keeps_names &= _names(original) <= words
    keeps_negation = bool(_NOT.search(rewritten)) >= bool(_NOT.search(original)) and (
        not _NOT.search(rewritten) or any(map(_NOT.search, (original, *chain)))
    )
    is_alike = support(rewritten, original, *chain) >= _RESEMBLANCE
    return keeps_numbers and keeps_names and keeps_negation and is_alike and not is_copy


def _spells_out_a_return(rewritten: str, original: str, chain: Sequence[str]) -> bool:
    """As "on 8.11" does for "back to what we had before Tuesday", whose own dates and values only point to it."""
    brought_back = _words(rewritten) - _words(original, chain[-1])
    return any(
        brought_back & _words(earlier) and support(earlier, rewritten) >= _CONTAINED for earlier in chain[:-1]
    )


def is_fair_rest(rest: str, target: Version, claim: Version) -> bool:
    is_whole = fact_digest(rest) in (fact_digest(target.content), fact_digest(claim.content))
    is_within = stated_numbers(rest) <= stated_numbers(target.content) and _names(rest) <= _words(
        target.content
    )
    return is_within and not is_whole and support(rest, target.content) >= _CONTAINED


def _words(*texts: str) -> set[str]:
    return {term for text in texts for term in terms(text)}


def _names(text: str) -> set[str]:
    return _words(*_CAPITALISED.findall(text))
