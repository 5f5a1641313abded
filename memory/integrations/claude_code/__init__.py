"""The hook that `erstwhile hook` runs for Claude Code."""

import json
import logging
from typing import Any

from erstwhile.core.errors import InvalidInputError, cause_of
from erstwhile.core.scope import Scope
from erstwhile.core.settings import find_home
from erstwhile.facade import Memory
from erstwhile.facade.base import PathLike
from erstwhile.integrations.claude_code import background, recalling
from erstwhile.integrations.claude_code.logs import capture
from erstwhile.integrations.claude_code.state import SessionState

__all__ = ["handle_hook"]

_CAPTURING_EVENTS = ("Stop", "StopFailure", "SessionEnd", "PreCompact")
_RECALLING_EVENTS = ("SessionStart", "UserPromptSubmit")
_MESSAGE_CHARS = 1000


def handle_hook(payload: bytes | str, *, home: PathLike | None = None, namespace: str | None = None) -> str:
    """Takes the event's JSON and returns what the hook should print. It never raises.

    That is the text to add to Claude's context, or Claude Code's JSON if the user must be told of a fault.
    """
    name = ""
    try:
        event = _read_event(payload)
        name = event["hook_event_name"]
        return _output(name, *_handle(event, home, Scope.of(namespace).name))
    except Exception as error:
        logging.getLogger("erstwhile").warning("Erstwhile failed in its hook: %s", cause_of(error))
        return _output(name, "", [cause_of(error)])


def _read_event(payload: bytes | str) -> dict[str, Any]:
    try:
        event = json.loads(payload)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
        raise InvalidInputError("The hook's input is not the JSON of a Claude Code event.")
    return event


def _handle(event: dict[str, Any], home: PathLike | None, namespace: str) -> tuple[str, list[str]]:
    """The context for Claude, and the faults to tell the user."""
    name, folder, session_id = event["hook_event_name"], find_home(home), str(event.get("session_id") or "")
    if name not in (*_CAPTURING_EVENTS, *_RECALLING_EVENTS):
        return "", []
    log = str(event.get("transcript_path") or "")
    state = SessionState(folder, namespace, session_id or log)
    with Memory(folder) as memory:
        if name in _CAPTURING_EVENTS:
            background.start(folder, namespace, session_id, log)  # First: Claude Code may not wait for us.
            context, faults = "", capture(memory, namespace, session_id, log)
        elif name == "SessionStart":
            if event.get("source") == "compact":
                state.note("compacted")
            background.wait_for_facts(memory, namespace)
            context, faults = recalling.at_start(memory, namespace, session_id, event.get("source")), []
        else:
            in_sight = "" if state.has("compacted") else session_id
            context, faults = recalling.for_prompt(memory, namespace, event.get("prompt") or "", in_sight)
        if name == "SessionStart" or memory.is_stuck():
            faults += _extraction_faults(memory, namespace)
    if name in ("Stop", *_RECALLING_EVENTS):  # Claude Code shows no message from the other events.
        faults = [fault for fault in faults if state.note(f"told {fault}") or name == "SessionStart"]
    return context, faults


def _extraction_faults(memory: Memory, namespace: str) -> list[str]:
    status = memory.status(namespace=namespace)
    return [
        *(
            f"Facts aren't being extracted. {failure.error} The conversation is kept, and "
            "`erstwhile process` tries again."
            for failure in status.failures[:1]
        ),
        *status.warnings,
    ]


def _output(name: str, context: str, faults: list[str]) -> str:
    if not faults:
        return context
    reply: dict[str, Any] = {"systemMessage": f"Erstwhile: {' '.join(faults)}"[:_MESSAGE_CHARS]}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    return json.dumps(reply)
