"""The screens that check on extraction, and the one that erases."""

from typing import Annotated

from fastapi import Form, Request, Response

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.upkeep import EraseReport
from erstwhile.core.text import counted
from erstwhile.server.dependencies import Offset
from erstwhile.server.page.paging import part_of
from erstwhile.server.page.routing import Field, new_router
from erstwhile.server.page.screen import Reading, Screen, Writing, redirect

router = new_router()
_ERASED = {
    "sessions": "conversation",
    "turns": "turn",
    "pages": "page",
    "versions": "version",
    "entities": "named subject",
}


@router.get("/backlog")
def show_backlog(request: Request, screen: Reading) -> Response:
    state = request.app.state
    return screen.render("backlog", run=state.runs.look(screen.namespace), has_worker=state.has_worker)


@router.post("/process")
def process(request: Request, screen: Writing) -> Response:
    request.app.state.runs.start(screen.namespace)
    return screen.done("Processing has started. You can leave this screen.", "/backlog")


@router.get("/rejected")
def show_rejected(screen: Reading, offset: Offset = 0) -> Response:
    found = screen.memory.rejected(namespace=screen.namespace)
    return screen.render("rejected", part=part_of(found, offset))


@router.get("/spending")
def show_spending(screen: Reading) -> Response:
    return screen.render("spending", settings=screen.memory.configure(namespace=screen.namespace))


@router.post("/configure")
def configure(
    screen: Writing, instructions: Field = "", daily_tokens: Annotated[int | None, Form()] = None
) -> Response:
    screen.memory.configure(namespace=screen.namespace, instructions=instructions, daily_tokens=daily_tokens)
    return screen.done("Saved. It applies to what is extracted from now on.", "/spending")


@router.get("/erase")
def preview_erasure(
    screen: Reading, session_id: str = "", slug: str = "", person: str = "", everything: bool = False
) -> Response:
    target = {"session_id": session_id, "slug": slug, "person": person, "everything": everything}
    is_chosen = any(target.values()) and not screen.caller.read_only
    plan = _erase(screen, session_id, slug, person, everything, dry_run=True) if is_chosen else None
    sessions = [] if is_chosen else screen.memory.sessions(namespace=screen.namespace)
    return screen.render("erase", target=target, plan=plan, losses=plan and _losses(plan), sessions=sessions)


@router.post("/erase")
def erase(
    screen: Writing,
    session_id: Field = "",
    slug: Field = "",
    person: Field = "",
    everything: Annotated[bool, Form()] = False,
    confirm: Field = "",
) -> Response:
    if confirm.strip() != (wanted := screen.namespace if everything else "yes"):
        raise InvalidInputError(f"Nothing was erased, because the confirmation wasn't {wanted!r}.")
    report = _erase(screen, session_id, slug, person, everything, dry_run=False)
    notice = " ".join([f"Erased {', '.join(_losses(report)) or 'nothing'}.", *report.warnings])
    return redirect(screen.link("/"), notice)


def _erase(
    screen: Screen, session_id: str, slug: str, person: str, everything: bool, *, dry_run: bool
) -> EraseReport:
    if sum(map(bool, (session_id, slug, person, everything))) != 1:
        raise InvalidInputError("Choose one thing to erase: a conversation, a page, a person or everything.")
    return screen.memory.erase(
        namespace=screen.namespace,
        session_id=session_id or None,
        slug=slug or None,
        person=person or None,
        dry_run=dry_run,
    )


def _losses(report: EraseReport) -> list[str]:
    whole = [counted(getattr(report, name), noun) for name, noun in _ERASED.items() if getattr(report, name)]
    return whole + [f"words in {counted(report.redacted_turns, 'other turn')}"] * bool(report.redacted_turns)
