"""Commands that take conversations in and process them."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from erstwhile.cli import output
from erstwhile.cli.options import AnyNamespace, EmbeddingModel, Home, Json, Model, Namespace, open_memory
from erstwhile.cli.output import say
from erstwhile.cli.rendering import show_processed
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import counted, money

if TYPE_CHECKING:
    from erstwhile import IngestReport, Memory
    from erstwhile.core.models.ingestion import FilePreview

commands = typer.Typer()
BUILTIN_NOTICE = (
    "No model is set, so the cautious built-in extractor found these facts. An LLM does better: pass --model, "
    "or run `erstwhile config set model anthropic/claude-sonnet-5-5` (any litellm model)."
)
_FORMATS = (
    "openai, responses, anthropic, langchain, sharegpt, otel, claude-code, qwen-code, codex, gemini-cli, cursor, "
    "opencode, aider, specstory, chatgpt, claude-ai, deepseek, slack, telegram, discord, discord-text, whatsapp, "
    "vtt, otter, google-meet, zoom-chat, text, markdown, csv or note"
)
_DATED_BY = {
    "turns": "",
    "option": ", from --date",
    "heading": ", from its heading",
    "name": ", from its name",
}
_SPEAKERS_SHOWN = 12


@commands.command()
def ingest(
    paths: Annotated[
        list[Path], typer.Argument(help="Files, folders or zip archives; - reads standard input.")
    ],
    namespace: Namespace = None,
    session_id: Annotated[
        str | None, Option("--session-id", "--session", help="The session that the turns belong to.")
    ] = None,
    format: Annotated[str | None, Option(help=f"Overrides detection: {_FORMATS}.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read a date like 3/4/26.")
    ] = None,
    date: Annotated[
        str | None,
        Option(help="When a transcript without dates took place, like 2026-03-04 or 2026-03-04T09:30."),
    ] = None,
    encoding: Annotated[
        str | None, Option(help="Overrides the guess for a file that isn't Unicode, like cp1250.")
    ] = None,
    process: Annotated[bool, Option(help="Extract and embed now, or only capture.")] = True,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how each file is read and what it would cost; store nothing.")
    ] = False,
    model: Model = None,
    embedding_model: EmbeddingModel = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Capture transcripts or notes, and extract their facts. Sending one again adds only what is new."""
    from erstwhile.core.models.ingestion import IngestReport

    total = IngestReport()
    with (
        open_memory(home, model=model, embedding_model=embedding_model) as memory,
        output.progress() as progress,
    ):
        for path in paths:
            try:
                total += memory.ingest(
                    sys.stdin.buffer if str(path) == "-" else path,
                    namespace=namespace,
                    session_id=session_id,
                    format=format,
                    date_order=date_order,
                    timestamp=date,
                    encoding=encoding,
                    dry_run=dry_run,
                    process=False,
                    on_progress=progress,
                )
            except InvalidInputError as error:
                total.failed_files.append(str(error))
        if process and not dry_run and total.files:
            total += memory.process(
                namespace=namespace or "@global", retry_set_aside=False, on_progress=progress
            )
    if total.files or as_json or not total.failed_files:
        output.emit(total, as_json, lambda report: _show_ingested(report, dry_run=dry_run))
    _mention_llm_once(memory, total.windows)
    output.finish(
        [*dict.fromkeys(total.failed_files), *(total.errors if total.failed else ())],
        [*total.warnings, *(() if total.failed else total.errors)],
    )


def _show_ingested(report: "IngestReport", *, dry_run: bool) -> None:
    for preview in report.previews:
        _show_preview(preview)
    known = f" ({report.known_turns:,} already stored)" if report.known_turns else ""
    verb = "Would capture" if dry_run else "Captured"
    parts = [f"{counted(report.turns, 'new turn')}{known} in {counted(report.sessions, 'session')}"]
    if report.notes:
        parts = [*(parts if report.sessions else ()), counted(report.notes, "note")]
    say(f"{verb} {' and '.join(parts)}.")
    if dry_run:
        calls, tokens = report.estimated_calls or 0, report.estimated_tokens or 0
        cost = f", costing {money(report.estimated_cost)}" if report.estimated_cost else ""
        say(f"A model would need about {counted(calls, 'call')} and {counted(tokens, 'token')}{cost}.")
    elif report.windows or report.failed:
        show_processed(report)


def _show_preview(preview: "FilePreview") -> None:
    size = f", {counted(preview.turns, 'turn')} in {counted(preview.sessions, 'session')}"
    say(f"{preview.name}: {preview.format}{'' if preview.format == 'note' else size}", "bold")
    if speakers := [f"{name} ({turns:,})" for name, turns in preview.speakers.items()]:
        more = f" and {len(speakers) - _SPEAKERS_SHOWN:,} more" if speakers[_SPEAKERS_SHOWN:] else ""
        say(f"  Speakers: {', '.join(speakers[:_SPEAKERS_SHOWN])}{more}")
        times = dict.fromkeys(
            f"{time:%Y-%m-%d %H:%M %Z}" for time in (preview.first_at, preview.last_at) if time
        )
        say(f"  Dates:    {' to '.join(times) + _DATED_BY[preview.dated_by] if preview.dated_by else 'none'}")
    if preview.left_out:
        say(f"  Left out: {preview.describe_left_out()}")


def _mention_llm_once(memory: "Memory", windows: int) -> None:
    marker = memory.home / "notice-shown"
    if windows and not memory.config()["model"] and not marker.exists():
        output.note(BUILTIN_NOTICE)
        with suppress(OSError):
            marker.touch(0o600)


@commands.command()
def process(
    namespace: AnyNamespace = None,
    again: Annotated[
        bool, Option("--again", help="Extract stored turns again, with a better model.")
    ] = False,
    session_id: Annotated[
        str | None, Option("--session-id", "--session", help="With --again, only this session.")
    ] = None,
    model: Model = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Run pending extraction and indexing, and retry what failed or was set aside."""
    with open_memory(home, model=model) as memory, output.progress() as progress:
        report = memory.process(namespace=namespace, again=again, session_id=session_id, on_progress=progress)
    output.emit(report, as_json, show_processed)
    _mention_llm_once(memory, report.windows)
    output.finish(report.errors)


@commands.command()
def sessions(namespace: Namespace = None, home: Home = None, as_json: Json = False) -> None:
    """List the captured sessions."""
    with open_memory(home) as memory:
        found = memory.sessions(namespace=namespace)
    rows = [(each.session_id, each.turns, f"{each.started_at:%Y-%m-%d %H:%M}") for each in found]
    output.emit(
        found,
        as_json,
        lambda _: output.table(("Session", "Turns", "Started (UTC)"), rows, "No sessions in this namespace."),
    )


@commands.command()
def turns(session_id: str, namespace: Namespace = None, home: Home = None, as_json: Json = False) -> None:
    """Show a session's turns as they were stored."""
    with open_memory(home) as memory:
        found = memory.turns(session_id, namespace=namespace)
    rows = [(f"{turn.timestamp:%Y-%m-%d %H:%M}", turn.speaker or turn.role, turn.content) for turn in found]
    output.emit(found, as_json, lambda _: output.table(("", "", ""), rows, "No turns."))
