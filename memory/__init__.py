"""Erstwhile: conversation memory for agents, with cited, versioned, namespaced facts.

The names in `__all__` and the modules of `erstwhile.integrations` are public. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from erstwhile.errors import (
    AccessError,
    ErstwhileError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    StorageError,
)
from erstwhile.scope import GLOBAL

if TYPE_CHECKING:
    from erstwhile.async_facade import AsyncMemory
    from erstwhile.facade import Memory
    from erstwhile.models import (
        Answer,
        Hit,
        IngestReport,
        Page,
        ProcessReport,
        Results,
        Session,
        Source,
        Status,
        Turn,
    )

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


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `erstwhile --help` doesn't wait for SQLAlchemy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = {"Memory": "facade", "AsyncMemory": "async_facade"}.get(name, "models")
        return getattr(import_module(f"{__name__}.{module}"), name)
