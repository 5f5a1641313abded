"""Erstwhile: conversation memory for agents, with cited, versioned, namespaced facts.

The names in `__all__` and the modules of `erstwhile.integrations` are public. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from erstwhile.core.errors import (
    AccessError,
    ErstwhileError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    StorageError,
)
from erstwhile.core.scope import GLOBAL

if TYPE_CHECKING:
    from erstwhile.core.models.answers import Answer
    from erstwhile.core.models.conversations import Session, Turn
    from erstwhile.core.models.ingestion import IngestReport
    from erstwhile.core.models.pages import Hit, Page, Results, Source
    from erstwhile.core.models.processing import ProcessReport, Status
    from erstwhile.facade import Memory
    from erstwhile.facade.async_memory import AsyncMemory

__version__ = "0.1.0"
__all__ = [
    "GLOBAL",
    "AccessError",
    "Answer",
    "AsyncMemory",
    "ErstwhileError",
    "Hit",
    "IngestReport",
    "InvalidInputError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Page",
    "ProcessReport",
    "Results",
    "Session",
    "Source",
    "Status",
    "StorageError",
    "Turn",
]


_HOMES = {"Memory": ["facade"], "AsyncMemory": ["facade.async_memory"]}
_MODELS = [
    f"core.models.{name}"
    for name in ("pages", "conversations", "answers", "processing", "ingestion", "upkeep")
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `erstwhile --help` doesn't wait for SQLAlchemy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{module}") for module in _HOMES.get(name, _MODELS))
        return next(getattr(module, name) for module in modules if hasattr(module, name))
