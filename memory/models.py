"""What the library returns."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from erstwhile.recall_block import render_recall

Kind = Literal["decision", "preference", "fact", "action_item"]
ChunkBy = Literal["heading", "paragraph", "size"]
HitType = Literal["fact", "note", "turn"]
VersionStatus = Literal["current", "superseded", "retracted"]


class Result(BaseModel):
    model_config = ConfigDict(defer_build=True)  # Most commands use few models; start-up pays for none.


class Source(Result):
    """Where a quote stands: in a turn of a session, or in a note."""

    quote: str
    session_id: str | None = None
    turn_id: str | None = None
    role: str | None = None
    speaker: str | None = None
    said_at: datetime | None = None
    path: str | None = None
    heading: str | None = None
    line: int | None = None
    label: str | None = Field(default=None, description="Where a fact that was entered directly came from.")


class Entry(Result):
    """What pages and hits have in common."""

    slug: str
    title: str
    summary: str
    wing: str
    type: HitType
    kind: Kind | None = None
    namespace: str | None = Field(description="None is the global namespace.")
    status: VersionStatus
    version: int
    valid_from: datetime
    valid_to: datetime | None = None
    superseded_by: str | None = Field(default=None, description="What replaced this, as slug@version.")
    conflicts_with: list[str] = []
    sources: list[Source] = []
    rationale: str | None = Field(default=None, description="The speaker's reason for a decision.")
    extractor: str | None = Field(default=None, description="A model's name, 'builtin' or 'manual'.")
    reason: str | None = Field(
        default=None, description="Why this version took its place in the page's history."
    )
    tags: list[str] = []
    collection: str | None = None


class TimelineEntry(Result):
    date: str
    text: str


class Page(Entry):
    """One version of a fact or note."""

    content: str
    aliases: list[str] = []
    links: list[str] = []
    timeline: list[TimelineEntry] = []


class Hit(Entry):
    score: float
    explain: dict[str, float] | None = Field(default=None, description="Each lane's part in the score.")


class Results(list[Hit]):
    """Hits, best first.

    `pending` counts turns whose facts are still to be extracted. `degraded` says that a lane couldn't run,
    and `warnings` says why.
    """

    def __init__(self, hits: Iterable[Hit] = (), pending: int = 0, warnings: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.pending = pending
        self.warnings = list(dict.fromkeys(warnings))
        self.degraded = bool(self.warnings)

    def as_context(self) -> str:
        """A block for a prompt. Erstwhile recognises it and never captures it again."""
        return render_recall(describe_entry(hit) for hit in self)


def describe_entry(entry: Entry) -> str:
    """One line that tells a model what an entry says, when, by whom, and whether it still holds."""
    source = entry.sources[0] if entry.sources else Source(quote="")
    labels = [entry.status, entry.kind or entry.type, f"{source.said_at or entry.valid_from:%Y-%m-%d}"]
    if entry.valid_to:
        labels.append(f"until {entry.valid_to:%Y-%m-%d}")
    if who := source.speaker or source.role:
        labels.append(f"said by {who}")
    if entry.conflicts_with:
        labels.append(f"conflicts with {', '.join(entry.conflicts_with)}")
    because = f" Reason: {entry.rationale}" if entry.rationale else ""
    return f"({', '.join(labels)}; {entry.slug}) {entry.summary}{because}"


class Turn(Result):
    session_id: str
    turn_id: str
    role: str
    speaker: str | None = None
    content: str
    timestamp: datetime
    namespace: str | None = None
    metadata: dict[str, Any] = {}


class Session(Result):
    session_id: str
    namespace: str | None
    turns: int
    started_at: datetime
    last_turn_at: datetime


class Namespace(Result):
    name: str
    facts: int
    notes: int
    sessions: int
    turns: int


class Conflict(Result):
    """Two current facts that may not both be true."""

    first: Page
    second: Page
    reason: str | None = None


class Remembered(Page):
    """The page that a fact was stored on, and current facts that it may have been meant to replace."""

    similar: list[Hit] = []


class Citation(Result):
    number: int
    hit: Hit


class Answer(Result):
    text: str
    found: bool = Field(description="False when memory holds no answer.")
    citations: list[Citation] = []
    model: str | None = Field(default=None, description="None when the text is only the best quotes.")
    warnings: list[str] = []


class ProcessReport(Result):
    """What one run of extraction and indexing did. Failed work stays queued."""

    windows: int = 0
    facts: int = 0
    superseded: int = 0
    duplicates: int = 0
    conflicts: int = 0
    rejected: int = 0
    failed: int = 0
    embedded: int = 0
    calls: int = 0
    tokens: int = 0
    errors: list[str] = []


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


class Failure(Result):
    """A window whose extraction failed. Background workers leave those that are set aside."""

    namespace: str | None
    session_id: str
    turns: int
    attempts: int
    error: str
    set_aside: bool


class Status(Result):
    extractor: str
    embedding_model: str
    sessions: int
    turns: int
    facts: int
    notes: int
    conflicts: int
    pending: int = Field(description="Turns whose facts are still to be extracted.")
    overdue_seconds: float = Field(description="How long the oldest due work has waited.")
    unembedded: int = Field(description="Passages that only keywords can find so far.")
    failed: int
    failures: list[Failure]
    rejected: int
    rejected_by_reason: dict[str, int]
    calls: int
    tokens: int
    warnings: list[str]


class EraseReport(Result):
    dry_run: bool
    sessions: int = 0
    turns: int = 0
    redacted_turns: int = 0
    pages: int = 0
    versions: int = 0


class Problem(Result):
    check: Literal["database", "chains", "quotes", "keywords", "vectors", "erasure", "permissions"]
    namespace: str | None = None
    message: str
    fixed: bool = False


class TransferReport(Result):
    namespaces: int = 0
    turns: int = 0
    pages: int = 0
    versions: int = 0


class Key(Result):
    id: str
    namespace: str
    read_only: bool
    created_at: datetime
    revoked: bool
    secret: str | None = Field(default=None, description="Shown once, when the key is created.")


class Progress(Result):
    stage: Literal["reading", "extracting", "embedding"]
    done: int
    total: int
