"""A litellm callback that logs every completion."""

import asyncio
from typing import TYPE_CHECKING, Any

from erstwhile.errors import InvalidInputError
from erstwhile.extractors.client import OWN_CALL, load_litellm
from erstwhile.facade import Memory
from erstwhile.integrations._capture import never_raising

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
        self, memory: Memory, *, namespace: str | None = None, session_id: str | None = None
    ) -> None:
        super().__init__()
        self.memory, self.namespace, self.session_id = memory, namespace, session_id

    def log_success_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        with never_raising("capturing a completion"):
            metadata = (kwargs.get("litellm_params") or {}).get("metadata") or {}
            if metadata.get(OWN_CALL) or not getattr(response_obj, "choices", None):
                return
            if not hasattr(reply := getattr(response_obj.choices[0], "message", None), "content"):
                return  # A piece of a stream, or not a chat.
            if getattr(reply, "content", None) == "redacted-by-litellm":
                raise InvalidInputError("litellm's turn_off_message_logging hides the conversation.")
            self.memory.ingest(
                [*kwargs["messages"], reply],
                namespace=self.namespace or metadata.get("namespace"),
                session_id=metadata.get("session_id") or self.session_id,
                process=False,
            )

    async def async_log_success_event(
        self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        await asyncio.to_thread(self.log_success_event, kwargs, response_obj, start_time, end_time)
