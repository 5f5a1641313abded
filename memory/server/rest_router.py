"""What all REST routes have in common."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from erstwhile.server.dependencies import refuse_stray_parameters
from erstwhile.server.schemas import Refusal

_REFUSALS = (400, 401, 403, 404, 409, 413, 422, 429, 502, 503)


def new_router() -> APIRouter:
    return APIRouter(
        prefix="/v1",
        dependencies=[
            Depends(HTTPBearer(auto_error=False)),  # Only documents it; the guard enforces it.
            Depends(refuse_stray_parameters),
        ],
        responses={status: {"model": Refusal} for status in _REFUSALS},
    )
