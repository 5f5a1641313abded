"""Health and Prometheus metrics."""

import time
from contextlib import nullcontext

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from erstwhile.core import priority
from erstwhile.core.errors import StorageError
from erstwhile.server.dependencies import Readable, Store
from erstwhile.server.schemas import Health

router = APIRouter(tags=["monitoring"])
_GAUGES = {
    "turns": "Turns stored.",
    "facts": "Current facts.",
    "notes": "Current notes.",
    "conflicts": "Open conflicts.",
    "pending": "Turns awaiting extraction.",
    "overdue_seconds": "How long the oldest due work has waited.",
    "unembedded": "Passages awaiting embedding.",
    "failed": "Windows whose extraction has failed.",
    "rejected": "Facts rejected by the quote check.",
    "calls": "Model calls made by extraction.",
    "tokens": "Tokens used by extraction.",
    "cost": "US dollars spent on extraction, by litellm's prices.",
    "tokens_today": "Tokens used in this UTC day.",
    "cost_today": "US dollars spent in this UTC day.",
}


class Timing:
    """Times requests by route, never by path, since a path can hold a slug."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "erstwhile_request_seconds", "Time to answer.", ["route", "status"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def observe(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._seconds.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        with priority.urgent() if scope["type"] == "http" else nullcontext():
            await self._app(scope, receive, observe)


@router.get("/health", responses={503: {"model": Health}})
@router.get("/v1/health", include_in_schema=False)
def health(memory: Store, response: Response) -> Health:
    """Needs no key, and so tells nothing about any namespace."""
    try:
        is_stuck = memory.is_stuck()
    except StorageError:
        response.status_code = 503
        return Health(status="unavailable", detail="The database is unavailable.")
    # Still 200: turns are being captured and served, and restarting this process wouldn't help.
    detail = "Extraction is failing or overdue; `erstwhile status` says why."
    return Health(status="stuck", detail=detail) if is_stuck else Health(status="ok")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request, memory: Store, namespace: Readable) -> Response:
    """A key sees the counts of its own namespace."""
    status, registry = memory.status(namespace=namespace), CollectorRegistry()
    for name, description in _GAUGES.items():
        Gauge(f"erstwhile_{name}", description, registry=registry).set(getattr(status, name))
    waiting = Gauge(
        "erstwhile_over_budget", "Namespaces whose work waits for daily_tokens.", registry=registry
    )
    waiting.set(len(status.over_budget))
    return Response(
        generate_latest(registry) + generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST
    )
