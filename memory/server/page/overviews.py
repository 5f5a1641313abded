"""The screens to prepare on: the brief, actions, changes and conversations."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from erstwhile.core.errors import NotFoundError
from erstwhile.core.models.base import ActionState
from erstwhile.core.text import shorten
from erstwhile.server.dependencies import Offset, Readable
from erstwhile.server.page.paging import SHOWN, Part, part_of
from erstwhile.server.page.routing import Field, new_router
from erstwhile.server.page.screen import Reading, Writing, link, own_address, redirect, render

router = new_router()
_BRIEF_TOKENS = 3_000
_SESSIONS_SHOWN = 15
_TURNS_SHOWN = 200
_CLOSED = {"done": "Marked done", "dropped": "Dropped", "open": "Opened again"}


@router.get("/")
def show_brief(
    request: Request, screen: Reading, named: Readable, about: str = "", topic: str = "", as_of: str = ""
) -> Response:
    memory, namespace = screen.memory, screen.namespace
    if named is None and len(held := memory.namespaces()) > 1:  # Never open one client's for another's.
        return render(request, "namespaces", held=held)
    if named is None and held:
        return RedirectResponse(screen.relink(namespace=held[0].name), 303)
    if request.query_params.keys() & {"q", "history", "offset"}:  # A saved link to a search.
        return RedirectResponse(link("/search", **request.query_params), 303)
    hits = memory.brief(
        topic or None, about or None, _BRIEF_TOKENS, screen.end_of(as_of), namespace=namespace
    )
    latest = memory.last_session(namespace=namespace)
    return screen.render("brief", hits=hits, latest=latest, about=about, topic=topic, as_of=as_of)


@router.get("/actions")
def show_actions(
    screen: Reading,
    owner: str = "",
    state: Literal["open", "overdue", "done", "dropped", "all"] = "open",
    due_before: str = "",
    offset: Offset = 0,
) -> Response:
    found = screen.memory.actions(
        owner or None,
        "open" if state == "overdue" else state,
        state == "overdue",
        due_before or None,
        namespace=screen.namespace,
    )
    return screen.render(
        "actions", part=part_of(found, offset), owner=owner, state=state, due_before=due_before
    )


@router.post("/close-action")
def close_action(
    slug: Field, screen: Writing, state: Annotated[ActionState, Form()] = "done", back: Field = ""
) -> Response:
    action = screen.memory.close_action(slug, state, namespace=screen.namespace)
    notice = f"{_CLOSED[state]}: {shorten(action.summary, 200)}"
    return redirect(own_address(back, screen.link("/page", slug=slug)), notice)


@router.get("/changes")
def show_changes(
    screen: Reading, since: str = "", until: str = "", about: str = "", offset: Offset = 0
) -> Response:
    found = screen.memory.changes(
        screen.start_of(since),
        screen.end_of(until),
        about or None,
        namespace=screen.namespace,
        limit=SHOWN,
        offset=offset,
    )
    return screen.render(
        "changes", part=Part(found, offset, found.total), since=since, until=until, about=about
    )


@router.get("/sessions")
def show_sessions(screen: Reading, offset: Offset = 0) -> Response:
    newest_first = screen.memory.sessions(namespace=screen.namespace)[::-1]
    return screen.render("sessions", part=part_of(newest_first, offset, _SESSIONS_SHOWN))


@router.get("/session")
def show_session(
    session_id: str,
    screen: Reading,
    turn: str = "",
    quote: str = "",
    length: Annotated[int, Query(ge=0)] = 0,
    offset: Offset = 0,
) -> Response:
    """`turn` is the one cited. `quote` opens the words to mark in it, which are `length` long."""
    memory, namespace = screen.memory, screen.namespace
    session = next(
        (each for each in memory.sessions(namespace=namespace) if each.session_id == session_id), None
    )
    if not session:
        raise NotFoundError(f"There is no conversation {session_id[:256]!r} here.")
    if turn:
        cited = memory.turns(session_id, namespace=namespace, around=turn, limit=1)[0]
        offset = cited.position - cited.position % _TURNS_SHOWN
    turns = memory.turns(session_id, namespace=namespace, limit=_TURNS_SHOWN, offset=offset)
    part = Part(turns, offset, session.turns, _TURNS_SHOWN)
    return screen.render("session", session=session, part=part, cited=turn, quote=quote, length=length)
