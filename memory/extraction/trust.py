"""Whose word counts for what.

The assistant may report what it found and did: that can close an action or end a stated problem. Its word never
becomes a decision, a preference or a task, and never replaces what a person decided or prefers.
"""

from collections.abc import Sequence

from erstwhile.core.models.base import Basis
from erstwhile.extractors.protocol import ProposedFact
from erstwhile.history.importance import ORDINARY
from erstwhile.store.pages import Version
from erstwhile.store.turns import StoredTurn


def may_be_reported(fact: ProposedFact) -> bool:
    is_work_done = fact.kind == "action_item" and fact.state == "done"
    return fact.basis == "reported" and (fact.kind == "fact" or is_work_done)


def credit(fact: ProposedFact, quoted: Sequence[tuple[StoredTurn, float]]) -> tuple[Basis, StoredTurn]:
    """The fact's basis, and the turn that asserted or accepted it. Each turn comes with its share of the fact."""
    people = [(turn, share) for turn, share in reversed(quoted) if turn.role == "user"]
    assistant = [(turn, share) for turn, share in reversed(quoted) if turn.role != "user"]
    if assistant and may_be_reported(fact):
        return "reported", max(assistant, key=_by_share)[0]
    (fullest, _), (last, _) = max([*people, *assistant], key=_by_share), people[0]
    follows_a_proposal = fullest is not last and fullest.position < last.position
    is_settling = fact.kind in ("decision", "action_item")
    if follows_a_proposal and (fact.basis == "accepted" or (fullest.role != "user" and is_settling)):
        return "accepted", last
    return "stated", max(people, key=_by_share)[0]


def _by_share(quoted: tuple[StoredTurn, float]) -> float:
    return quoted[1]


def may_replace(one: Version, other: Version) -> bool:
    """Whether the later of the two may take the earlier one's place, whichever of them arrived first."""
    earlier, later = (other, one) if other.placed_at <= one.placed_at else (one, other)
    is_a_persons_will = earlier.kind in ("decision", "preference") or earlier.importance > ORDINARY
    return later.basis != "reported" or earlier.basis == "reported" or not is_a_persons_will


def may_confirm(claim: Version, held: Version) -> bool:
    """The assistant repeating a person must not bring back what has ended."""
    return claim.basis != "reported" or held.basis == "reported"
