"""Whose word counts for what.

The assistant may report what it found and did: that can close an action or end a stated problem. Its word never
becomes a decision, a preference or a task, and never replaces what a person decided or prefers.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from erstwhile.core.models.base import Basis
from erstwhile.extractors.protocol import ProposedFact
from erstwhile.history.importance import ORDINARY
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn


def may_be_reported(fact: ProposedFact) -> bool:
    is_work_done = fact.kind == "action_item" and fact.state == "done"
    return fact.basis == "reported" and (fact.kind == "fact" or is_work_done)


class Voice(NamedTuple):
    """A quoted turn, with its share of the fact's words."""

    turn: StoredTurn
    share: float
    asks: bool
    gives_its_number: bool


def credit(fact: ProposedFact, quoted: Sequence[Voice]) -> tuple[Basis, StoredTurn]:
    """The fact's basis, and the turn that asserted or accepted it, in the last conversation quoted."""
    people = [voice for voice in reversed(quoted) if voice.turn.role == "user"]
    assistant = [voice for voice in reversed(quoted) if voice.turn.role != "user"]
    if assistant and may_be_reported(fact):
        return "reported", max(assistant, key=attrgetter("share")).turn
    last = people[0].turn
    fullest = max([*people, *assistant], key=attrgetter("share")).turn
    follows_a_proposal = fullest.session_id == last.session_id and fullest.position < last.position
    is_settling = fact.kind in ("decision", "action_item")
    if follows_a_proposal and (fact.basis == "accepted" or (fullest.role != "user" and is_settling)):
        return "accepted", last
    tellers = [voice for voice in people if voice.turn.session_id == last.session_id]
    return "stated", max(
        tellers, key=lambda voice: (not voice.asks, voice.gives_its_number, voice.share)
    ).turn


def may_replace(one: Version, other: Version) -> bool:
    """Whether the later of the two may take the earlier one's place, whichever of them arrived first."""
    earlier, later = (other, one) if other.placed_at <= one.placed_at else (one, other)
    is_a_persons_will = earlier.kind in ("decision", "preference") or earlier.importance > ORDINARY
    return later.basis != "reported" or earlier.basis == "reported" or not is_a_persons_will


def may_confirm(claim: Version, held: Version) -> bool:
    """The assistant repeating a person must not bring back what has ended."""
    return claim.basis != "reported" or held.basis == "reported"
