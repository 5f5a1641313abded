"""A LangChain retriever."""

from typing import Any

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from erstwhile.core.models.pages import Results
from erstwhile.facade import Memory
from erstwhile.facade.async_memory import AsyncMemory
from erstwhile.integrations._failures import blocking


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
