"""What every screen is handed: its namespace, and ways to render itself or to say what was done."""

import secrets
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.local_days import LocalDays
from erstwhile.core.scope import GLOBAL
from erstwhile.core.text import counted, money, shorten
from erstwhile.core.times import parse_time
from erstwhile.entities.names import WINGS
from erstwhile.facade import Memory
from erstwhile.server.access import Access
from erstwhile.server.dependencies import Caller, Readable, Store, Writable
from erstwhile.server.page import wording
from erstwhile.server.page.lookups import Lookups

_NOTICE_COOKIE = "erstwhile_notice"
_NOTICE_CHARS = 320  # A cookie holds 4,096 bytes, and a character can take twelve.

_templates = Environment(
    loader=PackageLoader("erstwhile.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "money": money,
    "number": "{:,}".format,
    "counted": counted,
    "calendar_day": wording.calendar_day,
    "event_date": wording.event_date,
    "standing": wording.standing,
    "from_now": wording.from_now,
    "soon": wording.soon,
    "split_at": wording.split_at,
}
_templates.globals["wings"] = WINGS


def link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def own_address(address: str, otherwise: str) -> str:
    """Only a path on this server, so that no link can send someone elsewhere."""
    is_ours = address.startswith("/") and not address.startswith("//") and "\\" not in address
    return address if is_ours and address.isprintable() else otherwise


def render(request: Request, view: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    notice = unquote(request.cookies.get(_NOTICE_COOKIE, ""))
    text = _templates.get_template(f"{view}.html").render(
        {"view": view, "notice": notice, "link": link} | values
    )
    response = HTMLResponse(text, status_code)
    if notice:
        response.delete_cookie(_NOTICE_COOKIE)
    return response


def redirect(address: str, notice: str) -> Response:
    """The next screen shows the notice, once."""
    response = RedirectResponse(address, 303)
    response.set_cookie(
        _NOTICE_COOKIE, quote(shorten(notice, _NOTICE_CHARS)), max_age=60, httponly=True, samesite="strict"
    )
    return response


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    """The way back stays in the namespace, unless that is what was refused."""
    bound_to = getattr(getattr(request.state, "access", None), "bound_to", None)
    start = link("/", namespace=bound_to or request.query_params.get("namespace"))
    return render(request, "error", status, message=message, start=start, is_missing=status == 404)


@dataclass
class Screen:
    request: Request
    memory: Memory
    caller: Access
    namespace: str

    @cached_property
    def days(self) -> LocalDays:
        return self.memory.local_days(namespace=self.namespace)

    def day(self, moment: datetime) -> str:
        return wording.calendar_day(self.days.local(moment))

    def start_of(self, day: str) -> datetime | None:
        return self.days.start_of(_date(day)) if day else None

    def end_of(self, day: str) -> datetime | None:
        return self.days.end_of(_date(day)) if day else None

    def link(self, path: str, **query: object) -> str:
        return link(path, namespace=self.namespace, **query)

    def relink(self, /, **changes: object) -> str:
        """This screen again, with other parameters."""
        return link(self.request.scope["path"], **{**self.request.query_params, **changes})

    def done(self, notice: str, path: str, **query: object) -> Response:
        return redirect(self.link(path, **query), notice)

    def render(self, view: str, status_code: int = 200, **values: Any) -> HTMLResponse:
        names = [each.name for each in self.memory.namespaces(namespace=self.caller.bound_to)]
        frame = {
            "ns": self.namespace,
            "namespaces": sorted({*names, self.namespace}),
            "status": self.memory.status(namespace=self.namespace),
            "access": self.caller,
            "can_write": not self.caller.read_only,
            "once": secrets.token_urlsafe(9),
            "lookups": Lookups(self.memory, self.namespace),
            "link": self.link,
            "relink": self.relink,
            "day": self.day,
        }
        return render(self.request, view, status_code, **frame | values)


def _date(text: str) -> date:
    if len(text) > len("2026-03-04"):
        raise InvalidInputError("Give a date, like 2026-03-04.")
    return parse_time(text).date()


async def _reading(request: Request, memory: Store, caller: Caller, namespace: Readable) -> Screen:
    return Screen(request, memory, caller, namespace or GLOBAL)


async def _writing(request: Request, memory: Store, caller: Caller, namespace: Writable) -> Screen:
    return Screen(request, memory, caller, namespace or GLOBAL)


Reading = Annotated[Screen, Depends(_reading)]
Writing = Annotated[Screen, Depends(_writing)]
