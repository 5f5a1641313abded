"""A litellm callback that logs every completion."""

import asyncio
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from erstwhile.core.errors import InvalidInputError
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._capture import blocking, never_raising
from erstwhile.llm.client import OWN_CALL, load_litellm

if TYPE_CHECKING:
    from litellm.integrations.custom_logger import CustomLogger
else:
    CustomLogger = load_litellm().integrations.custom_logger.CustomLogger

__all__ = ["ErstwhileLogger"]


class ErstwhileLogger(CustomLogger):
    """Add it to `litellm.callbacks`.

    A call's `metadata` may give its `session_id` and, unless one is fixed here, its `namespace`.
    """

    def __init__(
        self, memory: Memory | AsyncMemory, *, namespace: str | None = None, session_id: str | None = None
    ) -> None:
        super().__init__()
        self.memory, self.namespace, self.session_id = blocking(memory), namespace, session_id

    def log_success_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        with never_raising("capturing a completion"):
            metadata = (kwargs.get("litellm_params") or {}).get("metadata") or {}
            if metadata.get(OWN_CALL) or not getattr(response_obj, "choices", None):
                return
            if not hasattr(reply := getattr(response_obj.choices[0], "message", None), "content"):
                return  # A piece of a stream, or not a chat.
            if getattr(reply, "content", None) == "redacted-by-litellm":
                raise InvalidInputError("litellm's turn_off_message_logging hides the conversation.")
            session_id = metadata.get("session_id") or self.session_id
            self._capture(
                [*kwargs["messages"], reply],
                self.namespace or metadata.get("namespace"),
                session_id and str(session_id),
                str(kwargs.get("litellm_call_id") or uuid4()),
            )

    async def async_log_success_event(
        self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        event = (kwargs, response_obj, start_time, end_time)
        try:
            await asyncio.to_thread(self.log_success_event, *event)
        except RuntimeError:  # litellm logs a script's last call at exit, when no thread can start.
            self.log_success_event(*event)

    def _capture(self, messages: list[Any], namespace: str | None, session_id: str | None, call: str) -> None:
        """The history may be stored already. What follows it is new, even if it was all said before."""
        dicts = [each.model_dump() if hasattr(each, "model_dump") else dict(each) for each in messages]
        start = max(
            (at + 1 for at, each in enumerate(dicts[:-1]) if each.get("role") == "assistant"), default=0
        )
        if session_id:
            self.memory.ingest(dicts[:start], namespace=namespace, session_id=session_id, process=False)
        elif self.memory.ingest(dicts, namespace=namespace, process=False).turns:
            return
        fresh = [each | {"turn_id": f"{call}-{number}"} for number, each in enumerate(dicts[start:])]
        self.memory.add_messages(session_id or f"completion-{call}", fresh, namespace=namespace)
