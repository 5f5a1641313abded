"""Says why a request was refused: as a page to a browser, and as JSON to a program."""

import logging
from collections.abc import Mapping

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from erstwhile.core.errors import AccessError, ChangedError, InvalidInputError, ModelError, NotFoundError
from erstwhile.core.settings import describe_faults
from erstwhile.core.text import clean
from erstwhile.server.page.screen import error_page

_STATUSES = {ChangedError: 409, InvalidInputError: 400, AccessError: 403, NotFoundError: 404, ModelError: 502}
_FOR_PROGRAMS = ("/v1/", "/mcp", "/metrics", "/health")


def wants_page(request: Request) -> bool:
    is_for_people = not request.scope["path"].startswith(_FOR_PROGRAMS)
    return is_for_people and "text/html" in request.headers.get("accept", "")


def refusal(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    detail = clean(detail)
    response = (
        error_page(request, status, detail)
        if wants_page(request)
        else JSONResponse({"detail": detail}, status)
    )
    response.headers.update(headers or {})
    return response


def refuse_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        is_unknown = error.status_code in (404, 405) and wants_page(request)
        detail = "There is no page at this address." if is_unknown else error.detail
        return refusal(request, error.status_code, detail, error.headers)
    if isinstance(error, RequestValidationError):
        if isinstance(error.body, bytes):
            return refusal(request, 422, "Send the body as JSON, with Content-Type: application/json.")
        return refusal(request, 422, describe_faults(error.errors()))
    if status := next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 0):
        return refusal(request, status, str(error))
    logging.getLogger("erstwhile").warning("%s", error)
    return refusal(
        request, 503, "The store is unavailable; the server's log says why. The request may be repeated."
    )
