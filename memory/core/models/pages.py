"""Pages and hits, with their sources."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import Field

from erstwhile.core.models.base import HitType, Kind, Result, VersionStatus
from erstwhile.core.recall_block import render_recall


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


class Conflict(Result):
    """Two current facts that may not both be true."""

    first: Page
    second: Page
    reason: str | None = None


class Remembered(Page):
    """The page that a fact was stored on, and current facts that it may have been meant to replace."""

    similar: list[Hit] = []
