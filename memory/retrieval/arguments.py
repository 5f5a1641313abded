"""The one declaration of the search options. The command line's, REST's and MCP's are derived from it.

It imports no library, because `erstwhile --help` reads it and pydantic would double that command's time.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from types import GenericAlias
from typing import Annotated, Any, Literal, TypedDict, TypeVar, get_args, get_origin

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.kinds import HitType, Kind
from erstwhile.core.times import When

R = TypeVar("R")

Mode = Literal["hybrid", "semantic", "research"]
DEFAULT_LIMIT = 10
DEFAULT_TOKEN_BUDGET = 4096
BRIEF_TOKEN_BUDGET = 1500


@dataclass(frozen=True)
class Declared:
    """An option's help, default and range. `DECLARED` adds its name, and its type as JSON can carry it."""

    help: str
    default: Any = None
    least: int | None = None
    most: int | None = None
    name: str = ""
    annotation: Any = None

    @property
    def container(self) -> Any:
        """`list` or `dict`, if it holds several values."""
        origins = {get_origin(each) for each in get_args(self.annotation)}
        return next(iter(origins & {list, dict}), None)


class SearchArguments(TypedDict, total=False):
    """The keywords of query, search, grep and ask. docs/search.md explains each."""

    namespace: Annotated[str | None, Declared("The client or project. Default: the global one.")]
    include_global: Annotated[bool, Declared("Search the global namespace too.", False)]
    limit: Annotated[int, Declared("The most hits.", DEFAULT_LIMIT, 1, limits.HITS)]
    include_superseded: Annotated[bool, Declared("Include what was replaced or retracted.", False)]
    as_of: Annotated[When | None, Declared("What was true at this ISO date or time.")]
    known_at: Annotated[When | None, Declared("What had been said by this ISO date or time.")]
    since: Annotated[When | None, Declared("Only what was said from this ISO date or time.")]
    until: Annotated[When | None, Declared("Only what was said up to this ISO date or time.")]
    types: Annotated[
        Sequence[HitType] | None, Declared("Any of fact, note, turn and entity. Default: all but entity.")
    ]
    kind: Annotated[Kind | None, Declared("Only this kind of fact.")]
    wing: Annotated[
        str | None, Declared("Only this wing, the first part of a slug, such as decisions or people.")
    ]
    collection: Annotated[str | None, Declared("Only this collection of notes.")]
    tags: Annotated[Sequence[str] | None, Declared("Only notes with all of these tags.")]
    about: Annotated[
        str | None,
        Declared("Only what is about this person, company, project, place or topic: a name or slug."),
    ]
    speaker: Annotated[str | None, Declared("Only what this speaker said.")]
    session_id: Annotated[str | None, Declared("Only what was said in this session.")]
    metadata: Annotated[
        Mapping[str, Any] | None, Declared("Only from turns whose metadata has these values.")
    ]
    min_score: Annotated[float | None, Declared("Leave out hits that score less.")]
    token_budget: Annotated[int | None, Declared("The most tokens in all hits.", DEFAULT_TOKEN_BUDGET, 1)]
    rerank: Annotated[bool, Declared("Reorder with a cross-encoder, which is slower.", False)]
    explain: Annotated[bool, Declared("Show each lane's part in a hit's score.", False)]
    short_query: Annotated[
        str | None, Declared("The topic in two or three keywords, as a title would put it.")
    ]
    rephrased_query: Annotated[str | None, Declared("The same question in other words.")]
    expected_answer: Annotated[
        str | None, Declared("One sentence that could stand in the answer. A guess is fine.")
    ]


def _in_json(annotation: Any) -> Any:
    if annotation == When | None:
        return str | None
    for each in get_args(annotation):
        if concrete := {Sequence: list, Mapping: dict}.get(get_origin(each)):
            return GenericAlias(concrete, get_args(each)) | None
    return annotation


DECLARED: dict[str, Declared] = {
    name: replace(hint.__metadata__[0], name=name, annotation=_in_json(hint.__origin__))
    for name, hint in SearchArguments.__annotations__.items()
}
# Those that `list_pages` takes too.
LIST_FILTERS = (
    "kind",
    "wing",
    "collection",
    "tags",
    "include_superseded",
    "as_of",
    "about",
    "speaker",
    "session_id",
    "metadata",
    "known_at",
    "since",
    "until",
)
PAIRS_HELP = "Repeat KEY=VALUE, where a value that reads as JSON is taken as that, or give a JSON object."


def read_pairs(pairs: Iterable[str] | None) -> dict[str, Any]:
    """A mapping from where only strings can be given: a command line or a URL."""
    found: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if isinstance(whole := _json_or_text(pair), dict):
            found |= whole
        elif key and equals:
            found[key] = _json_or_text(value)
        else:
            raise InvalidInputError(f"Write metadata as KEY=VALUE or a JSON object, not {pair[:60]!r}.")
    return found


def _json_or_text(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def spread_options(
    names: Iterable[str],
    annotate: Callable[[Declared], Any],
    gather: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Shows a framework one keyword for each named option, and hands them to the function as `options`."""
    added = {
        name: inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=DECLARED[name].default,
            annotation=annotate(DECLARED[name]),
        )
        for name in names
    }

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        @wraps(function)
        def wrapper(*arguments: Any, **given: Any) -> R:
            options = gather({name: given.pop(name) for name in added})
            return function(*arguments, options=options, **given)

        signature = inspect.signature(function)
        parameters = {name: each for name, each in signature.parameters.items() if name != "options"} | added
        vars(wrapper)["__signature__"] = signature.replace(parameters=list(parameters.values()))
        wrapper.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        return wrapper

    return decorate
