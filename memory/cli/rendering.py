"""How hits, pages, timelines and reports look."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from erstwhile.cli.output import line, note, say, table
from erstwhile.core.text import counted, money, shorten
from erstwhile.language.markup import from_markdown

if TYPE_CHECKING:
    from erstwhile.core.models.answers import Answer
    from erstwhile.core.models.ingestion import SyncReport
    from erstwhile.core.models.pages import Conflict, Entry, Hit, Page, Source
    from erstwhile.core.models.processing import ProcessReport, Status

_COLOURS = {"current": "green", "superseded": "yellow", "retracted": "red"}
_SOURCES_SHOWN = 3


def _heading(entry: "Entry", mark: str) -> None:
    if entry.type == "entity":
        line((f"{mark}{entry.title}  ", "bold"), (entry.slug, "cyan"))
        return
    version = "" if entry.type == "turn" else f" v{entry.version}"
    until = f" {entry.valid_to:%Y-%m-%d}" if entry.valid_to and entry.status != "current" else ""
    about = ", ".join(filter(None, [entry.kind or entry.type, entry.extractor and f"by {entry.extractor}"]))
    line(
        (f"{mark}{entry.slug}", "bold cyan"),
        (f"{version}  ", "dim"),
        ("upcoming", "blue") if entry.upcoming else (entry.status + until, _COLOURS[entry.status]),
        (f"  {about}", "dim"),
    )


def circumstances(entry: "Entry") -> list[str]:
    """Its state, dates and owner, in words."""
    from erstwhile.core.models.pages import time_labels

    labels = ["overdue" if entry.overdue and label == "open" else label for label in time_labels(entry)]
    if entry.owner:
        labels.append(f"owner {entry.owner}")
    if entry.basis == "reported":
        labels.append("reported by the assistant")
    return labels


def place(source: "Source") -> str:
    if source.said_at is None:
        return " > ".join(
            filter(
                None, [f"{source.path or 'line'}{':' if source.path else ' '}{source.line}", source.heading]
            )
        )
    where = f"session {source.session_id}" if source.session_id else source.label or "entered directly"
    return ", ".join(filter(None, [source.speaker or source.role, f"{source.said_at:%Y-%m-%d}", where]))


def _body(entry: "Entry", lead: str, most_sources: int | None = _SOURCES_SHOWN) -> None:
    line((entry.summary if entry.type == "fact" else shorten(entry.summary, 500), ""), lead=lead)
    if entry.rationale and entry.rationale not in entry.summary:
        line((f"Reason: {entry.rationale}", ""), lead=lead)
    if entry.type == "fact" and (labels := circumstances(entry)):
        line((", ".join(labels), "red" if entry.overdue else "yellow"), lead=lead)
    for source in entry.sources[:most_sources]:
        is_quoted = entry.type in ("fact", "entity") and (source.turn_id or source.quote != entry.summary)
        line(
            (f'"{shorten(source.quote, 500)}" ' if is_quoted else "", "italic"),
            (f"— {place(source)}", "dim"),
            lead=lead,
        )
    if most_sources and len(entry.sources) > most_sources:
        line((f"and {counted(len(entry.sources) - most_sources, 'more source')}", "dim"), lead=lead)
    if entry.superseded_by:
        line((f"Replaced by {entry.superseded_by}", "yellow"), lead=lead)
    if entry.conflicts_with:
        line((f"Conflicts with {', '.join(entry.conflicts_with)}", "yellow"), lead=lead)


def show_hits(hits: Sequence["Hit"]) -> None:
    for number, hit in enumerate(hits, 1):
        _heading(hit, f"{number}. ")
        _body(hit, "   ")
        if hit.explain:
            lanes = ", ".join(
                f"{name} {part:+.3f}" for name, part in sorted(hit.explain.items(), key=lambda lane: -lane[1])
            )
            line((f"Score {hit.score:.3f}: {lanes}", "magenta"), lead="   ")
        say()


def show_page(page: "Page") -> None:
    _heading(page, "")
    if page.type == "fact":
        _body(page, "  ", None)
        if page.about:
            line((f"About {', '.join(page.about)}", "dim"), lead="  ")
    elif page.type == "entity":
        _show_entity(page)
    else:
        say(f"\n{page.content}")


def _show_entity(page: "Page") -> None:
    if page.aliases:
        say(f"Also called {', '.join(page.aliases)}", "dim")
    for text in (page.content or "Nothing holds now.").splitlines():
        if text.startswith("## "):
            say("\n" + text.removeprefix("## "), "bold")
        elif text:
            claim, bracket, slug = from_markdown(text).rpartition(" [[")
            line((claim, ""), (bracket + slug, "cyan" if bracket else ""), lead="  ")
    if page.timeline:
        say("\nTimeline", "bold")
    for entry in page.timeline:
        line((f"{entry.date}  ", "dim"), (entry.text, ""), lead="  ")
    if page.links:
        say("\nLinked to", "bold")
        line((", ".join(page.links), "cyan"), lead="  ")


def show_history(versions: Sequence["Page"]) -> None:
    for version in versions:
        _heading(version, f"{'●' if version.status == 'current' else '○'} {version.valid_from:%Y-%m-%d}  ")
        lead = "  " if version is versions[-1] else "│ "
        _body(version, lead, None)
        if version.reason:
            line((f"Why: {version.reason}", "dim"), lead=lead)
        say(lead.strip(), "dim")


def show_conflicts(conflicts: Sequence["Conflict"]) -> None:
    for conflict in conflicts:
        for page in (conflict.first, conflict.second):
            show_page(page)
        say()
    note(
        "Settle one with `erstwhile settle KEEP OTHER`, adding --keep-both if both are true."
        if conflicts
        else "No conflicts."
    )


def show_answer(answer: "Answer") -> None:
    say(answer.text + "\n" * bool(answer.citations))
    for citation in answer.citations:
        _heading(citation.hit, f"[{citation.number}] ")
        _body(citation.hit, "    ", 1)


def show_processed(report: "ProcessReport") -> None:
    parts = [
        counted(report.facts, "new fact"),
        report.superseded and f"{report.superseded:,} replaced",
        report.duplicates and counted(report.duplicates, "repeat"),
        report.conflicts and counted(report.conflicts, "conflict"),
        report.rejected and f"{report.rejected:,} rejected",
        report.calls and f"{counted(report.calls, 'model call')} and {counted(report.tokens, 'token')}",
        report.cost and f"costing {money(report.cost)}",
    ]
    say(", ".join(part for part in parts if part) + ".")
    if report.failed:
        note(
            f"{counted(report.failed, 'window')} failed. The turns are safe and searchable; `erstwhile process` "
            "retries. If you passed --model, pass it again.",
            "yellow",
        )


def show_synced(report: "SyncReport") -> None:
    changes = ", ".join(
        f"{getattr(report, name):,} {name}" for name in ("added", "changed", "removed", "unchanged")
    )
    say(f"Notes: {changes}. {counted(report.embedded, 'passage')} embedded.")


def _spending(tokens: int, cost: float) -> str:
    return f"{counted(tokens, 'token')}, {money(cost)}" + " (no known price)" * bool(tokens and not cost)


def show_status(status: "Status") -> None:
    reasons = "".join(f"; {reason}: {number:,}" for reason, number in status.rejected_by_reason.items())
    held = (
        ("session", status.sessions),
        ("turn", status.turns),
        ("fact", status.facts),
        ("note", status.notes),
        ("conflict", status.conflicts),
    )
    rows = [
        ("Extractor", status.extractor),
        ("Embeddings", status.embedding_model),
        ("Stored", ", ".join(counted(number, noun) for noun, number in held)),
        (
            "Backlog",
            f"{counted(status.pending, 'turn')} to extract, {counted(status.unembedded, 'passage')} to embed",
        ),
        ("Rejected", counted(status.rejected, "fact") + reasons),
        ("Model use", f"{counted(status.calls, 'call')}, {_spending(status.tokens, status.cost)}"),
        ("Today (UTC)", _spending(status.tokens_today, status.cost_today)),
        ("Failed", counted(status.failed, "window")),
    ]
    table(("", ""), rows, "")
    for failure in status.failures:
        when = f" at {failure.retry_at:%Y-%m-%d %H:%M} UTC" if failure.retry_at else ""
        state = "set aside" if failure.set_aside else f"will be retried{when}"
        where = f"{failure.namespace or '@global'}, session {failure.session_id}"
        line(
            (f"{where}: {counted(failure.attempts, 'attempt')}, {state}. ", "yellow"),
            (failure.error, ""),
            lead="  ",
        )
    for warning in status.warnings:
        note(warning, "yellow")
    if status.pending or status.unembedded:
        note("`erstwhile process` works through the backlog, and retries what failed or was set aside.")
