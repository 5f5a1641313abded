"""Shares the server's threads and time between clients."""

from weakref import WeakValueDictionary

import anyio
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from erstwhile.core import limits

_THREADS = 400  # They are started only as needed.


class Sharing:
    """A namespace's further requests queue here, where they hold no thread. It stands behind the guard."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._places: WeakValueDictionary[str, anyio.Semaphore] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        if not (access := scope.get("state", {}).get("access")):  # Such as /health.
            await self._app(scope, receive, send)
            return
        namespace = access.bound_to or QueryParams(scope["query_string"]).get("namespace", "")
        if (places := self._places.get(namespace)) is None:
            places = self._places[namespace] = anyio.Semaphore(limits.REQUESTS_AT_ONCE, fast_acquire=True)
        async with places:
            await self._app(scope, receive, send)
