"""Reports on files and folders that were read."""

from pydantic import Field

from erstwhile.core.models.base import ChunkBy, Result
from erstwhile.core.models.processing import ProcessReport


class IngestReport(ProcessReport):
    """What was captured, and processed if that was asked for. `turns` counts new turns only."""

    files: int = 0
    sessions: int = 0
    turns: int = 0
    known_turns: int = 0
    notes: int = 0
    failed_files: list[str] = Field(
        default=[], description="One message for each file that couldn't be read."
    )
    warnings: list[str] = []
    estimated_calls: int | None = None
    estimated_tokens: int | None = None

    def __add__(self, other: ProcessReport) -> "IngestReport":
        sums = {
            name: value if getattr(self, name) is None else getattr(self, name) + value
            for name, value in other
            if value is not None
        }
        return self.model_copy(update=sums)


class Collection(Result):
    name: str
    path: str
    namespace: str | None
    chunk_by: ChunkBy


class SyncReport(Result):
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    embedded: int = 0
    failed_files: list[str] = []
    warnings: list[str] = []
