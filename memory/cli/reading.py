"""Commands that find and show things."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from erstwhile.cli import options as shared
from erstwhile.cli import output, rendering
from erstwhile.cli.options import (
    EmbeddingModel,
    Home,
    Json,
    Model,
    Namespace,
    Slug,
    open_memory,
    with_options,
)
from erstwhile.core.text import shorten
from erstwhile.retrieval.arguments import LIST_FILTERS, Mode, SearchArguments

if TYPE_CHECKING:
    from erstwhile import Memory, Results

commands = typer.Typer()
Text = Annotated[str, Argument(help="What to look for.")]


def _show(memory: "Memory", results: "Results", options: SearchArguments, as_json: bool, advice: str) -> None:
    output.emit(list(results), as_json, rendering.show_hits)
    if not results:
        output.note_if_unknown(memory, options["namespace"])
        place = f"namespace {options['namespace']!r}" if options["namespace"] else "the global namespace"
        hints = [advice, *(["--include-superseded searches history"] * (not options["include_superseded"]))]
        output.note(
            f"Nothing found in {place}. {'; '.join(hints)}; `erstwhile namespace list` shows what is where."
        )
    output.note_pending(results.pending)
    output.finish([], results.warnings)


@commands.command()
@with_options()
def query(
    text: Text,
    options: SearchArguments,
    mode: Annotated[Mode, Option(help="research adds grep to semantic.")] = "hybrid",
    embedding_model: EmbeddingModel = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Search by keywords and meaning together, or fetch a [[slug]]."""
    with open_memory(home, embedding_model=embedding_model) as memory:
        _show(memory, memory.query(text, mode=mode, **options), options, as_json, "Try other words")


@commands.command()
@with_options()
def search(text: Text, options: SearchArguments, home: Home = None, as_json: Json = False) -> None:
    """Search by keywords alone (BM25)."""
    with open_memory(home) as memory:
        _show(
            memory,
            memory.search(text, **options),
            options,
            as_json,
            "`erstwhile query` also searches by meaning",
        )


@commands.command()
@with_options()
def grep(
    options: SearchArguments,
    pattern: Text = "",
    regex: Annotated[bool, Option("--regex", help="The pattern is a regular expression.")] = False,
    glob: Annotated[str | None, Option(help="Only slugs or paths like meetings/2026-*.md.")] = None,
    ignore_case: Annotated[bool, Option("--ignore-case", "-i", help="Match either case.")] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Find exact text, or pages by a glob."""
    if not pattern and not glob:
        raise typer.BadParameter("Give a pattern, --glob, or both.")
    with open_memory(home) as memory:
        results = memory.grep(pattern, regex=regex, glob=glob, ignore_case=ignore_case, **options)
        _show(memory, results, options, as_json, "-i matches either case")


@commands.command()
@with_options()
def ask(
    question: str, options: SearchArguments, model: Model = None, home: Home = None, as_json: Json = False
) -> None:
    """Answer a question across pages, with numbered citations."""
    with open_memory(home, model=model) as memory:
        answer = memory.ask(question, **options)
    output.emit(answer, as_json, rendering.show_answer)
    output.finish([], answer.warnings)


@commands.command()
def get(
    slug: Slug,
    version: Annotated[int | None, Option(help="An earlier version.")] = None,
    as_of: shared.AsOf = None,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show a fact or note with its sources, or all that holds about an entity."""
    with open_memory(home) as memory:
        output.emit(
            memory.get(slug, namespace=namespace, version=version, as_of=as_of), as_json, rendering.show_page
        )


@commands.command("list")
@with_options(LIST_FILTERS)
def list_pages(
    options: dict[str, Any],
    type: Annotated[Literal["fact", "note"] | None, Option(help="Only facts, or only notes.")] = None,
    limit: shared.Limit = None,
    offset: shared.Offset = 0,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List the current pages."""
    with open_memory(home) as memory:
        found = memory.list_pages(namespace=namespace, type=type, limit=limit, offset=offset, **options)
    rows = [
        (
            p.slug,
            f"v{p.version}"
            + (" upcoming" if p.upcoming else "" if p.status == "current" else f" {p.status}"),
            f"{p.valid_from:%Y-%m-%d}",
            shorten(p.summary, 100),
        )
        for p in found
    ]
    empty = "No pages here. `erstwhile namespace list` shows what is where."
    output.emit(found, as_json, lambda _: output.table(("Page", "Version", "Since", "Summary"), rows, empty))


@commands.command()
def history(slug: Slug, namespace: Namespace = None, home: Home = None, as_json: Json = False) -> None:
    """Show a page's versions as a timeline."""
    with open_memory(home) as memory:
        output.emit(memory.history(slug, namespace=namespace), as_json, rendering.show_history)


@commands.command()
def conflicts(namespace: Namespace = None, home: Home = None, as_json: Json = False) -> None:
    """List pairs of current facts that may not both be true."""
    with open_memory(home) as memory:
        output.emit(memory.conflicts(namespace=namespace), as_json, rendering.show_conflicts)
