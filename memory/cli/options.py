"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Option

from erstwhile.core.errors import InvalidInputError
from erstwhile.retrieval.arguments import (
    DECLARED,
    PAIRS_HELP,
    Declared,
    SearchArguments,
    read_pairs,
    spread_options,
)

if TYPE_CHECKING:
    from erstwhile import Memory

Home = Annotated[
    Path | None, Option(help="The data folder. Default: $ERSTWHILE_HOME, or your user data folder.")
]
Namespace = Annotated[
    str | None, Option("--namespace", "-n", help="The client or project. Default: the global one.")
]
AnyNamespace = Annotated[str | None, Option("--namespace", "-n", help="Only this namespace. Default: all.")]
# Accepted everywhere, for shell aliases.
Unused = Annotated[str | None, Option("--namespace", "-n", hidden=True)]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Model = Annotated[str | None, Option(help="A litellm model, such as anthropic/claude-sonnet-5-5.")]
EmbeddingModel = Annotated[str | None, Option(help="A sentence-transformers model.")]
Slug = Annotated[str, typer.Argument(help="A page, such as decisions/pricing.")]
AsOf = Annotated[str | None, Option(help="What was true at this ISO date or time.")]
About = Annotated[str | None, Option(help=DECLARED["about"].help)]
Limit = Annotated[int | None, Option(min=0, help="The most to list.")]
Offset = Annotated[int, Option(min=0, help="How many to skip.")]


def open_memory(home: Path | None, **settings: Any) -> "Memory":
    from erstwhile import Memory

    return Memory(home, **settings)


def listed(values: list[str] | None) -> list[str]:
    """A list may be given by repeating the option, or with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


_OTHER_FLAGS = {"namespace": ["-n"], "types": ["--type"], "tags": ["--tag"], "session_id": ["--session"]}


def _as_flag(option: Declared) -> Any:
    flags = [f"--{option.name.replace('_', '-')}", *_OTHER_FLAGS.get(option.name, ())]
    annotation, help_text, least = option.annotation, option.help, option.least
    if option.container is list:
        annotation = list[str] | None
    elif option.container is dict:
        annotation, help_text = list[str] | None, f"{help_text} {PAIRS_HELP}"
    elif option.name == "token_budget":
        help_text, least = f"{help_text} 0 lifts it.", 0
    return Annotated[annotation, Option(*flags, help=help_text, min=least)]


def _from_flags(given: dict[str, Any]) -> dict[str, Any]:
    from erstwhile.retrieval.options import SearchOptions

    try:
        arguments = {name: _from_flag(DECLARED[name], value) for name, value in given.items()}
        SearchOptions.of(cast(SearchArguments, arguments))
    except InvalidInputError as error:
        raise typer.BadParameter(str(error)) from None
    return arguments


def _from_flag(option: Declared, value: Any) -> Any:
    if option.container:
        return listed(value) if option.container is list else read_pairs(value)
    return value or None if option.name == "token_budget" else value


def with_options(names: Iterable[str] = DECLARED) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these search options as flags, gathered into its `options` parameter."""
    return spread_options(names, _as_flag, _from_flags)
