"""How briefs, recaps and the lists of actions, changes, entities and rejected facts look."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from erstwhile.cli.output import line, note, say, table
from erstwhile.cli.rendering import circumstances, place
from erstwhile.core.text import shorten

if TYPE_CHECKING:
    from erstwhile import Change, Entity, Hit, Page, RejectedFact


def show_sections(hits: Sequence["Hit"]) -> None:
    for section, members in groupby(hits, lambda hit: hit.section or ""):
        say(section, "bold red" if section == "Overdue" else "bold")
        for hit in members:
            status = [] if hit.status == "current" else [hit.status]
            labels = ", ".join([*status, *circumstances(hit)])
            line((hit.summary, ""), (f" ({labels})" if labels else "", "yellow"), lead="  ")
            line(
                (f"{hit.slug}  ", "cyan"),
                (place(hit.main_source) if hit.main_source else "", "dim"),
                lead="    ",
            )
        say()
    if not hits:
        note("Nothing to tell.")


def show_actions(actions: Sequence["Page"]) -> None:
    rows = [
        (
            each.due and f"{each.due:%Y-%m-%d}",
            "overdue" if each.overdue else each.state,
            each.owner,
            shorten(each.summary, 200),
            each.slug,
        )
        for each in actions
    ]
    table(("Due", "State", "Owner", "Action", "Page"), rows, "No such action items.")


def show_changes(changes: Sequence["Change"]) -> None:
    for change in changes:
        subject = change.after or change.before
        line((f"{change.at:%Y-%m-%d}  {change.what}  ", "bold"), (subject.slug if subject else "", "cyan"))
        for mark, page, style in (("- ", change.before, "red"), ("+ ", change.after, "green")):
            if page:
                labels = ", ".join(circumstances(page))
                line((mark + page.summary, style), (f" ({labels})" if labels else "", "dim"), lead="  ")
        say()
    if not changes:
        note("Nothing changed in that time.")


def show_entities(entities: Sequence["Entity"]) -> None:
    rows = [(each.slug, each.name, each.facts, ", ".join(each.aliases)) for each in entities]
    table(("Page", "Name", "Facts", "Also called"), rows, "No entities here.")


def show_rejected(facts: Sequence["RejectedFact"]) -> None:
    for fact in facts:
        line((fact.text, "bold"))
        line((f'"{shorten(fact.quote, 500)}" ', "italic"), (f"— session {fact.session_id}", "dim"), lead="  ")
        line((": ".join(filter(None, [fact.reason, fact.detail])), "yellow"), lead="  ")
        say()
    if not facts:
        note("No facts were rejected.")
