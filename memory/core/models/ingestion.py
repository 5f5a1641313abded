"""Reports on files and folders that were read."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from erstwhile.core.models.base import ChunkBy, Result
from erstwhile.core.models.processing import ProcessReport

DatedBy = Literal["turns", "option", "heading", "name"]
LeftOutKind = Literal[
    "machine_text",
    "tool_traffic",
    "reasoning",
    "attachments",
    "notices",
    "forwarded",
    "abandoned",
    "replayed",
    "excluded",
    "heading",
    "not_understood",
]


class FilePreview(Result):
    """How a dry run read one file. `turns` counts those already stored too."""

    name: str
    format: str
    sessions: int = 0
    turns: int = 0
    speakers: dict[str, int] = Field(
        default={}, description="Turns by each speaker, or role if it has no name."
    )
    first_at: datetime | None = None
    last_at: datetime | None = None
    dated_by: DatedBy | None = Field(default=None, description="Where the dates come from, if it has any.")
    left_out: dict[LeftOutKind, int] = Field(default={}, description="How many pieces of each kind.")

    def describe_left_out(self) -> str:
        return ", ".join(f"{kind.replace('_', ' ')} ({count:,})" for kind, count in self.left_out.items())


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
    estimated_cost: float | None = Field(
        default=None, description="In US dollars, if a model is set and litellm knows its price."
    )
    previews: list[FilePreview] = Field(
        default=[], description="In a dry run, one for each file that was read."
    )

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
