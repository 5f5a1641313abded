"""What the page's routes have in common: a form sent twice, as by a double click, acts once."""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.routing import APIRoute

Field = Annotated[str, Form()]
Handler = Callable[[Request], Coroutine[Any, Any, Response]]
_FORMS_KEPT = 200


@dataclass
class _Sent:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    redirect: Response | None = None


class _OnceRoute(APIRoute):
    """Each rendering of a form has its own `once` in its address. A repeat gets the first one's answer."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        forms: dict[tuple[str, bytes, bytes], _Sent] = {}

        async def handle_once(request: Request) -> Response:
            if request.method != "POST" or "once" not in request.query_params:
                return await handle(request)
            body = hashlib.sha256(await request.body()).digest()
            sent = forms.setdefault(
                (request.state.access.client, request.scope["query_string"], body), _Sent()
            )
            if len(forms) > _FORMS_KEPT:
                del forms[next(iter(forms))]
            async with sent.lock:
                response = sent.redirect or await handle(request)
                if response.status_code == 303:
                    sent.redirect = response
                return response

        return handle_once


def new_router() -> APIRouter:
    return APIRouter(include_in_schema=False, route_class=_OnceRoute)
