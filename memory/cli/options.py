"""Options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer
from typer import Option

from erstwhile.core.errors import InvalidInputError

if TYPE_CHECKING:
    from erstwhile import Memory
    from erstwhile.retrieval.options import SearchArguments

KindName = Literal["decision", "preference", "fact", "action_item"]

Home = Annotated[
    Path | None, Option(help="The data folder. Default: $ERSTWHILE_HOME, or your user data folder.")
]
Namespace = Annotated[
    str | None, Option("--namespace", "-n", help="The client or project. Default: the global one.")
]
AnyNamespace = Annotated[str | None, Option("--namespace", "-n", help="Only this namespace. Default: all.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Model = Annotated[str | None, Option(help="A litellm model, such as anthropic/claude-sonnet-4-5.")]
EmbeddingModel = Annotated[str | None, Option(help="A sentence-transformers model.")]
Slug = Annotated[str, typer.Argument(help="A page, such as decisions/pricing.")]
Kind = Annotated[KindName | None, Option(help="The kind of fact.")]
Wing = Annotated[str | None, Option(help="Only this wing, the first part of a slug.")]
Collection = Annotated[str | None, Option(help="Only this collection.")]
Tags = Annotated[list[str] | None, Option("--tags", "--tag", help="Only notes with all of these tags.")]
WithHistory = Annotated[bool, Option("--include-superseded", help="Include what was replaced or retracted.")]
AsOf = Annotated[str | None, Option(help="What was true at this ISO date or time.")]


def open_memory(home: Path | None, **settings: Any) -> "Memory":
    from erstwhile import Memory

    return Memory(home, **settings)


def listed(values: list[str] | None) -> list[str]:
    """A list may be given by repeating the option, or with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def _search_options(
    namespace: Namespace = None,
    include_global: Annotated[
        bool, Option("--include-global", help="Search the global namespace too.")
    ] = False,
    limit: Annotated[int, Option(min=1, help="The most hits.")] = 10,
    include_superseded: WithHistory = False,
    as_of: AsOf = None,
    since: Annotated[str | None, Option(help="Only what was said from this ISO date or time.")] = None,
    until: Annotated[str | None, Option(help="Only what was said up to this ISO date or time.")] = None,
    types: Annotated[
        list[str] | None, Option("--types", "--type", help="Any of fact, note and turn.")
    ] = None,
    kind: Kind = None,
    wing: Wing = None,
    collection: Collection = None,
    tags: Tags = None,
    token_budget: Annotated[int, Option(min=0, help="The most tokens in all hits; 0 lifts it.")] = 4096,
    rerank: Annotated[bool, Option("--rerank", help="Reorder with a cross-encoder.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show each lane's part in a hit.")] = False,
    short_query: Annotated[str | None, Option(help="The query in two or three keywords.")] = None,
    rephrased_query: Annotated[str | None, Option(help="The query in other words.")] = None,
    expected_answer: Annotated[str | None, Option(help="A sentence that could stand in the answer.")] = None,
) -> "SearchArguments":
    given = locals() | {"types": listed(types), "tags": listed(tags), "token_budget": token_budget or None}
    return _checked(cast("SearchArguments", given))


def _checked(arguments: "SearchArguments") -> "SearchArguments":
    from erstwhile.retrieval.options import SearchOptions

    try:
        SearchOptions.of(arguments)
    except InvalidInputError as error:
        raise typer.BadParameter(str(error)) from None
    return arguments


def with_search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command every search option, gathered into its `options` parameter."""
    shared = inspect.signature(_search_options).parameters
    own = [
        parameter for name, parameter in inspect.signature(command).parameters.items() if name != "options"
    ]

    @wraps(command)
    def wrapper(**given: Any) -> None:
        options = _search_options(**{name: given.pop(name) for name in shared})
        command(options=options, **given)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
