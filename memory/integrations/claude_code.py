"""The hook that `erstwhile hook` runs for Claude Code."""

import json
from pathlib import Path

from erstwhile.facade import Memory
from erstwhile.facade.base import PathLike
from erstwhile.integrations._capture import never_raising

__all__ = ["handle_hook"]

_CAPTURING_EVENTS = ("Stop", "SessionEnd", "PreCompact")
_RECALL_TOKENS = 1500


def handle_hook(payload: bytes | str, *, home: PathLike | None = None, namespace: str | None = None) -> str:
    """Takes the event's JSON and returns what to add to Claude's context. It never raises."""
    with never_raising("handling a Claude Code hook"), Memory(home) as memory:
        event = json.loads(payload)
        name = event["hook_event_name"]
        if name in _CAPTURING_EVENTS:
            memory.ingest(Path(event["transcript_path"]), namespace=namespace, format="claude-code")
        elif name == "SessionStart":
            return memory.recent(namespace=namespace, token_budget=_RECALL_TOKENS).as_context()
        elif name == "UserPromptSubmit":
            return memory.query(
                event["prompt"], namespace=namespace, limit=5, token_budget=_RECALL_TOKENS
            ).as_context()
    return ""
