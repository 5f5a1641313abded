"""Pages and hits, with their sources."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from pydantic import Field

from erstwhile.core.kinds import HitType, Kind
from erstwhile.core.models.base import ActionState, Basis, Precision, Result, VersionStatus
from erstwhile.core.recall_block import render_recall

AWAITING_VECTORS = "passages can be found only by keyword until `erstwhile process` has run."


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
    about: list[str] = Field(default=[], description="The slugs of its subjects, the chief one first.")
    speaker: str | None = Field(default=None, description="Who asserted or accepted it.")
    basis: Basis | None = Field(
        default=None, description="'reported' is the assistant's word on its own work."
    )
    said_at: datetime | None = None
    upcoming: bool = Field(default=False, description="It is announced, and holds from `valid_from`.")
    occurred_at: datetime | None = Field(default=None, description="Set for an event.")
    occurred_precision: Precision | None = None
    owner: str | None = Field(default=None, description="The slug of whoever an action item falls to.")
    due: datetime | None = None
    state: ActionState | None = None
    overdue: bool = Field(default=False, description="It is open, and its due date has passed.")
    metadata: dict[str, Any] = Field(default={}, description="Its turn's.")

    @property
    def main_source(self) -> Source | None:
        """A person's words rather than the assistant's question, and those of its speaker if there are any."""
        return min(
            self.sources,
            key=lambda source: (not source.turn_id, source.speaker != self.speaker, source.role != "user"),
            default=None,
        )


class TimelineEntry(Result):
    date: str
    text: str
    slug: str | None = Field(default=None, description="The fact behind it, as slug@version.")


class Page(Entry):
    """One version of a fact or note, or what is known of an entity."""

    content: str
    aliases: list[str] = []
    links: list[str] = []
    backlinks: list[str] = []
    timeline: list[TimelineEntry] = []
    relocated: bool = Field(default=False, description="It was no mistake, and lives on as `superseded_by`.")


class Hit(Entry):
    score: float
    explain: dict[str, float] | None = Field(default=None, description="Each lane's part in the score.")
    section: str | None = Field(default=None, description="Its heading in a brief or recap.")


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
    because = f" Reason: {entry.rationale}" if entry.rationale else ""
    name = f"{entry.title}: " if entry.type == "entity" else ""
    return f"({', '.join(entry_labels(entry))}; {entry.slug}) {name}{entry.summary}{because}"


def entry_labels(entry: Entry) -> list[str]:
    source = entry.sources[0] if entry.sources else Source(quote="")
    said_at = entry.said_at or entry.valid_from
    labels = [entry.status, entry.kind or entry.type, f"{said_at:%Y-%m-%d}", *time_labels(entry)]
    if getattr(entry, "section", None) in (
        "Overdue",
        "Goal",
        "Last reply",
    ):  # The others' labels say as much.
        labels.append(getattr(entry, "section", "").lower())
    if entry.basis == "reported":
        labels.append("reported by the assistant")
    elif entry.type != "entity" and (
        who := entry.speaker or ("user" if entry.basis and source.role else source.role)
    ):
        labels.append(f"said by {who}")
    if entry.conflicts_with:
        labels.append(f"conflicts with {', '.join(entry.conflicts_with)}")
    return labels


_EVENT_DATES = {"day": "on %Y-%m-%d", "week": "in the week of %Y-%m-%d", "month": "in %Y-%m", "year": "in %Y"}


def time_labels(entry: Entry) -> list[str]:
    """An entry's state and dates in words, other than when it was said."""
    labels: list[str] = [entry.state] if entry.state else []
    if entry.due:
        labels.append(f"due {entry.due:%Y-%m-%d}")
    if entry.occurred_at:
        labels.append(entry.occurred_at.strftime(_EVENT_DATES[entry.occurred_precision or "day"]))
    elif entry.said_at and abs(entry.valid_from - entry.said_at) >= timedelta(hours=1):
        labels.append(f"{'not in force until' if entry.upcoming else 'from'} {entry.valid_from:%Y-%m-%d}")
    if entry.valid_to:
        labels.append(f"until {entry.valid_to:%Y-%m-%d}")
    return labels


class Conflict(Result):
    """Two current facts that may not both be true."""

    first: Page
    second: Page
    reason: str | None = None


class Remembered(Page):
    """The page that a fact was stored on, and current facts that it may have been meant to replace."""

    similar: list[Hit] = []


class Entity(Result):
    """A person, company, project, place or topic. `get(slug)` gives its page."""

    slug: str
    name: str
    title: str = Field(description="The name again, as on its page.")
    wing: str
    namespace: str | None
    aliases: list[str] = []
    merged: list[str] = Field(default=[], description="The slugs of the entities merged into it.")
    facts: int = Field(default=0, description="How many current facts are about it.")


class Change(Result):
    at: datetime
    before: Page | None = Field(description="None for a new fact.")
    after: Page | None = Field(description="None for a withdrawn one.")

    @property
    def what(self) -> str:
        """What happened, in a word."""
        if not self.before:
            return "new"
        if not self.after:
            return "withdrawn" if self.before.status == "retracted" else "ended"
        if self.after.state and self.after.state != self.before.state:
            return "reopened" if self.before.state and self.after.state == "open" else self.after.state
        return "corrected" if self.before.status == "retracted" else "changed"
