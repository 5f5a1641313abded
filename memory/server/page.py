"""The page for people: plain forms and links, rendered on the server, with no script."""

from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from erstwhile.core.errors import AccessError
from erstwhile.core.scope import GLOBAL
from erstwhile.facade import Memory
from erstwhile.server.access import Access
from erstwhile.server.dependencies import Caller, Readable, Store, Writable
from erstwhile.server.guard import COOKIE

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form()]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]
_PAGES_SHOWN = 30
_TURNS_SHOWN = 200


def _link(path: str, **query: object) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}"


_templates = Environment(
    loader=PackageLoader("erstwhile.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["link"] = _link
_templates.filters["day"] = lambda moment: f"{moment.day} {moment:%b %Y}"


def _render(name: str, memory: Memory, caller: Access, namespace: str | None, **values: Any) -> HTMLResponse:
    namespace = namespace or GLOBAL
    names = [each.name for each in memory.namespaces(namespace=caller.bound_to)]
    frame = {
        "namespaces": sorted({*names, namespace}),
        "status": memory.status(namespace=namespace),
        "caller": caller,
    }
    return HTMLResponse(
        _templates.get_template(f"{name}.html").render(view=name, ns=namespace, **frame, **values)
    )


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    return HTMLResponse(_templates.get_template("error.html").render(message=message, view="error"), status)


@router.get("/")
def home(
    memory: Store,
    caller: Caller,
    namespace: Readable,
    q: str = "",
    history: bool = False,
    as_of: str = "",
    offset: Offset = 0,
) -> Response:
    if namespace is None and (held := memory.namespaces()):
        return RedirectResponse(_link("/", namespace=held[0].name, q=q, history=history, as_of=as_of), 303)
    entries: list[Any]
    if q.strip():
        entries = memory.query(
            q,
            namespace=namespace,
            include_superseded=history,
            as_of=as_of or None,
            limit=20,
            token_budget=None,
        )
    else:
        entries = memory.list_pages(
            namespace=namespace,
            include_superseded=history,
            as_of=as_of or None,
            newest_first=True,
            limit=_PAGES_SHOWN + 1,
            offset=offset,
        )
    more = offset + _PAGES_SHOWN if len(entries) > _PAGES_SHOWN else None
    warnings = getattr(entries, "warnings", [])
    return _render(
        "search",
        memory,
        caller,
        namespace,
        entries=entries[:_PAGES_SHOWN],
        warnings=warnings,
        q=q,
        history=history,
        as_of=as_of,
        more=more,
    )


@router.get("/page")
def show_page(slug: str, memory: Store, caller: Caller, namespace: Readable) -> HTMLResponse:
    versions = memory.history(slug, namespace=namespace)
    current = next((version for version in versions if version.status == "current"), None)
    scenes = {
        (source.session_id, source.turn_id): memory.turns(
            source.session_id, namespace=namespace, around=source.turn_id, limit=3
        )
        for version in versions[-20:]
        for source in version.sources[:5]
        if source.session_id
    }
    return _render("page", memory, caller, namespace, versions=versions, current=current, scenes=scenes)


@router.get("/session")
def show_session(
    session_id: str,
    memory: Store,
    caller: Caller,
    namespace: Readable,
    turn: str | None = None,
    slug: str | None = None,
) -> HTMLResponse:
    turns = memory.turns(session_id, namespace=namespace, around=turn, limit=_TURNS_SHOWN)
    versions = memory.history(slug, namespace=namespace) if slug else []
    quotes = {
        source.turn_id: source.quote
        for version in versions
        for source in version.sources
        if source.session_id == session_id
    }
    return _render(
        "session",
        memory,
        caller,
        namespace,
        session_id=session_id,
        turns=turns,
        cited=turn,
        quotes=quotes,
        is_cut=len(turns) == _TURNS_SHOWN,
    )


@router.get("/conflicts")
def show_conflicts(memory: Store, caller: Caller, namespace: Readable) -> HTMLResponse:
    return _render(
        "conflicts", memory, caller, namespace, conflicts=memory.conflicts(namespace=namespace)[:100]
    )


@router.get("/backlog")
def show_backlog(memory: Store, caller: Caller, namespace: Readable) -> HTMLResponse:
    return _render("backlog", memory, caller, namespace)


@router.post("/correct")
def correct(slug: Field, memory: Store, namespace: Writable, text: Field = "") -> Response:
    memory.correct(slug, text, namespace=namespace)
    return RedirectResponse(_link("/page", namespace=namespace, slug=slug), 303)


@router.post("/retract")
def retract(slug: Field, memory: Store, namespace: Writable) -> Response:
    memory.retract(slug, namespace=namespace)
    return RedirectResponse(_link("/page", namespace=namespace, slug=slug), 303)


@router.post("/restore")
def restore(slug: Field, version: Annotated[int, Form()], memory: Store, namespace: Writable) -> Response:
    memory.restore(slug, version, namespace=namespace)
    return RedirectResponse(_link("/page", namespace=namespace, slug=slug), 303)


@router.post("/settle")
def settle(
    keep: Field, other: Field, memory: Store, namespace: Writable, keep_both: Annotated[bool, Form()] = False
) -> Response:
    memory.settle(keep, other, namespace=namespace, keep_both=keep_both)
    return RedirectResponse(_link("/conflicts", namespace=namespace), 303)


@router.post("/process")
def process(memory: Store, namespace: Writable) -> Response:
    memory.process(namespace=namespace or GLOBAL)
    return RedirectResponse(_link("/backlog", namespace=namespace), 303)


def _login_page(message: str | None = None) -> HTMLResponse:
    return HTMLResponse(
        _templates.get_template("login.html").render(message=message, view="login"), 401 if message else 200
    )


@router.get("/login")
def show_login() -> HTMLResponse:
    return _login_page()


@router.post("/login")
def login(key: Field, request: Request, memory: Store) -> Response:
    try:
        access = Access.of(memory, key.strip(), request.app.state.pinned)
    except AccessError:
        return _login_page("That key isn't valid here.")
    response = RedirectResponse("/", 303)
    if access.client:
        response.set_cookie(
            COOKIE, key.strip(), httponly=True, samesite="strict", secure=request.url.scheme == "https"
        )
    return response


@router.post("/logout")
def logout() -> Response:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response


@router.get("/style.css")
def style() -> Response:
    return Response(
        (files("erstwhile.server") / "templates" / "style.css").read_bytes(), media_type="text/css"
    )
