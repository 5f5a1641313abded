"""Reports on extraction and its queue."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import Field

from erstwhile.core.models.base import Result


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
    cost: float = Field(
        default=0, description="In US dollars. A model that litellm has no price for adds none."
    )
    errors: list[str] = []


class Failure(Result):
    """A window whose extraction failed. Background workers leave those that are set aside."""

    namespace: str | None
    session_id: str
    turns: int
    attempts: int
    error: str
    set_aside: bool
    retry_at: datetime | None = Field(default=None, description="When a background worker tries again.")


class RejectedFact(Result):
    """What an extractor proposed, and why it wasn't stored."""

    text: str
    quote: str
    reason: str
    detail: str | None = Field(default=None, description="The word or number at fault.")
    namespace: str | None
    session_id: str
    turn_id: str
    extractor: str
    rejected_at: datetime


class NamespaceSettings(Result):
    namespace: str | None
    instructions: str | None = Field(description="What to record or leave out, in words for the model.")
    daily_tokens: int | None = Field(description="Model calls wait once this many are used in a UTC day.")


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
    cost: float = Field(default=0, description="In US dollars, as far as litellm knows the model's price.")
    tokens_today: int = 0
    cost_today: float = 0
    over_budget: list[str] = Field(default=[], description="Namespaces that have used their `daily_tokens`.")


class Progress(Result):
    stage: Literal["reading", "extracting", "embedding"]
    done: int
    total: int


OnProgress = Callable[[Progress], None]
