"""Puts REST, MCP, the page and monitoring behind one guard."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CollectorRegistry
from starlette.routing import Route

from erstwhile import __version__
from erstwhile.core import limits
from erstwhile.core.errors import (
    AccessError,
    ChangedError,
    ErstwhileError,
    InvalidInputError,
    ModelError,
    NotFoundError,
)
from erstwhile.core.scope import Scope
from erstwhile.core.settings import describe_faults
from erstwhile.core.text import clean
from erstwhile.facade import Memory
from erstwhile.server import monitoring, page, rest, rest_overviews
from erstwhile.server.guard import Guard
from erstwhile.server.mcp_server import build_mcp
from erstwhile.server.running import background
from erstwhile.server.sharing import Sharing

ROUTERS = (rest.router, rest_overviews.router, monitoring.router, page.router)
_STATUSES = {ChangedError: 409, InvalidInputError: 400, AccessError: 403, NotFoundError: 404, ModelError: 502}


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 8765
    allowed_hosts: tuple[str, ...] = ()
    namespace: str | None = None
    worker: bool = True


def build_app(memory: Memory, options: ServerOptions) -> FastAPI:
    pinned = None if options.namespace is None else Scope.of(options.namespace).name
    mcp = build_mcp(memory, pinned, over_http=True)
    # Stateless, so any process can answer, and no session outlives the key that opened it.
    mcp_app = mcp.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=limits.BODY_BYTES,
        transport_security=TransportSecuritySettings(
            enable_dns_rebinding_protection=False
        ),  # The guard does it.
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with background(memory, pinned) if options.worker else nullcontext():
            async with mcp.session_manager.run():
                yield

    # The stock documentation pages load scripts from a CDN.
    app = FastAPI(title="Erstwhile", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.memory, app.state.metrics, app.state.pinned = memory, CollectorRegistry(), pinned
    for router in ROUTERS:
        app.include_router(router)
    app.router.routes.append(Route("/mcp", mcp_app, methods=["POST"]))
    app.add_exception_handler(ErstwhileError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_middleware(Sharing)
    app.add_middleware(
        Guard, memory=memory, bound_host=options.host, allowed_hosts=options.allowed_hosts, pinned=pinned
    )
    app.add_middleware(monitoring.Timing, registry=app.state.metrics)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        status, detail = 422, describe_faults(error.errors())
        if isinstance(error.body, bytes):
            detail = "Send the body as JSON, with Content-Type: application/json."
    elif status := next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 0):
        detail = str(error)
    else:
        logging.getLogger("erstwhile").warning("%s", error)
        status, detail = (
            503,
            "The store is unavailable; the server's log says why. The request may be repeated.",
        )
    if request.scope["path"].startswith(("/v1/", "/metrics")):
        return JSONResponse({"detail": clean(detail)}, status)
    return page.error_page(request, status, clean(detail))
