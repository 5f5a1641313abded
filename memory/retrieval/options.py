"""The search options as a search reads them: checked and cleaned, with times in microseconds."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.kinds import HitType, Kind
from erstwhile.core.scope import GLOBAL, Scope
from erstwhile.core.settings import describe_invalid
from erstwhile.core.text import clean
from erstwhile.core.times import parse_time, to_micros
from erstwhile.retrieval.arguments import DEFAULT_LIMIT, DEFAULT_TOKEN_BUDGET, SearchArguments


def query_text(text: Any, what: str = "query") -> str:
    """The end of an overlong query is ignored: agents pass whole messages."""
    if not isinstance(text, str):
        raise InvalidInputError(f"The {what} must be a string, not {type(text).__name__}.")
    return clean(text[: limits.QUERY_CHARS]).strip()


def _micros(*, end_of_day: bool) -> BeforeValidator:
    return BeforeValidator(
        lambda when: None if when is None else to_micros(parse_time(when, end_of_day=end_of_day))
    )


_Text = Annotated[
    str | None, BeforeValidator(lambda text: None if text is None else query_text(text) or None)
]
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])


class SearchOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    namespace: str | None = None
    include_global: bool = False
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=limits.HITS)
    include_superseded: bool = False
    as_of: Annotated[int | None, _micros(end_of_day=True)] = None
    since: Annotated[int | None, _micros(end_of_day=False)] = None
    until: Annotated[int | None, _micros(end_of_day=True)] = None
    types: Annotated[list[HitType], _ONE_OR_MANY] = []
    kind: Kind | None = None
    wing: _Text = None
    collection: _Text = None
    tags: Annotated[list[str], _ONE_OR_MANY] = []
    about: _Text = None
    speaker: _Text = None
    session_id: _Text = None
    metadata: Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})] = {}
    known_at: Annotated[int | None, _micros(end_of_day=True)] = None
    min_score: float | None = Field(None, allow_inf_nan=False)
    token_budget: int | None = Field(DEFAULT_TOKEN_BUDGET, ge=1)
    rerank: bool = False
    explain: bool = False
    short_query: _Text = None
    rephrased_query: _Text = None
    expected_answer: _Text = None

    @classmethod
    def of(cls, arguments: SearchArguments) -> "SearchOptions":
        try:
            options = cls.model_validate(arguments)
        except ValidationError as error:
            raise InvalidInputError(f"Bad search option {describe_invalid(error)}.") from None
        if options.since is not None and options.until is not None and options.since > options.until:
            raise InvalidInputError("Bad search option since: it is later than until.")
        return options

    @property
    def scopes(self) -> list[Scope]:
        named = Scope.of(self.namespace)
        return [named, Scope(GLOBAL)] if self.include_global and named.name != GLOBAL else [named]
