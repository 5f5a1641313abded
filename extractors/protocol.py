"""What an extractor is given and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, Protocol

from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState, Basis, Precision
from erstwhile.llm.meter import Meter

Relation = Literal["new", "duplicate", "refines", "supersedes", "corrects", "conflicts"]
REPLACING = ("supersedes", "corrects")


@dataclass(frozen=True)
class WindowTurn:
    number: int
    role: str
    speaker: str | None
    content: str
    said_at: datetime
    session: int = 0  # Differs between turns only where short sessions are packed into one window.


@dataclass(frozen=True)
class Window:
    """The turns to extract from, after a few `earlier` ones that give them context."""

    earlier: Sequence[WindowTurn]
    turns: Sequence[WindowTurn]
    # The namespace's likeliest subjects, such as "people/Dana Whitfield", each with a fact about it or "".
    subjects: Mapping[str, str] = field(default_factory=dict)
    instructions: str | None = None  # The namespace's own, from `Memory.configure`.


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
    # Each is a wing and a name, such as "people/Dana Whitfield", and may end in another name: " = D.W.".
    about: Sequence[str] = ()
    valid_from: date | None = None  # Only where the words give one.
    valid_until: date | None = None  # The last day on which it holds.
    occurred_at: date | None = None  # Makes it an event, which adds to others and replaces none like it.
    precision: Precision = "day"
    owner: str | None = None  # An action item's. A name, as in `about`, with or without its wing.
    due: date | None = None
    state: ActionState | None = None  # An action item without one is open.
    basis: Basis | None = None  # Only "reported" lets a fact rest on the assistant's words alone.
    vital: bool = False  # Forgetting it could harm someone, so every brief holds it.
    previously: str | None = None  # What held until now, if the same words say so.
    # These are for text that was lifted from a turn and may not stand alone.
    lifted: bool = False
    about_speaker: bool = False
    context: str = ""  # Words from around it that say what it is about.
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
    kind: Kind = "fact"
    topic: str = ""
    context: str = ""
    valid_from: date | None = None
    valid_until: date | None = None
    occurred_at: date | None = None
    due: date | None = None
    state: ActionState | None = None
    place: int = 0  # Orders statements, also where a wrong clock put `said_at` out of order.
    precision: Precision = "day"  # Of `occurred_at`.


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
    rest: str | None = None  # The part of the first target that still holds, to be kept as a fact.
    done: Sequence[int] = ()  # Action items that the fact shows to be done, whatever its relation.
    dropped: Sequence[int] = ()


class Extractor(Protocol):
    """Finds facts and judges how they relate. Its quotes are checked, whatever it is."""

    name: str
    uses_network: bool  # If so, several windows are extracted at once, in threads.

    def extract(self, window: Window, meter: Meter) -> list[ProposedFact]: ...

    def reconcile(self, comparisons: Sequence[Comparison], meter: Meter) -> dict[int, Verdict]:
        """Verdicts by the new fact's id. A fact without one is new."""
