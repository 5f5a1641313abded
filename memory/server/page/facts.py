"""A fact's or note's page, conflicts, and the forms that mend them."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import Form, Response
from fastapi.responses import RedirectResponse

from erstwhile.core.errors import ChangedError, NotFoundError
from erstwhile.server.dependencies import Offset
from erstwhile.server.page.chart import chart_of
from erstwhile.server.page.paging import part_of
from erstwhile.server.page.routing import Field, new_router
from erstwhile.server.page.screen import Reading, Screen, Writing

router = new_router()
Seen = Annotated[int | None, Form()]


@router.get("/page")
def show_page(slug: str, screen: Reading, offset: Offset = 0) -> Response:
    try:
        return _page(screen, slug, offset)
    except NotFoundError:
        if screen.memory.get(slug, namespace=screen.namespace).type != "entity":
            raise
        return RedirectResponse(screen.link("/entity", slug=slug), 303)


def _page(screen: Screen, slug: str, offset: int = 0, *, is_stale: bool = False, draft: str = "") -> Response:
    versions = screen.memory.history(slug, namespace=screen.namespace)
    current = next((version for version in versions if version.status == "current"), None)
    return screen.render(
        "page",
        409 if is_stale else 200,
        shown=current or versions[-1],
        part=part_of(versions[::-1], offset),
        chart=chart_of(versions, datetime.now(UTC)),
        is_stale=is_stale,
        draft=draft,
        relink=partial(screen.link, "/page", slug=slug),  # This may answer a form.
    )


@router.post("/correct")
def correct(slug: Field, screen: Writing, text: Field = "", version: Seen = None) -> Response:
    try:
        saved = screen.memory.correct(slug, text, namespace=screen.namespace, version=version)
    except ChangedError:
        return _page(screen, slug, is_stale=True, draft=text)
    if saved.version == version:
        return screen.done("The text is the same, so nothing was changed.", "/page", slug=slug)
    return screen.done("Corrected. The mistake is kept in the history below.", "/page", slug=slug)


@router.post("/retract")
def retract(slug: Field, screen: Writing, version: Seen = None) -> Response:
    try:
        gone = screen.memory.retract(slug, namespace=screen.namespace, version=version)
    except ChangedError:
        return _page(screen, slug, is_stale=True)
    return screen.done(f"Retracted version {gone.version}. Restoring it undoes that.", "/page", slug=slug)


@router.post("/restore")
def restore(slug: Field, version: Annotated[int, Form()], screen: Writing) -> Response:
    memory, namespace = screen.memory, screen.namespace
    held = {page.version for page in memory.history(slug, namespace=namespace) if page.status == "current"}
    memory.restore(slug, version, namespace=namespace)
    has_moved = any(
        page.relocated and page.version in held for page in memory.history(slug, namespace=namespace)
    )
    moved = " The newer fact stays current too, on a page of its own." * has_moved
    return screen.done(f"Restored version {version}.{moved}", "/page", slug=slug)


@router.get("/conflicts")
def show_conflicts(screen: Reading, offset: Offset = 0) -> Response:
    return screen.render(
        "conflicts", part=part_of(screen.memory.conflicts(namespace=screen.namespace), offset)
    )


@router.post("/settle")
def settle(
    keep: Field, other: Field, screen: Writing, keep_both: Annotated[bool, Form()] = False
) -> Response:
    try:
        kept = screen.memory.settle(keep, other, namespace=screen.namespace, keep_both=keep_both)
    except NotFoundError:
        return screen.done("That conflict was settled already, so nothing was changed.", "/conflicts")
    return screen.done(
        "Settled. Both stay current." if keep_both else f"Settled. Kept: {kept.summary}", "/conflicts"
    )
