"""Stores one call to litellm, through its chat API or its Responses API."""

from collections.abc import Sequence
from typing import Any

from erstwhile.facade import Memory


def as_messages(prompt: Any) -> list[Any]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt or ())


def replies_in(response: Any) -> list[Any] | None:
    """None for a piece of a stream, and for what is no conversation, such as an embedding."""
    if isinstance(output := getattr(getattr(response, "response", response), "output", None), list):
        return output
    choices = getattr(response, "choices", None)
    return (
        [choices[0].message] if choices and hasattr(getattr(choices[0], "message", None), "content") else None
    )


def capture_exchange(
    memory: Memory, prompt: Sequence[Any], replies: Sequence[Any], namespace: str, session_id: Any, call: str
) -> None:
    """The history may be stored already. What follows it is new, even if it was all said before."""
    dicts = [each.model_dump() if hasattr(each, "model_dump") else dict(each) for each in (*prompt, *replies)]
    start = max((at + 1 for at, each in enumerate(dicts[: len(prompt)]) if _is_by_the_model(each)), default=0)
    if session_id:
        memory.ingest(dicts[:start], namespace=namespace, session_id=str(session_id), process=False)
    elif memory.ingest(dicts, namespace=namespace, process=False).turns:
        return
    fresh = [each | {"turn_id": f"{call}-{number}"} for number, each in enumerate(dicts[start:])]
    memory.add_messages(str(session_id or f"completion-{call}"), fresh, namespace=namespace)


def _is_by_the_model(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" or str(item.get("type")).endswith("_call")
