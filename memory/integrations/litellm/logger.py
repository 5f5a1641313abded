"""A litellm callback that logs every completion and response."""

import asyncio
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from erstwhile.core.errors import InvalidInputError
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._binding import allowed_namespace, field_of
from erstwhile.integrations._failures import blocking, never_raising
from erstwhile.integrations.litellm.exchanges import as_messages, capture_exchange, replies_in
from erstwhile.llm.library import load_litellm
from erstwhile.llm.requests import OWN_CALL

if TYPE_CHECKING:
    from litellm.integrations.custom_logger import CustomLogger
else:
    CustomLogger = load_litellm().integrations.custom_logger.CustomLogger


class ErstwhileLogger(CustomLogger):
    """Add it to `litellm.callbacks`.

    A call's `metadata` may give its `session_id` and `namespace`. If one is fixed here, a call that names
    another is not captured.
    """

    def __init__(
        self, memory: Memory | AsyncMemory, *, namespace: str | None = None, session_id: str | None = None
    ) -> None:
        super().__init__()
        self.memory, self.namespace, self.session_id = blocking(memory), namespace, session_id

    def log_success_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        with never_raising("capturing a completion"):
            given = kwargs.get("litellm_params") or {}
            sent = (kwargs.get("optional_params") or {}).get("metadata")  # The Responses API has its own.
            metadata = {
                **(sent or {}),
                **(given.get("metadata") or {}),
                **(given.get("litellm_metadata") or {}),
            }
            if metadata.get(OWN_CALL) or (replies := replies_in(response_obj)) is None:
                return
            prompt = as_messages(kwargs["messages"])
            if "redacted-by-litellm" in (field_of(each, "content") for each in (*prompt, *replies)):
                raise InvalidInputError("litellm's turn_off_message_logging hides the conversation.")
            namespace = allowed_namespace(self.namespace, metadata.get("namespace"))
            session_id, call = metadata.get("session_id") or self.session_id, kwargs.get("litellm_call_id")
            capture_exchange(self.memory, prompt, replies, namespace, session_id, str(call or uuid4()))

    async def async_log_success_event(
        self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        event = (kwargs, response_obj, start_time, end_time)
        try:
            await asyncio.to_thread(self.log_success_event, *event)
        except RuntimeError:  # litellm logs a script's last call at exit, when no thread can start.
            self.log_success_event(*event)
