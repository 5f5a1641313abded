"""The bodies of requests and replies. Their fields are the library's arguments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from erstwhile.core.kinds import Kind
from erstwhile.core.models.base import ActionState
from erstwhile.core.models.pages import Hit, Results
from erstwhile.retrieval.arguments import DECLARED, Declared, Mode

T = TypeVar("T")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misplaced "namespace" must not be ignored.


class NewTurn(Body):
    session_id: str
    role: str = Field(examples=["user", "assistant"])
    content: str | list[Any]
    timestamp: str | None = Field(None, examples=["2026-03-04T09:30:00Z"])
    speaker: str | None = None
    turn_id: str | None = None
    metadata: dict[str, Any] | None = None


class SessionName(Body):
    session_id: str


class Transcript(Body):
    messages: list[dict[str, Any]] = Field(examples=[[{"role": "user", "content": "We deploy on Fridays."}]])
    session_id: str | None = None
    process: bool = Field(False, description="Wait for extraction, instead of leaving it to the worker.")
    dry_run: bool = False
    timestamp: str | None = Field(None, description="When it took place, if its messages have no times.")


class Processing(Body):
    again: bool = False
    session_id: str | None = None


def as_field(option: Declared) -> Any:
    return Annotated[option.annotation, Field(description=option.help, ge=option.least, le=option.most)]


if TYPE_CHECKING:
    Filters = Body
else:
    # The namespace is a query parameter, as on every route.
    Filters = create_model(
        "Filters",
        __base__=Body,
        **{name: (as_field(each), each.default) for name, each in DECLARED.items() if name != "namespace"},
    )


class Search(Filters):
    query: str


class Query(Search):
    mode: Mode = "hybrid"


class Grep(Filters):
    pattern: str = ""
    regex: bool = False
    glob: str | None = None
    ignore_case: bool = False


class Question(Filters):
    question: str


class NewFact(Body):
    text: str
    kind: Kind | None = None
    slug: str | None = None
    supersedes: str | None = None
    timestamp: str | None = None
    source: str | None = None
    quote: str | None = None
    session_id: str | None = None
    about: list[str] | str | None = Field(None, examples=[["people/Dana Whitfield"]])
    valid_from: str | None = None
    valid_to: str | None = None
    occurred_at: str | None = None
    owner: str | None = None
    due: str | None = None


class PageName(Body):
    slug: str


class NewNote(PageName):
    markdown: str


class SeenPage(PageName):
    version: int | None = Field(
        None, description="Refused with 409 if this is no longer the current version."
    )


class Correction(SeenPage):
    text: str


class Restoration(PageName):
    version: int


class Closing(PageName):
    state: ActionState = "done"


class Alias(PageName):
    name: str


class Merger(Body):
    keep: str
    other: str


class Configuration(Body):
    instructions: str | None = Field(None, description="What the model should record or leave out.")
    daily_tokens: int | None = Field(
        None, description="Extraction waits once this many are used in a UTC day."
    )


class Settlement(Body):
    keep: str
    other: str
    keep_both: bool = False


class Erasure(Body):
    session_id: str | None = None
    slug: str | None = None
    person: str | None = Field(None, description="A slug, name, alias or first name.")
    everything: bool = Field(False, description="Must be true to erase the whole namespace.")
    dry_run: bool = False


class Found(BaseModel):
    results: list[Hit]
    pending: int = Field(description="Turns whose facts are still to be extracted.")
    degraded: bool = False
    warnings: list[str] = []

    @classmethod
    def of(cls, results: Results) -> "Found":
        return cls(
            results=results, pending=results.pending, degraded=results.degraded, warnings=results.warnings
        )


class Overview(Found):
    context: str = Field(description="The same as a block for a prompt.")

    @classmethod
    def of(cls, results: Results) -> "Overview":
        return cls(**dict(Found.of(results)), context=results.as_context())


class Paged(BaseModel, Generic[T]):
    items: list[T]
    next_offset: int | None = Field(description="Pass as `offset` for more; null at the end.")


def paged(items: Sequence[T], limit: int, offset: int) -> Paged[T]:
    """`items` starts at `offset`, and holds more than `limit` if there are more."""
    return Paged(items=list(items[:limit]), next_offset=offset + limit if len(items) > limit else None)


class Health(BaseModel):
    status: Literal["ok", "stuck", "unavailable"]
    detail: str | None = None


class Refusal(BaseModel):
    detail: str
