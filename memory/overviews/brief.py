"""What an agent or a person should know before anything is asked, within a budget of tokens."""

from collections.abc import Iterator, Sequence
from itertools import islice

from erstwhile.core.models.pages import Hit
from erstwhile.core.recall_block import render_recall
from erstwhile.core.text import estimate_tokens
from erstwhile.core.times import DAY, now
from erstwhile.entities import names, resolving
from erstwhile.history.importance import FIRM, ORDINARY, VITAL
from erstwhile.retrieval import budget
from erstwhile.retrieval.hits import as_hit
from erstwhile.store import entities, pages, selections, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import Listing, Order, PageFilter, Viewpoint, list_versions
from erstwhile.store.pages import Version

ASKED = "Asked about"
# In the order shown, each with its turns in a round of filling the budget.
SECTIONS = {
    "Must know": 1,
    ASKED: 0,
    "Overdue": 3,
    "Open actions": 2,
    "Preferences": 2,
    "Who is who": 2,
    "Decisions": 2,
    "Upcoming": 1,
    "Recent changes": 1,
    "Facts": 1,
}
_VITAL_SHARE, _ASKED_SHARE = 0.5, 0.4
_LABEL_TOKENS = 12  # The least that a line costs beside its text and slug.
_LONGEST_LINE = 120
_RECENT = 45 * DAY
_PEOPLE_SHOWN = 10
_MOST_A_SECTION = 300

Chosen = tuple[str, Version]


def compile_brief(
    tx: Tx, asked: Sequence[Hit], about: str | None, tokens: int, as_of: int | None
) -> list[Hit]:
    """Sections take turns, so that none crowds out another. What is vital goes first."""
    room = tokens - estimate_tokens(render_recall([""]))
    sections = _sections(tx, about, as_of, min(_MOST_A_SECTION, 3 + room // 60))
    vital = _as_hits(
        tx,
        list(
            _fitting((("Must know", each) for each in sections["Must know"]), room * _VITAL_SHARE, at_least=1)
        ),
    )
    listed = {(hit.slug, hit.version) for hit in vital}
    fresh = [
        hit.model_copy(update={"section": ASKED}) for hit in asked if (hit.slug, hit.version) not in listed
    ]
    answers = budget.within_budget(
        [budget.cut(hit, _LONGEST_LINE) for hit in fresh], max(1, int(room * _ASKED_SHARE))
    )
    listed |= {(hit.slug, hit.version) for hit in answers}
    left = room - sum(map(budget.line_cost, [*vital, *answers]))
    rest = _as_hits(tx, list(_fitting(_in_turns(sections, listed), left)))
    kept = []
    for hit in [*vital, *answers, *rest]:
        if (cost := budget.line_cost(hit) + 1) <= room:
            kept.append(hit)
            room -= cost
    kept.sort(key=lambda hit: list(SECTIONS).index(hit.section or ""))
    return budget.with_extras_within(kept, max(0, room))


def _sections(tx: Tx, about: str | None, as_of: int | None, most: int) -> dict[str, list[Version]]:
    ids, view = resolving.ids_for(tx, about), Viewpoint(as_of=as_of)
    wanted, moment = PageFilter(entity_ids=ids), view.moment or now()

    def listing(order: Order = "newest") -> Listing:
        return Listing(view, order, most)

    def of_kind(kind: str, order: Order) -> list[Version]:
        return list_versions(tx, PageFilter(kind=kind, entity_ids=ids), listing(order))

    ended = selections.ended_between(tx, wanted, moment - _RECENT, moment, most)
    changed = pages.versions_by_id(
        tx, [each.successor_id for each in ended if each.successor_id and each.ending != "refined"]
    )
    upcoming = selections.upcoming(tx, wanted, Listing(Viewpoint(known_at=as_of), "starting", most), moment)
    tasks = selections.actions(tx, wanted, Listing(view, "due", 3 * most), "open")
    firm, ordinary = (selections.of_importance(tx, wanted, listing(), level) for level in (FIRM, ORDINARY))
    sections = {
        "Must know": selections.of_importance(tx, wanted, Listing(view, "oldest", 2 * most), VITAL),
        "Overdue": [task for task in tasks if task.is_overdue_at(moment)],
        "Upcoming": sorted(upcoming, key=lambda each: max(each.valid_from, each.occurred_at or 0)),
        "Open actions": tasks,
        "Who is who": _who_is_who(tx, ids, view),
        "Recent changes": [
            each
            for each in reversed(changed.values())
            if each.state is None and each.valid_from <= moment and each.status_at(moment) == "current"
        ],
        "Preferences": of_kind("preference", "important"),
        "Decisions": of_kind("decision", "important"),
        "Facts": [*firm, *ordinary[: most // 2], *of_kind("fact", "newest")],
    }
    seen: set[int] = set()
    for name, versions in sections.items():
        sections[name] = list({each.id: each for each in versions if each.id not in seen}.values())
        seen.update(each.id for each in versions)
    return sections


def _who_is_who(tx: Tx, ids: Sequence[int] | None, view: Viewpoint) -> list[Version]:
    if ids is None:
        lately = entities.most_spoken_of(tx, 3 * _PEOPLE_SHOWN)
        ids = [entity.id for entity in lately if entity.wing == names.PEOPLE][:_PEOPLE_SHOWN]
    found = selections.introductions(tx, ids, view) if ids else {}
    return [found[entity_id] for entity_id in ids if entity_id in found]


def _in_turns(sections: dict[str, list[Version]], listed: set[tuple[str, int]]) -> Iterator[Chosen]:
    waiting = {
        name: iter([each for each in sections.get(name, ()) if (each.slug, each.number) not in listed])
        for name in SECTIONS
    }
    while round_ := [
        (name, each) for name, turns in SECTIONS.items() for each in islice(waiting[name], turns)
    ]:
        yield from round_


def _fitting(chosen: Iterator[Chosen], tokens: float, at_least: int = 0) -> Iterator[Chosen]:
    """By an estimate, so that only those likely to be shown have their sources read."""
    for count, (name, version) in enumerate(chosen):
        text = min(estimate_tokens(version.content), _LONGEST_LINE)
        tokens -= text + estimate_tokens(f"{version.slug}{version.rationale or ''}") + _LABEL_TOKENS
        if tokens < 0 and count >= at_least:
            return
        yield name, version


def _as_hits(tx: Tx, chosen: Sequence[Chosen]) -> list[Hit]:
    shown = views.to_pages(tx, [version for _, version in chosen]) if chosen else []
    return [
        budget.cut(as_hit(page, 1.0, section=name), _LONGEST_LINE)
        for (name, _), page in zip(chosen, shown, strict=True)
    ]
