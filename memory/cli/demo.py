"""A tour of the main job, on a bundled transcript of two invented clients."""

import tempfile
from importlib.resources import as_file, files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from erstwhile.cli import output
from erstwhile.cli.capturing import BUILTIN_NOTICE
from erstwhile.cli.options import Model, open_memory
from erstwhile.cli.output import say
from erstwhile.cli.rendering import show_hits, show_page, show_processed
from erstwhile.cli.rendering_overviews import show_actions
from erstwhile.core.text import counted

if TYPE_CHECKING:
    from erstwhile import Memory

commands = typer.Typer()
_QUESTION = "what did we decide about pricing?"


@commands.command()
def demo(
    model: Model = None,
    home: Annotated[
        Path | None, typer.Option(help="Keep the demo's store here. Default: a temporary folder.")
    ] = None,
) -> None:
    """Ingest two invented clients' conversations, and show who is who, what is open and what was decided."""
    errors = []
    with tempfile.TemporaryDirectory(prefix="erstwhile-demo-") as scratch:
        # A store of its own, even where the environment names servers.
        folder = home or Path(scratch)
        with open_memory(
            folder, model=model, database_url=f"sqlite:///{folder.resolve() / 'erstwhile.db'}", chroma_url=""
        ) as memory:
            for client in ("acme", "borealis"):
                _announce(f"ingest {client}.jsonl --namespace {client}")
                with (
                    as_file(files("erstwhile.cli") / f"{client}.jsonl") as path,
                    output.progress() as progress,
                ):
                    report = memory.ingest(path, namespace=client, on_progress=progress)
                say(f"Captured {counted(report.turns, 'new turn')} in {counted(report.sessions, 'session')}.")
                show_processed(report)
                say()
                errors += report.errors if report.failed else []
            _show_people_and_actions(memory)
            for title, client, limit, with_history in (
                ("The current decision", "acme", 1, False),
                ("What it replaced", "acme", 2, True),
                ("The other client sees only its own", "borealis", 2, True),
            ):
                say(title, "bold")
                _announce(
                    f'query "{_QUESTION}" --namespace {client} --kind decision --limit {limit}'
                    + " --include-superseded" * with_history
                )
                results = memory.query(
                    _QUESTION, namespace=client, kind="decision", limit=limit, include_superseded=with_history
                )
                show_hits(results)
            if not memory.config()["model"]:
                output.note(BUILTIN_NOTICE)
    output.finish(list(dict.fromkeys(errors)), results.warnings)


def _show_people_and_actions(memory: "Memory") -> None:
    for person in memory.entities("people", namespace="acme")[:1]:
        say("A person's page", "bold")
        _announce(f"get {person.slug} --namespace acme")
        show_page(memory.get(person.slug, namespace="acme"))
        say()
    say("What is still open", "bold")
    _announce("actions --namespace acme")
    show_actions(memory.actions(namespace="acme"))
    say()


def _announce(command: str) -> None:
    say(f"$ erstwhile {command}", "blue")
