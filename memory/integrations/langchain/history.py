"""A message history, of the kind that LangChain has deprecated."""

from collections.abc import Sequence

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._failures import blocking, never_raising
from erstwhile.integrations._history import edit_history, replayed_turns


class ErstwhileChatMessageHistory(BaseChatMessageHistory):
    """A session's turns. Tool calls and results are not kept."""

    def __init__(
        self, memory: Memory | AsyncMemory, session_id: str, *, namespace: str | None = None
    ) -> None:
        self._memory, self._session_id, self._namespace = blocking(memory), session_id, namespace

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        turns = replayed_turns(self._memory, self._session_id, self._namespace)
        return [
            (HumanMessage if turn.role == "user" else AIMessage)(
                turn.content, name=turn.speaker, id=turn.turn_id
            )
            for turn in turns
        ]

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """A message whose id is already stored is skipped, so a LangGraph node may pass its whole state."""
        with never_raising("capturing LangChain messages"):
            self._memory.add_messages(self._session_id, messages, namespace=self._namespace)

    def clear(self) -> None:
        """Empties the history. Memory still holds what was said: `Memory.erase` forgets for good."""
        edit_history(self._memory, self._session_id, self._namespace, "clear")
