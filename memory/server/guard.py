"""Checks every HTTP request before any route sees it: its host, origin, key, rate and size."""

import ipaddress
import time
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from erstwhile.core import limits
from erstwhile.core.errors import AccessError, StorageError
from erstwhile.facade import Memory
from erstwhile.server.access import Access
from erstwhile.server.page.screen import link
from erstwhile.server.refusals import refusal, wants_page

COOKIE = "erstwhile_key"
# Everything else needs a key once one exists, so a new route is guarded unless it is listed here.
OPEN_PATHS = frozenset({"/health", "/v1/health", "/openapi.json", "/login", "/logout", "/style.css"})
_BURST_SECONDS = 2
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class _Rate:
    """A token bucket for each client."""

    def __init__(self, per_minute: int) -> None:
        self._per_second = per_minute / 60
        self._burst = max(self._per_second * _BURST_SECONDS, min(per_minute, 100))
        self._buckets: dict[str, tuple[float, float]] = {}

    def seconds_to_wait(self, client: str) -> float:
        if len(self._buckets) > 10_000:
            self._buckets.clear()
        now = time.monotonic()
        tokens, then = self._buckets.get(client, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._per_second)
        self._buckets[client] = (tokens - (tokens >= 1), now)
        return max(0, 1 - tokens) / self._per_second


@dataclass
class Guard:
    app: ASGIApp
    memory: Memory
    bound_host: str
    allowed_hosts: tuple[str, ...]
    pinned: str | None

    def __post_init__(self) -> None:
        self._rate = _Rate(self.memory.config()["requests_per_minute"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        request = Request(scope, receive)
        refused = self._check_site(request) or await self._admit(request)
        body = None if refused else await _read_body(request)
        if body is None:
            refused = refused or refusal(
                request, 413, f"The body is larger than {limits.BODY_BYTES:,} bytes."
            )
            await refused(scope, receive, send_with_headers)
            return
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.app(scope, replay, send_with_headers)

    def _check_site(self, request: Request) -> Response | None:
        """A name that we don't know may be an attacker's, rebound to this address. An address can't be."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        try:
            name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc.lower()
        except ValueError:
            return refusal(request, 400, "The Host or Origin header is malformed.")
        is_ours = is_loopback(name) or (_is_address(name) and not is_loopback(self.bound_host))
        if not is_ours and name not in (known.lower() for known in (self.bound_host, *self.allowed_hosts)):
            return refusal(
                request, 421, "This host name isn't served here. Start the server with --allow-host NAME."
            )
        is_foreign_write = request.method not in ("GET", "HEAD") and request.headers.get(
            "sec-fetch-site"
        ) in ("cross-site", "same-site")
        if is_foreign_write or (origin is not None and origin_host != host):
            return refusal(request, 403, "Requests from other origins are refused.")
        return None

    async def _admit(self, request: Request) -> Response | None:
        path, client, refused = request.scope["path"], request.client.host if request.client else "", None
        if path not in OPEN_PATHS:
            scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
            secret = bearer.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)
            try:
                request.state.access = await run_in_threadpool(Access.of, self.memory, secret, self.pinned)
                client = request.state.access.client or client
                if not request.state.access.client and not is_loopback(self.bound_host):
                    refused = refusal(request, 401, "This needs a key, and the store has none.")
            except StorageError:
                refused = refusal(request, 503, "The database is unavailable.")
            except AccessError as error:
                refused = _ask_for_key(request, str(error))
        if wait := self._rate.seconds_to_wait(client):
            return refusal(request, 429, "Too many requests.", {"Retry-After": str(int(wait) + 1)})
        return refused


def _ask_for_key(request: Request, detail: str) -> Response:
    if not wants_page(request):
        return refusal(request, 401, detail, {"WWW-Authenticate": "Bearer"})
    wanted = link(request.scope["path"], **request.query_params) if request.method == "GET" else None
    return RedirectResponse(link("/login", next=wanted), 303)


async def _read_body(request: Request) -> bytes | None:
    declared = request.headers.get("content-length", "")
    if declared.isdigit() and int(declared) > 4 * limits.BODY_BYTES:
        return None
    # One that is a little too large is read to its end, or the client would see a reset and not our answer.
    parts, size = [], 0
    try:
        async for part in request.stream():
            size += len(part)
            parts += [part] if size <= limits.BODY_BYTES else []
            if size > 4 * limits.BODY_BYTES:
                break
    except ClientDisconnect:
        return None
    return b"".join(parts) if size <= limits.BODY_BYTES else None
