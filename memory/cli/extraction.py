"""Commands that steer a namespace's extraction, and show what it refused."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from erstwhile.cli import output
from erstwhile.cli.options import Home, Json, Limit, Namespace, Offset, open_memory
from erstwhile.cli.rendering_overviews import show_rejected

if TYPE_CHECKING:
    from erstwhile import NamespaceSettings

commands = typer.Typer()


@commands.command()
def configure(
    instructions: Annotated[
        str | None, Option(help="What the model should record or leave out. '' clears it.")
    ] = None,
    daily_tokens: Annotated[
        int | None, Option(min=0, help="Extraction waits once this many tokens are used in a UTC day.")
    ] = None,
    no_daily_tokens: Annotated[bool, Option("--no-daily-tokens", help="Lift the cap.")] = False,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show or change one namespace's own settings. `config` holds those of the whole store."""
    if no_daily_tokens and daily_tokens is not None:
        raise typer.BadParameter("Give --daily-tokens or --no-daily-tokens, not both.")
    with open_memory(home) as memory:
        settings = memory.configure(
            namespace=namespace,
            instructions=... if instructions is None else instructions or None,
            daily_tokens=... if daily_tokens is None and not no_daily_tokens else daily_tokens,
        )
    output.emit(settings, as_json, _show_settings)


def _show_settings(settings: "NamespaceSettings") -> None:
    cap = "no cap" if settings.daily_tokens is None else f"{settings.daily_tokens:,}"
    output.table(("", ""), [("Instructions", settings.instructions or "none"), ("Daily tokens", cap)], "")


@commands.command()
def rejected(
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List the proposed facts that failed a check, newest first, with the reasons."""
    with open_memory(home) as memory:
        output.emit(memory.rejected(namespace=namespace, limit=limit, offset=offset), as_json, show_rejected)
