"""Commands that look after the store."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from erstwhile.cli import output
from erstwhile.cli.options import (
    AnyNamespace,
    EmbeddingModel,
    Home,
    Json,
    Model,
    Namespace,
    open_memory,
)
from erstwhile.cli.output import say
from erstwhile.cli.rendering import show_status
from erstwhile.core.scope import GLOBAL
from erstwhile.core.text import counted, shorten

if TYPE_CHECKING:
    from erstwhile.core.models.upkeep import EraseReport, Problem, TransferReport

commands = typer.Typer()
namespace_commands = typer.Typer(
    help="Namespaces: clients, projects or other privacy boundaries.", no_args_is_help=True
)
commands.add_typer(namespace_commands, name="namespace")


@commands.command()
def status(namespace: AnyNamespace = None, home: Home = None, as_json: Json = False) -> None:
    """Show the backlog, errors, rejected facts and spending."""
    with open_memory(home) as memory:
        output.emit(memory.status(namespace=namespace), as_json, show_status)


@namespace_commands.command("list")
def list_namespaces(namespace: AnyNamespace = None, home: Home = None, as_json: Json = False) -> None:
    """List the namespaces, with counts."""
    with open_memory(home) as memory:
        found = memory.namespaces(namespace=namespace)
    rows = [(each.name, each.facts, each.notes, each.sessions, each.turns) for each in found]
    empty = "Nothing is stored yet. Try `erstwhile ingest FILE --namespace NAME`."
    output.emit(
        found,
        as_json,
        lambda _: output.table(("Namespace", "Facts", "Notes", "Sessions", "Turns"), rows, empty),
    )


@commands.command()
def reindex(
    namespace: AnyNamespace = None,
    embedding_model: EmbeddingModel = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Embed everything afresh, as after changing the embedding model."""
    with open_memory(home, embedding_model=embedding_model) as memory, output.progress() as progress:
        report = memory.reindex(namespace=namespace, on_progress=progress)
    output.emit(report, as_json, lambda _: say(f"Embedded {counted(report.embedded, 'passage')}."))
    output.finish(report.errors)


@commands.command()
def doctor(
    fix: Annotated[bool, Option("--fix", help="Repair what can be repaired.")] = False,
    try_model: Annotated[bool, Option("--try-model", help="Also send the model a tiny request.")] = False,
    model: Model = None,
    namespace: AnyNamespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Check the database, version chains, quotes and both indexes."""

    def show(problems: list["Problem"]) -> None:
        for problem in problems:
            say(
                f"{'Fixed' if problem.fixed else 'Problem'} ({problem.check}): {problem.message}",
                "green" if problem.fixed else "red",
            )
        if not problems:
            say("The database, version chains, quotes and both indexes are sound.", "green")
        if try_model and all(problem.check != "model" for problem in problems):
            say("The model answers.", "green")
        if not fix and any(problem.check != "model" for problem in problems):
            output.note("`erstwhile doctor --fix` repairs what it can.")

    try_model |= model is not None
    with open_memory(home, model=model) as memory:
        found = memory.doctor(namespace=namespace, fix=fix, try_model=try_model)
        if not found:
            output.note_if_unknown(memory, namespace)
    output.emit(found, as_json, show)
    raise typer.Exit(int(not all(problem.fixed for problem in found)))


@commands.command()
def erase(
    namespace: Namespace = None,
    session_id: Annotated[str | None, Option("--session-id", "--session", help="Only this session.")] = None,
    slug: Annotated[str | None, Option("--slug", "--page", help="Only this page.")] = None,
    person: Annotated[
        str | None, Option("--person", help="Only this person: their turns, facts and names.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask.")] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Remove a namespace, session, page or person for good."""

    def describe(report: "EraseReport") -> str:
        counts = _counts(report, "session", "turn", "page", "version")
        subjects = f", {counted(report.entities, 'named subject')}" if report.entities else ""
        redacted = f", and words in {counted(report.redacted_turns, 'turn')}" if report.redacted_turns else ""
        return f"{counts}{subjects}{redacted} from {namespace or GLOBAL}"

    def warn(report: "EraseReport") -> None:
        if report.dry_run and report.slugs:
            output.note(
                f"These pages would lose some or all of their versions: {shorten(', '.join(report.slugs), 2_000)}"
            )
        for warning in report.warnings:
            output.note(warning)

    with open_memory(home) as memory:
        run = partial(memory.erase, namespace=namespace, session_id=session_id, slug=slug, person=person)
        if not (yes or dry_run):
            warn(plan := run(dry_run=True))
            typer.confirm(f"Erase {describe(plan)}? It can't be undone.", abort=True, err=True)
        report = run(dry_run=dry_run)
    output.emit(
        report, as_json, lambda _: say(f"{'Would erase' if dry_run else 'Erased'} {describe(report)}.")
    )
    warn(report)


def _counts(report: "EraseReport | TransferReport", *nouns: str) -> str:
    numbers = {noun: getattr(report, f"{noun}s") for noun in nouns}
    return ", ".join(counted(number, noun) for noun, number in numbers.items() if number) or "nothing"


def _transferred(verb: str, report: "TransferReport") -> str:
    left_out = ", ".join(f"{what} ({number:,})" for what, number in report.left_out.items())
    done = (
        f"{verb} {_counts(report, 'turn', 'page', 'version')} in {counted(report.namespaces, 'namespace')}."
    )
    return f"{done} Left out: {left_out}." if left_out else done


@commands.command()
def export(
    target: Annotated[
        Path, Argument(help="A file, or with --markdown a new folder; - is standard output.")
    ] = Path("-"),
    namespace: Namespace = None,
    all_namespaces: Annotated[bool, Option("--all", "--all-namespaces", help="The whole store.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Write a vault that Obsidian opens.")] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Write a namespace or the whole store as JSON Lines, with history and sources."""
    with open_memory(home) as memory:
        if (
            namespace is None
            and not all_namespaces
            and any(each.name != GLOBAL for each in memory.namespaces())
        ):
            raise typer.BadParameter(
                f"Say what to export: --namespace NAME (or {GLOBAL}), or --all for the whole store."
            )
        if (to_stdout := str(target) == "-") and (reconfigure := getattr(sys.stdout, "reconfigure", None)):
            reconfigure(encoding="utf-8")
        report = memory.export(
            sys.stdout if to_stdout else target,
            namespace=namespace,
            all_namespaces=all_namespaces,
            markdown=markdown,
        )
    output.emit(report, as_json and not to_stdout, lambda _: output.note(_transferred("Exported", report)))


@commands.command("import")
def import_(
    source: Annotated[Path, Argument(help="An export, or mem0's memories as JSON; - reads standard input.")],
    namespace: Annotated[
        str | None, Option("--namespace", "-n", help="Renames a lone namespace, or picks one.")
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Read an export. It goes in whole or not at all."""
    with open_memory(home) as memory, output.progress() as progress:
        report = memory.import_(
            sys.stdin.buffer if str(source) == "-" else source, namespace=namespace, on_progress=progress
        )
    output.emit(report, as_json, lambda _: say(_transferred("Imported", report)))
