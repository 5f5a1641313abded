"""The lines of an export. docs/storage.md describes the format."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    TypeAdapter,
    model_validator,
)

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState, Basis, ChunkBy, Precision, VersionStatus
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import check_name
from erstwhile.core.slugs import check_slug
from erstwhile.core.text import storable
from erstwhile.core.times import parse_time
from erstwhile.entities.names import WINGS
from erstwhile.entities.resolving import checked_name
from erstwhile.store.page_tables import Ending, PageType

VERSION = 2

Text = Annotated[str, AfterValidator(lambda text: storable("A text", text, limits.NOTE_CHARS, mask=False))]
Name = Annotated[str, AfterValidator(lambda name: check_name("name", name, 2 * limits.ID_CHARS))]
Slug = Annotated[str, AfterValidator(check_slug)]
EntityName = Annotated[str, AfterValidator(checked_name)]
Time = Annotated[AwareDatetime, AfterValidator(parse_time)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Header(BaseModel):
    type: Literal["erstwhile-export"] = "erstwhile-export"
    version: int = VERSION
    namespaces: list[str]


class NamespaceLine(BaseModel):
    type: Literal["namespace"] = "namespace"
    name: str
    embedding_model: Name | None = None
    instructions: Annotated[Text, Field(max_length=limits.INSTRUCTION_CHARS)] | None = None
    daily_tokens: int | None = Field(default=None, ge=0, lt=2**62)


class CollectionLine(BaseModel):
    type: Literal["collection"] = "collection"
    name: Name
    path: Text
    chunk_by: ChunkBy


class SessionLine(BaseModel):
    type: Literal["session"] = "session"
    session_id: Name
    origin: Name | None = None
    opening: Name | None = None
    pending: list[tuple[Count, Count]] = []


class TurnLine(BaseModel):
    """Belongs to the session line before it."""

    type: Literal["turn"] = "turn"
    turn_id: Name
    role: Literal["user", "assistant", "system", "tool"]
    speaker: Name | None = None
    content: Text
    timestamp: Time
    metadata: dict[str, Any] = {}
    fingerprint: Name
    ordered_at: Time | None = None  # Where it differs from the timestamp.


class SourceEntry(BaseModel):
    quote: Text
    said_at: Time
    session_id: Name | None = None
    turn_id: Name | None = None
    label: Text | None = None
    start: Count | None = None
    asserts: bool | None = None


class VersionEntry(BaseModel):
    number: Count
    content: Text
    digest: Name
    title: Text
    wing: Text
    kind: Kind | None = None
    rationale: Text | None = None
    extractor: Text | None = None
    reason: Text | None = None
    collection: Name | None = None
    path: Text | None = None
    chunk_by: ChunkBy = "heading"
    lifted: bool = False
    completed: bool = False
    origin: Name | None = None
    status: VersionStatus
    valid_from: Time
    valid_to: Time | None = None
    superseded_by: str | None = None
    ending: Ending | None = None
    sources: list[SourceEntry] = []
    # Version 1 has none of these. Its `valid_from` and `valid_to` stand for the times.
    said_at: Time | None = None
    placed_at: Time | None = None
    ended_at: Time | None = None
    expires_at: Time | None = None
    occurred_at: Time | None = None
    occurred_precision: Precision | None = None
    due: Time | None = None
    state: ActionState | None = None
    basis: Basis | None = None
    importance: Count = 0
    about: list[Slug] = []
    owner: Slug | None = None
    topic: Text = ""
    context: Text = ""
    by_hand: bool = False
    metadata: dict[str, Any] = {}


class PageLine(BaseModel):
    type: Literal["page"] = "page"
    slug: Slug
    page_type: PageType
    versions: list[VersionEntry] = Field(min_length=1)
    stored_as: Slug | None = Field(default=None, exclude=True)  # If a credential is masked in its slug.


class ConflictLine(BaseModel):
    type: Literal["conflict"] = "conflict"
    first: str
    second: str
    reason: Text | None = None


class EntityLine(BaseModel):
    type: Literal["entity"] = "entity"
    slug: Slug
    name: EntityName
    wing: Name
    aliases: list[EntityName] = []
    merged_into: Slug | None = None
    merged_via: Slug | None = None

    @model_validator(mode="after")
    def _is_in_its_wing(self) -> Self:
        if self.wing not in WINGS:
            raise InvalidInputError(f"An entity's wing must be one of {', '.join(WINGS)}, not {self.wing!r}.")
        if not self.slug.startswith(f"{self.wing}/"):
            raise InvalidInputError(f"The entity {self.slug} is not in its wing, {self.wing}.")
        return self


class RejectionLine(BaseModel):
    type: Literal["rejection"] = "rejection"
    session_id: Name
    turn_id: Name
    text: Text
    quote: Text
    reason: Name
    detail: Text | None = None
    extractor: Text
    rejected_at: Time


class End(BaseModel):
    """Its absence shows that the file was cut short."""

    type: Literal["end"] = "end"


Line = (
    Header
    | NamespaceLine
    | CollectionLine
    | SessionLine
    | TurnLine
    | EntityLine
    | PageLine
    | ConflictLine
    | RejectionLine
    | End
)
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])

# Fields that a stored version and its entry share by name.
PLAIN_FIELDS = (
    *("number", "content", "digest", "title", "wing", "kind", "rationale", "extractor", "reason"),
    *("collection", "path", "status", "ending", "occurred_precision", "state", "basis", "importance"),
)
TIME_FIELDS = (
    "valid_from",
    "valid_to",
    "said_at",
    "placed_at",
    "ended_at",
    "expires_at",
    "occurred_at",
    "due",
)
MARKS = ("lifted", "completed", "topic", "context", "by_hand", "metadata")


def tally(report: TransferReport, line: Line) -> None:
    report.namespaces += isinstance(line, NamespaceLine)
    report.turns += isinstance(line, TurnLine)
    if isinstance(line, PageLine):
        report.pages += 1
        report.versions += len(line.versions)
