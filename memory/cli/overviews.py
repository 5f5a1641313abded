"""Commands that show what is open, what changed, and what to know before being asked."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from erstwhile.cli import output, rendering_overviews
from erstwhile.cli.options import About, AsOf, Home, Json, Limit, Namespace, Offset, Slug, open_memory
from erstwhile.cli.rendering import show_page
from erstwhile.retrieval.arguments import BRIEF_TOKEN_BUDGET, DEFAULT_TOKEN_BUDGET

if TYPE_CHECKING:
    from erstwhile import Memory, Results

commands = typer.Typer()
TokenBudget = Annotated[int, Option(min=1, help="The most tokens, as a block for a prompt.")]
AsContext = Annotated[bool, Option("--context", help="Print a block for a prompt.")]


@commands.command()
def brief(
    query: Annotated[str | None, Argument(help="A question whose hits to include.")] = None,
    about: About = None,
    token_budget: TokenBudget = BRIEF_TOKEN_BUDGET,
    as_of: AsOf = None,
    as_context: AsContext = False,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show what to know first: open actions, preferences, people, decisions and changes."""
    with open_memory(home) as memory:
        results = memory.brief(query, about, token_budget, as_of, namespace=namespace)
        _show_sections(memory, namespace, results, as_json, as_context)


@commands.command()
def recap(
    session_id: str,
    token_budget: TokenBudget = DEFAULT_TOKEN_BUDGET,
    as_context: AsContext = False,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show a session's goal, decisions, findings, work done and what it left open."""
    with open_memory(home) as memory:
        results = memory.recap(session_id, namespace=namespace, token_budget=token_budget)
        _show_sections(memory, namespace, results, as_json, as_context)


def _show_sections(
    memory: "Memory", namespace: str | None, results: "Results", as_json: bool, as_context: bool
) -> None:
    if as_context and not as_json:
        print(results.as_context())
    else:
        output.emit(list(results), as_json, rendering_overviews.show_sections)
    if not results:
        output.note_if_unknown(memory, namespace)
    output.note_pending(results.pending)
    output.finish([], results.warnings)


@commands.command()
def actions(
    owner: Annotated[str | None, Option(help="Only this person's: a name or slug.")] = None,
    state: Annotated[Literal["open", "done", "dropped", "all"], Option(help="Which ones.")] = "open",
    overdue: Annotated[bool, Option("--overdue", help="Only those that are late.")] = False,
    due_before: Annotated[str | None, Option(help="Only those due by this ISO date.")] = None,
    as_of: AsOf = None,
    about: About = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List action items, soonest due first."""
    with open_memory(home) as memory:
        found = memory.actions(
            owner,
            state,
            overdue,
            due_before,
            as_of,
            namespace=namespace,
            about=about,
            limit=limit,
            offset=offset,
        )
        output.emit(found, as_json, rendering_overviews.show_actions)
        if not found:
            output.note_if_unknown(memory, namespace)


@commands.command()
def close_action(
    slug: Slug,
    state: Annotated[Literal["done", "dropped", "open"], Option(help="open reopens it.")] = "done",
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Mark an action item done or dropped."""
    with open_memory(home) as memory:
        output.emit(memory.close_action(slug, state, namespace=namespace), as_json, show_page)


@commands.command()
def changes(
    since: Annotated[str | None, Option(help="From this ISO date or time. Default: the beginning.")] = None,
    until: Annotated[str | None, Option(help="Up to this ISO date or time.")] = None,
    about: About = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """List the facts that were added, replaced, corrected or withdrawn, newest first."""
    with open_memory(home) as memory:
        found = memory.changes(since, until, about, namespace=namespace, limit=limit, offset=offset)
        output.emit(found, as_json, rendering_overviews.show_changes)
        if not found:
            output.note_if_unknown(memory, namespace)
