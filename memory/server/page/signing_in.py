"""The routes that need no key: signing in and out, and the stylesheet."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from erstwhile.core.errors import AccessError
from erstwhile.server.access import Access
from erstwhile.server.dependencies import Store
from erstwhile.server.guard import COOKIE
from erstwhile.server.page.routing import Field
from erstwhile.server.page.screen import own_address, render

router = APIRouter(include_in_schema=False)


@router.get("/login")
def show_login(request: Request) -> Response:
    return render(request, "login", message=None)


@router.post("/login")
def login(key: Field, request: Request, memory: Store, next: str = "/") -> Response:
    try:
        access = Access.of(memory, key.strip(), request.app.state.pinned)
    except AccessError:
        return render(request, "login", 401, message="That key isn't valid here.")
    response = RedirectResponse(own_address(next, "/"), 303)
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
