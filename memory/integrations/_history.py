"""A session's turns as a framework replays them. Clearing or popping is noted in the session, so that it lasts."""

from contextlib import suppress
from typing import Literal

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.conversations import Turn
from erstwhile.facade import Memory
from erstwhile.integrations._failures import never_raising

_EDIT = "erstwhile_history"
_NOTICES = {"clear": "The history was cleared.", "pop": "The last message was taken back."}


def replayed_turns(memory: Memory, session_id: str, namespace: str | None) -> list[Turn]:
    """A new session has none, and nor has a broken store."""
    kept: list[Turn] = []
    with never_raising("reading a session"), suppress(NotFoundError):
        for turn in memory.turns(session_id, namespace=namespace):
            if turn.role in ("user", "assistant") and turn.content:
                kept.append(turn)
            elif turn.role == "system" and (edit := turn.metadata.get(_EDIT)):
                del kept[0 if edit == "clear" else -1 :]
    return kept


def edit_history(
    memory: Memory, session_id: str, namespace: str | None, edit: Literal["clear", "pop"]
) -> None:
    if replayed_turns(memory, session_id, namespace):
        with never_raising("editing a session's history"):
            memory.add_turn(session_id, "system", _NOTICES[edit], namespace=namespace, metadata={_EDIT: edit})
