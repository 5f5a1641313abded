"""Erstwhile: conversation memory for agents, with cited, versioned, namespaced facts.

The names in `__all__` and the modules of `erstwhile.integrations` are public. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from erstwhile.core import collector as _collector
from erstwhile.core.errors import (
    AccessError,
    ChangedError,
    ErstwhileError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    StorageError,
)
from erstwhile.core.scope import GLOBAL

if TYPE_CHECKING:
    from erstwhile.core.kinds import HitType, Kind
    from erstwhile.core.local_days import LocalDays
    from erstwhile.core.models.answers import Answer, Citation
    from erstwhile.core.models.base import ActionState, Basis, ChunkBy, Listed, Precision, VersionStatus
    from erstwhile.core.models.conversations import Session, Turn
    from erstwhile.core.models.ingestion import Collection, FilePreview, IngestReport, SyncReport
    from erstwhile.core.models.pages import (
        Change,
        Conflict,
        Entity,
        Hit,
        Page,
        Results,
        Source,
        TimelineEntry,
    )
    from erstwhile.core.models.processing import (
        Failure,
        NamespaceSettings,
        ProcessReport,
        Progress,
        RejectedFact,
        Status,
    )
    from erstwhile.core.models.upkeep import EraseReport, Key, Namespace, Problem, TransferReport
    from erstwhile.core.settings import SettingArguments
    from erstwhile.core.times import When
    from erstwhile.extractors.protocol import (
        Comparison,
        Evidence,
        Extractor,
        ProposedFact,
        Relation,
        Statement,
        Verdict,
        Window,
        WindowTurn,
    )
    from erstwhile.facade import Memory
    from erstwhile.facade.async_memory import AsyncMemory
    from erstwhile.llm.meter import Meter
    from erstwhile.retrieval.arguments import Mode, SearchArguments

__version__ = "0.1.0"
__all__ = [
    "GLOBAL",
    "AccessError",
    "ActionState",
    "Answer",
    "AsyncMemory",
    "Basis",
    "Change",
    "ChangedError",
    "ChunkBy",
    "Citation",
    "Collection",
    "Comparison",
    "Conflict",
    "Entity",
    "EraseReport",
    "ErstwhileError",
    "Evidence",
    "Extractor",
    "Failure",
    "FilePreview",
    "Hit",
    "HitType",
    "IngestReport",
    "InvalidInputError",
    "Key",
    "Kind",
    "Listed",
    "LocalDays",
    "Memory",
    "Meter",
    "Mode",
    "ModelError",
    "Namespace",
    "NamespaceSettings",
    "NotFoundError",
    "Page",
    "Precision",
    "Problem",
    "ProcessReport",
    "Progress",
    "ProposedFact",
    "RejectedFact",
    "Relation",
    "Results",
    "SearchArguments",
    "Session",
    "SettingArguments",
    "Source",
    "Statement",
    "Status",
    "StorageError",
    "SyncReport",
    "TimelineEntry",
    "TransferReport",
    "Turn",
    "Verdict",
    "VersionStatus",
    "When",
    "Window",
    "WindowTurn",
]

# The lightest come first, since each is imported until one has the name.
_HOMES = (
    "core.kinds",
    "core.times",
    "core.local_days",
    "retrieval.arguments",
    *(
        f"core.models.{name}"
        for name in ("base", "pages", "conversations", "answers", "processing", "ingestion", "upkeep")
    ),
    "llm.meter",
    "extractors.protocol",
    "core.settings",
    "facade",
    "facade.async_memory",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `erstwhile --help` doesn't wait for SQLAlchemy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{module}") for module in _HOMES)
        with _collector.paused():
            globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
