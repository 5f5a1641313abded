"""Closes the action items that a fact shows to be over, and the plans that it calls off."""

from collections.abc import Sequence

from erstwhile.core.models.base import ActionState
from erstwhile.history.claims import Claim
from erstwhile.history.edits import in_state
from erstwhile.history.version_chains import VersionChains
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version

Closings = list[tuple[Version, ActionState]]


def closed_by(claim: Version, done: Sequence[Version], dropped: Sequence[Version]) -> Closings:
    """Only a person can call a task off, and one open task never closes another."""
    states: Closings = [(action, "done") for action in done]
    states += [(action, "dropped") for action in dropped if claim.basis != "reported"]
    closable = [pair for pair in states if _is_open(pair[0]) and pair[0].placed_at <= claim.placed_at]
    return [] if claim.state == "open" else list({pair[0].id: pair for pair in closable}.values())


def close(tx: Tx, closings: Closings, told: Claim) -> list[Version]:
    return [
        VersionChains(tx).extend(action.slug, in_state(tx, action, state, told)) for action, state in closings
    ]


def close_late_arrival(tx: Tx, action: Version, done: Sequence[Version], dropped: Sequence[Version]) -> None:
    """A task from an old log, which a fact that is already held shows to be over."""
    for told in (*done, *dropped) if _is_open(action) else ():
        if told.state is None and told.placed_at > action.placed_at:
            close(tx, [(action, "done" if told in done else "dropped")], Claim.copy_of(tx, told))
            return


def call_off(tx: Tx, dropped: Sequence[Version], told: Version) -> list[Version]:
    """Withdraws the announced changes among these, so that what they were to replace goes on."""
    announced = [each for each in dropped if each.status == "current" and each.is_upcoming_at(told.said_at)]
    called_off = [each for each in announced if each.placed_at <= told.placed_at and told.basis != "reported"]
    for version in called_off:
        VersionChains(tx).undo(version, "withdrawn", told.placed_at)
    return called_off


def _is_open(action: Version) -> bool:
    return action.state == "open" and action.status == "current"
