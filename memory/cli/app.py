"""Puts the commands together."""

from typing import Annotated

import typer

from erstwhile import __version__
from erstwhile.cli import (
    agents,
    capturing,
    demo,
    editing,
    entities,
    extraction,
    overviews,
    reading,
    serving,
    settings,
    upkeep,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def erstwhile(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Conversation memory for agents: cited, versioned, namespaced facts. Start with `erstwhile demo`."""


for module in (
    demo,
    capturing,
    reading,
    overviews,
    entities,
    editing,
    extraction,
    upkeep,
    settings,
    serving,
    agents,
):
    app.add_typer(module.commands)
