"""The lines of an export. docs/storage.md describes the format."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, TypeAdapter

from erstwhile.core import limits
from erstwhile.core.models.base import ChunkBy, Kind, VersionStatus
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import check_name
from erstwhile.core.slugs import check_slug
from erstwhile.core.text import storable
from erstwhile.core.times import parse_time
from erstwhile.store.pages import Ending, PageType

VERSION = 1

Text = Annotated[str, AfterValidator(lambda text: storable("A text", text, limits.NOTE_CHARS))]
Name = Annotated[str, AfterValidator(lambda name: check_name("name", name, 2 * limits.ID_CHARS))]
Slug = Annotated[str, AfterValidator(check_slug)]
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


class SourceEntry(BaseModel):
    quote: Text
    said_at: Time
    session_id: Name | None = None
    turn_id: Name | None = None
    label: Text | None = None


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


class PageLine(BaseModel):
    type: Literal["page"] = "page"
    slug: Slug
    page_type: PageType
    versions: list[VersionEntry] = Field(min_length=1)


class ConflictLine(BaseModel):
    type: Literal["conflict"] = "conflict"
    first: str
    second: str
    reason: Text | None = None


class End(BaseModel):
    """Its absence shows that the file was cut short."""

    type: Literal["end"] = "end"


Line = Header | NamespaceLine | CollectionLine | SessionLine | TurnLine | PageLine | ConflictLine | End
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])

# Fields that a stored version and its entry share by name.
PLAIN_FIELDS = (
    *("number", "content", "digest", "title", "wing", "kind", "rationale", "extractor", "reason"),
    *("collection", "path", "status", "ending"),
)


def tally(report: TransferReport, line: Line) -> None:
    report.namespaces += isinstance(line, NamespaceLine)
    report.turns += isinstance(line, TurnLine)
    if isinstance(line, PageLine):
        report.pages += 1
        report.versions += len(line.versions)
