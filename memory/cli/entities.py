"""Commands on the people, companies, projects, places and topics that facts are about."""

from typing import Annotated

import typer
from typer import Argument, Option

from erstwhile.cli import output
from erstwhile.cli.options import Home, Json, Namespace, open_memory
from erstwhile.cli.rendering_overviews import show_entities

commands = typer.Typer()
Named = Annotated[str, Argument(help="An entity's slug, name or alias.")]


@commands.command()
def entities(
    wing: Annotated[str | None, Option(help="Only people, companies, projects, places or topics.")] = None,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List who and what the facts are about. `get` shows one's page."""
    with open_memory(home) as memory:
        found = memory.entities(wing, namespace=namespace)
        output.emit(found, as_json, show_entities)
        if not found:
            output.note_if_unknown(memory, namespace)


@commands.command()
def alias(
    slug: Named, name: str, namespace: Namespace = None, home: Home = None, as_json: Json = False
) -> None:
    """Give an entity another name."""
    with open_memory(home) as memory:
        output.emit(memory.alias(slug, name, namespace=namespace), as_json, lambda one: show_entities([one]))


@commands.command()
def merge(
    keep: Named, other: Named, namespace: Namespace = None, home: Home = None, as_json: Json = False
) -> None:
    """Make two entities one, under the name of the first. `unmerge` undoes it."""
    with open_memory(home) as memory:
        output.emit(memory.merge(keep, other, namespace=namespace), as_json, lambda one: show_entities([one]))


@commands.command()
def unmerge(slug: Named, namespace: Namespace = None, home: Home = None, as_json: Json = False) -> None:
    """Undo a merge, named by either side."""
    with open_memory(home) as memory:
        output.emit(memory.unmerge(slug, namespace=namespace), as_json, lambda one: show_entities([one]))
