"""A message history and a retriever for LangChain and LangGraph."""

from collections.abc import Sequence
from typing import Any

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from erstwhile.core.models.pages import Results
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._capture import blocking, never_raising, stored_turns

__all__ = ["ErstwhileChatMessageHistory", "ErstwhileRetriever"]


class ErstwhileChatMessageHistory(BaseChatMessageHistory):
    """A session's turns. Tool calls and results are not kept."""

    def __init__(
        self, memory: Memory | AsyncMemory, session_id: str, *, namespace: str | None = None
    ) -> None:
        self._memory, self._session_id, self._namespace = blocking(memory), session_id, namespace
        self._cleared = 0

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        turns = stored_turns(self._memory, self._session_id, self._namespace)[self._cleared :]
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
        """Empties this object's view of the session. `Memory.erase` forgets for good."""
        self._cleared = len(stored_turns(self._memory, self._session_id, self._namespace))


class ErstwhileRetriever(BaseRetriever):
    """Each document is a recall block, so text that finds its way into a message is not captured again."""

    memory: Memory | AsyncMemory
    namespace: str | None = None
    options: dict[str, Any] = Field(default_factory=dict, description="Any other keywords of Memory.query.")

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        hits = blocking(self.memory).query(query, namespace=self.namespace, **self.options)
        return [
            Document(Results([hit]).as_context(), id=hit.slug, metadata=hit.model_dump(mode="json"))
            for hit in hits
        ]
