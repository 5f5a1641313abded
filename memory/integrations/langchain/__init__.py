"""Memory for LangChain and LangGraph: middleware for an agent, a wrapper for a model, and a retriever."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from erstwhile.integrations.langchain.models import with_memory
from erstwhile.integrations.langchain.retriever import ErstwhileRetriever

__all__ = ["ErstwhileChatMessageHistory", "ErstwhileMiddleware", "ErstwhileRetriever", "with_memory"]

# The first has a base class that LangChain has deprecated, and the second needs more than langchain-core.
_IMPORTED_ON_USE = {"ErstwhileChatMessageHistory": "history", "ErstwhileMiddleware": "middleware"}

if TYPE_CHECKING:
    from erstwhile.integrations.langchain.history import ErstwhileChatMessageHistory
    from erstwhile.integrations.langchain.middleware import ErstwhileMiddleware
else:

    def __getattr__(name: str) -> Any:
        if name not in _IMPORTED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_IMPORTED_ON_USE[name]}"), name)
