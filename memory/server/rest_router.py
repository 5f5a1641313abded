"""What all REST routes have in common."""

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any

from fastapi import APIRouter, Depends
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool

from erstwhile.server.dependencies import refuse_stray_parameters
from erstwhile.server.schemas import Refusal

_REFUSALS = (400, 401, 403, 404, 409, 413, 422, 429, 502, 503)


class _OneTripRoute(APIRoute):
    """FastAPI would send a plain function's result back to the thread pool, only to check its type."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        async def in_thread(**arguments: Any) -> Any:
            return await run_in_threadpool(endpoint, **arguments)

        super().__init__(path, endpoint if iscoroutinefunction(endpoint) else in_thread, **options)


def new_router() -> APIRouter:
    return APIRouter(
        route_class=_OneTripRoute,
        prefix="/v1",
        dependencies=[
            Depends(HTTPBearer(auto_error=False)),  # Only documents it; the guard enforces it.
            Depends(refuse_stray_parameters),
        ],
        responses={status: {"model": Refusal} for status in _REFUSALS},
    )
