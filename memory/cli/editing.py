"""Commands that change facts and notes."""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from erstwhile.cli import output
from erstwhile.cli.options import (
    AnyNamespace,
    EmbeddingModel,
    Home,
    Json,
    Namespace,
    Slug,
    open_memory,
)
from erstwhile.cli.rendering import show_history, show_page, show_synced
from erstwhile.core import limits
from erstwhile.core.kinds import Kind

if TYPE_CHECKING:
    from erstwhile.core.models.ingestion import SyncReport

commands = typer.Typer()
collection_commands = typer.Typer(
    help="Folders of Markdown notes that are kept in sync.", no_args_is_help=True
)
commands.add_typer(collection_commands, name="collection")
Seen = Annotated[
    int | None, Option(help="The version that you saw. It is refused if that is no longer current.")
]


@commands.command()
def remember(
    text: Annotated[str, Argument(help="One sentence that stands alone.")],
    kind: Annotated[Kind | None, Option(help="The kind of fact.")] = None,
    slug: Annotated[str | None, Option(help="The page to store it on.")] = None,
    supersedes: Annotated[str | None, Option(help="The slug of the fact that it replaces.")] = None,
    timestamp: Annotated[str | None, Option(help="When it was said, as an ISO date or time.")] = None,
    source: Annotated[str | None, Option(help="Where it came from, in words.")] = None,
    quote: Annotated[str | None, Option(help="The exact words that it rests on.")] = None,
    session_id: Annotated[
        str | None, Option("--session-id", "--session", help="The session that holds the quote.")
    ] = None,
    about: Annotated[
        list[str] | None, Option(help="A subject; repeat it for more. people/NAME makes a new one.")
    ] = None,
    valid_from: Annotated[
        str | None, Option(help="When it starts to hold. Default: when it was said.")
    ] = None,
    valid_to: Annotated[str | None, Option(help="When it runs out.")] = None,
    occurred_at: Annotated[str | None, Option(help="When it happened, for an event.")] = None,
    owner: Annotated[str | None, Option(help="Whose action item it is.")] = None,
    due: Annotated[str | None, Option(help="When the action item is due.")] = None,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Store a fact as given."""
    with open_memory(home) as memory:
        page = memory.remember(
            text,
            namespace=namespace,
            kind=kind,
            slug=slug,
            supersedes=supersedes,
            timestamp=timestamp,
            source=source,
            quote=quote,
            session_id=session_id,
            about=about,
            valid_from=valid_from,
            valid_to=valid_to,
            occurred_at=occurred_at,
            owner=owner,
            due=due,
        )
    output.emit(page, as_json, show_page)


@commands.command()
def put(
    slug: Slug,
    file: Annotated[Path, Argument(help="A Markdown file; - reads standard input.")] = Path("-"),
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Store a Markdown note, keeping its earlier text as history."""
    from erstwhile.transcripts.containers import opened

    with opened(sys.stdin.buffer if str(file) == "-" else file) as document, document.named_in_errors():
        markdown = document.whole_text(limits.NOTE_CHARS)
    with open_memory(home) as memory:
        page = memory.put(slug, markdown, namespace=namespace)
    output.emit(page, as_json, lambda _: output.say(f"Stored {page.slug}, version {page.version}."))


@commands.command()
def correct(
    slug: Slug,
    text: str,
    version: Seen = None,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Replace a fact that was a mistake."""
    with open_memory(home) as memory:
        output.emit(memory.correct(slug, text, namespace=namespace, version=version), as_json, show_page)


@commands.command()
def retract(
    slug: Slug, version: Seen = None, namespace: Namespace = None, home: Home = None, as_json: Json = False
) -> None:
    """Withdraw a fact that was a mistake. It stays in history."""
    with open_memory(home) as memory:
        page = memory.retract(slug, namespace=namespace, version=version)
    output.emit(page, as_json, lambda _: show_history([page]))


@commands.command()
def restore(
    slug: Slug, version: int, namespace: Namespace = None, home: Home = None, as_json: Json = False
) -> None:
    """Undo a wrong supersede. The newer fact stays current, on a page of its own."""
    with open_memory(home) as memory:
        page = memory.restore(slug, version, namespace=namespace)
        output.emit(page, as_json, lambda _: show_history(memory.history(slug, namespace=namespace)))


@commands.command()
def settle(
    keep: Annotated[str, Argument(help="The slug of the fact that is true.")],
    other: Annotated[str, Argument(help="The slug of the fact that it conflicts with.")],
    keep_both: Annotated[bool, Option("--keep-both", help="Both are true.")] = False,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Settle a conflict."""
    with open_memory(home) as memory:
        output.emit(memory.settle(keep, other, namespace=namespace, keep_both=keep_both), as_json, show_page)


@collection_commands.command("add")
def add_collection(
    name: str,
    path: Path,
    chunk_by: Annotated[
        Literal["heading", "paragraph", "size"] | None, Option(help="Default: heading.")
    ] = None,
    namespace: Namespace = None,
    embedding_model: EmbeddingModel = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Attach a folder or Obsidian vault, and index it."""
    with open_memory(home, embedding_model=embedding_model) as memory, output.progress() as progress:
        report = memory.add_collection(
            name, path, namespace=namespace, chunk_by=chunk_by, on_progress=progress
        )
    _report(report, as_json)


@collection_commands.command("list")
def list_collections(namespace: AnyNamespace = None, home: Home = None, as_json: Json = False) -> None:
    """List the attached folders."""
    with open_memory(home) as memory:
        found = memory.collections(namespace=namespace)
    rows = [(each.name, each.namespace or "@global", each.path) for each in found]
    output.emit(
        found, as_json, lambda _: output.table(("Collection", "Namespace", "Folder"), rows, "No collections.")
    )


@collection_commands.command("remove")
def remove_collection(name: str, namespace: Namespace = None, home: Home = None) -> None:
    """Stop syncing a folder. Its notes become history."""
    with open_memory(home) as memory:
        memory.remove_collection(name, namespace=namespace)
    output.note(f"Detached {name}. Its notes are kept as history.")


@commands.command()
@collection_commands.command("sync")
def sync(
    watch: Annotated[bool, Option("--watch", help="Keep syncing as files change, until Ctrl-C.")] = False,
    collection: Annotated[str | None, Option(help="Only this collection.")] = None,
    namespace: AnyNamespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Pick up changes in collections' folders."""

    def show_change(report: "SyncReport") -> None:
        if report.added or report.changed or report.removed or report.failed_files:
            with suppress(typer.Exit):
                _report(report, as_json)

    with open_memory(home) as memory:
        with output.progress() as progress:
            report = memory.sync(namespace=namespace, collection=collection, on_progress=progress)
        with suppress(*[typer.Exit] * watch):
            _report(report, as_json)
        if watch:
            output.note("Watching for changes. Ctrl-C stops.")
            with suppress(KeyboardInterrupt):
                memory.watch(
                    threading.Event(), namespace=namespace, collection=collection, on_sync=show_change
                )


def _report(report: "SyncReport", as_json: bool) -> None:
    output.emit(report, as_json, show_synced)
    sys.stdout.flush()
    output.finish(report.failed_files, report.warnings)
