"""Puts REST, MCP, the page and monitoring behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CollectorRegistry
from starlette.exceptions import HTTPException
from starlette.routing import Route

from erstwhile import __version__
from erstwhile.core import limits
from erstwhile.core.errors import ErstwhileError
from erstwhile.core.scope import Scope
from erstwhile.facade import Memory
from erstwhile.server import monitoring, rest, rest_overviews
from erstwhile.server.guard import Guard
from erstwhile.server.mcp_server import build_mcp
from erstwhile.server.page import entities, facts, finding, overviews, signing_in, upkeep, uploading
from erstwhile.server.page.processing import Runs
from erstwhile.server.refusals import refuse_error
from erstwhile.server.running import background
from erstwhile.server.sharing import Sharing

_MODULES = (
    rest,
    rest_overviews,
    monitoring,
    overviews,
    finding,
    facts,
    entities,
    upkeep,
    uploading,
    signing_in,
)
ROUTERS = [module.router for module in _MODULES]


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
            app.state.runs.stop()

    # The stock documentation pages load scripts from a CDN.
    app = FastAPI(title="Erstwhile", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.memory, app.state.metrics, app.state.pinned = memory, CollectorRegistry(), pinned
    app.state.runs, app.state.has_worker = Runs(memory), options.worker
    for router in ROUTERS:
        app.include_router(router)
    app.router.routes.append(Route("/mcp", mcp_app, methods=["POST"]))
    app.add_middleware(Sharing)
    for kind in (ErstwhileError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, refuse_error)
    app.add_middleware(
        Guard, memory=memory, bound_host=options.host, allowed_hosts=options.allowed_hosts, pinned=pinned
    )
    app.add_middleware(monitoring.Timing, registry=app.state.metrics)
    return app
