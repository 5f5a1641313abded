"""What an extractor is given and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from erstwhile.core.models.base import Kind
from erstwhile.llm.meter import Meter

Relation = Literal["new", "duplicate", "supersedes", "corrects", "conflicts"]


@dataclass(frozen=True)
class WindowTurn:
    number: int
    role: str
    speaker: str | None
    content: str
    said_at: datetime


@dataclass(frozen=True)
class Window:
    earlier: Sequence[WindowTurn]
    turns: Sequence[WindowTurn]


@dataclass(frozen=True)
class Evidence:
    turn: int
    quote: str


@dataclass(frozen=True)
class ProposedFact:
    text: str
    kind: Kind
    topic: str
    evidence: Sequence[Evidence]
    rationale: str | None = None
    # These are for text that was lifted from a turn and may not stand alone.
    lifted: bool = False
    about_speaker: bool = False
    context: str = ""
    refers_back: bool = False


@dataclass(frozen=True)
class Statement:
    """A fact, held or new, as reconciling sees it."""

    id: int
    text: str
    speaker: str | None
    said_at: datetime
    session: int | None = None
    turn: int | None = None
    turn_text: str = ""
    previous: Sequence[str] = ()


@dataclass(frozen=True)
class Comparison:
    """A new fact, and the held facts and earlier new ones that it may relate to."""

    new: Statement
    proposed: ProposedFact
    candidates: Sequence[Statement]


@dataclass(frozen=True)
class Verdict:
    relation: Relation = "new"
    targets: Sequence[int] = ()
    reason: str | None = None
    text: str | None = None  # The fact rewritten with what its target supplies.


class Extractor(Protocol):
    name: str
    uses_network: bool

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]: ...

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        """Verdicts by the new fact's id. A fact without one is new."""
