"""An entity's page, compiled from its facts whenever it is asked for, so that it can't drift from them."""

from collections import Counter
from collections.abc import Sequence

from erstwhile.core.models.pages import Entity, Page, TimelineEntry, time_labels
from erstwhile.core.times import from_micros, now
from erstwhile.language.markup import as_markdown
from erstwhile.store import entities, listing, pages, selections, views
from erstwhile.store.database import Tx
from erstwhile.store.listing import Listing, PageFilter, Viewpoint
from erstwhile.store.page_tables import StoredEntity

_MOST_FACTS = 2000  # The newest. `list_pages(about=...)` pages through any number.
_SUMMARY_FACTS = 3
_HEADINGS = ("Facts", "Preferences", "Decisions", "Open actions", "Upcoming")


def listed(tx: Tx, wing: str | None) -> list[Entity]:
    """Those with the most facts first."""
    kept = [
        entity
        for entity in entities.all_entities(tx)
        if not entity.merged_into and wing in (None, entity.wing)
    ]
    return sorted(described(tx, kept), key=lambda entity: -entity.facts)


def described(tx: Tx, kept: Sequence[StoredEntity]) -> list[Entity]:
    shown = {
        entity.id: Entity(
            slug=entity.slug,
            name=entity.name,
            title=entity.name,
            wing=entity.wing,
            namespace=tx.scope.public_name,
        )
        for entity in kept
    }
    homes = dict(shown)
    for member in entities.merged_into(tx, shown):
        homes[member.id] = shown[member.merged_into or 0]
        homes[member.id].merged.append(member.slug)
    for name in sorted(entities.names_of(tx, homes), key=lambda name: name.entity_id):
        entity = homes[name.entity_id]
        if name.kind != "part" and name.name not in (entity.name, *entity.aliases):
            entity.aliases.append(name.name)
    for entity_id, count in selections.current_fact_counts(tx, homes if len(kept) == 1 else None).items():
        if entity_id in shown:
            shown[entity_id].facts = count
    return list(shown.values())


def page_of(tx: Tx, entity: StoredEntity, as_of: int | None = None) -> Page:
    about = PageFilter(type="fact", entity_ids=entities.with_merged(tx, entity))
    holding = listing.list_versions(tx, about, Listing(Viewpoint(as_of=as_of), "newest", _MOST_FACTS))
    ever = Listing(Viewpoint(with_history=True, as_of=as_of), "newest", _MOST_FACTS)
    told = listing.list_versions(tx, about, ever, listing.IS_LISTED)
    shown = views.by_id(tx, [*holding, *told])
    holding.sort(key=lambda version: (version.page_id, version.number))
    introduction = selections.introductions(tx, about.entity_ids or (), Viewpoint(as_of=as_of)).get(entity.id)
    holding.sort(key=lambda version: not introduction or version.id != introduction.id)
    current = [shown[version.id] for version in holding]
    sections = {heading: [page for page in current if _heading(page) == heading] for heading in _HEADINGS}
    lasting = [page for section in sections.values() for page in section]
    note = own_note(tx, entity, as_of)
    blocks = [
        f"## {heading}\n\n" + "\n".join(map(cited_line, section))
        for heading, section in sections.items()
        if section
    ]
    if events := [page for page in current if page.occurred_at and not _heading(page)]:
        blocks.append("## Events\n\n" + "\n".join(map(cited_line, sorted(events, key=_when))))
    shared = Counter(slug for page in current for slug in page.about if slug != entity.slug)
    return Page(
        slug=entity.slug,
        title=entity.name,
        summary=" ".join(page.summary for page in (lasting or events)[:_SUMMARY_FACTS]) or entity.name,
        content="\n\n".join([*([note.content.rstrip()] if note else []), *blocks]),
        wing=entity.wing,
        type="entity",
        namespace=tx.scope.public_name,
        status="current",
        version=note.version if note else 1,
        valid_from=min((page.valid_from for page in shown.values()), default=from_micros(now())),
        sources=[
            *(note.sources if note else []),
            *(s for page in (*lasting, *events) for s in page.sources[:2]),
        ],
        about=[entity.slug],
        tags=note.tags if note else [],
        aliases=list(dict.fromkeys([*described(tx, [entity])[0].aliases, *(note.aliases if note else [])])),
        links=list(
            dict.fromkeys([*(slug for slug, _ in shared.most_common()), *(note.links if note else [])])
        ),
        backlinks=sorted(
            {
                *shared,
                *(page.slug for page in current),
                *selections.notes_linking_to(tx, entity.slug, entity.name),
            }
        ),
        timeline=_timeline([shown[version.id] for version in told], note),
    )


def cited_line(page: Page) -> str:
    credit = "reported by the assistant" if page.basis == "reported" else page.speaker
    said = ", ".join(filter(None, [credit, f"{page.said_at or page.valid_from:%Y-%m-%d}"]))
    labels = "; ".join([*time_labels(page), said])
    return f"- {as_markdown(' '.join(page.summary.split()))} ({as_markdown(labels)}) [[{page.slug}]]"


def _heading(page: Page) -> str | None:
    """None for what belongs in the timeline alone."""
    if page.upcoming or (page.occurred_at and page.occurred_at > from_micros(now())):
        return "Upcoming"
    if page.state:
        return "Open actions" if page.state == "open" else None
    if page.occurred_at:
        return None
    return {"preference": "Preferences", "decision": "Decisions"}.get(page.kind or "", "Facts")


def _when(page: Page) -> str:
    return f"{page.occurred_at or page.valid_from:%Y-%m-%d}"


def _timeline(told: Sequence[Page], note: Page | None) -> list[TimelineEntry]:
    """Events, and whatever began, changed or ended. A mistake never happened."""
    successors = {page.superseded_by for page in told if page.status != "retracted"}
    entries = list(note.timeline) if note else []
    for page in reversed(told):
        is_change = page.valid_to or f"{page.slug}@{page.version}" in successors
        is_dated = page.occurred_at or _when(page) != f"{page.said_at:%Y-%m-%d}"
        if page.status != "retracted" and (is_change or is_dated or page.state not in (None, "open")):
            labels = [label for label in time_labels(page) if not label.startswith(("from", "on ", "not in"))]
            text = page.summary + (f" ({'; '.join(labels)})" if labels else "")
            entries.append(TimelineEntry(date=_when(page), text=text, slug=f"{page.slug}@{page.version}"))
    return sorted(entries, key=lambda entry: entry.date)


def own_note(tx: Tx, entity: StoredEntity, as_of: int | None) -> Page | None:
    """Whatever a caller stored under the entity's slug, or under that of one merged into it."""
    for slug in [entity.slug, *(member.slug for member in entities.merged_into(tx, [entity.id]))]:
        chain = pages.history(tx, slug)
        if version := views.in_force(chain) if as_of is None else views.holding_at(chain, as_of):
            return views.to_page(tx, version)
    return None
