"""People and other entities: their list, their pages, and their names."""

from datetime import UTC, datetime

from fastapi import Response
from fastapi.responses import RedirectResponse

from erstwhile.server.dependencies import Offset
from erstwhile.server.page.chart import chart_of
from erstwhile.server.page.paging import part_of
from erstwhile.server.page.routing import Field, new_router
from erstwhile.server.page.screen import Reading, Writing

router = new_router()
_FACTS_SHOWN = 200


@router.get("/entities")
def show_entities(screen: Reading, wing: str = "people", offset: Offset = 0) -> Response:
    found = screen.memory.entities(wing, namespace=screen.namespace)
    return screen.render("entities", part=part_of(found, offset), wing=wing)


@router.get("/entity")
def show_entity(slug: str, screen: Reading) -> Response:
    memory, namespace = screen.memory, screen.namespace
    entity = memory.get(slug, namespace=namespace)
    if entity.type != "entity":
        return RedirectResponse(screen.link("/page", slug=slug), 303)
    holding, ever = (
        memory.list_pages(
            namespace=namespace,
            about=entity.slug,
            include_superseded=history,
            include_relocated=False,
            newest_first=True,
            limit=_FACTS_SHOWN,
        )
        for history in (False, True)
    )
    chart = chart_of([page for page in ever if page.type == "fact"], datetime.now(UTC))
    actions = memory.actions(namespace=namespace, about=entity.slug, limit=_FACTS_SHOWN)  # However old.
    return screen.render("entity", entity=entity, holding=holding, actions=actions, chart=chart)


@router.post("/alias")
def alias(slug: Field, screen: Writing, name: Field = "") -> Response:
    entity = screen.memory.alias(slug, name, namespace=screen.namespace)
    return screen.done(f"{entity.name} now also goes by {name}.", "/entity", slug=entity.slug)


@router.post("/merge")
def merge(keep: Field, other: Field, screen: Writing) -> Response:
    entity = screen.memory.merge(keep, other, namespace=screen.namespace)
    notice = f"Merged into {entity.name}. “Separate”, under Names, undoes it."
    return screen.done(notice, "/entity", slug=entity.slug)


@router.post("/unmerge")
def unmerge(slug: Field, screen: Writing) -> Response:
    entity = screen.memory.unmerge(slug, namespace=screen.namespace)
    return screen.done(f"{entity.name} is separate again.", "/entity", slug=entity.slug)
