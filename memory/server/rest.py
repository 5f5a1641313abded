"""The REST API. No route takes a path on the server."""

import io
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.answers import Answer
from erstwhile.core.models.conversations import Session, Turn
from erstwhile.core.models.ingestion import Collection, IngestReport, SyncReport
from erstwhile.core.models.pages import Conflict, Page
from erstwhile.core.models.processing import ProcessReport, Status
from erstwhile.core.models.upkeep import EraseReport, Namespace, Problem, TransferReport
from erstwhile.retrieval.arguments import (
    DECLARED,
    LIST_FILTERS,
    PAIRS_HELP,
    Declared,
    read_pairs,
    spread_options,
)
from erstwhile.server import schemas
from erstwhile.server.dependencies import (
    Caller,
    Limit,
    Named,
    Offset,
    Readable,
    Store,
    Writable,
)
from erstwhile.server.rest_router import new_router
from erstwhile.server.schemas import Found, Paged, paged

router = new_router()
_FILE = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _upload(request: Request) -> io.BytesIO:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInputError(
            "Send the file itself as the body, as curl's --data-binary @FILE does, not a form. Nothing was stored."
        )
    return io.BytesIO(await request.body())


Upload = Annotated[io.BytesIO, Depends(_upload)]


def _options(body: schemas.Filters, caller: Caller, namespace: str | None) -> dict[str, Any]:
    return caller.searching(body.model_dump(exclude={"query"}) | {"namespace": namespace})


def _as_parameter(option: Declared) -> Any:
    if option.container is dict:
        return Annotated[list[str] | None, Query(description=f"{option.help} {PAIRS_HELP}")]
    return Annotated[option.annotation, Query(description=option.help)]


def _from_parameters(given: dict[str, Any]) -> dict[str, Any]:
    return {name: read_pairs(v) if DECLARED[name].container is dict else v for name, v in given.items()}


@router.post("/turns", tags=["capture"])
def add_turn(body: schemas.NewTurn, memory: Store, namespace: Writable) -> Turn:
    """Store a turn durably. The same `turn_id` again is a no-op."""
    return memory.add_turn(**body.model_dump(), namespace=namespace)


@router.post("/sessions/close", status_code=204, tags=["capture"])
def close_session(body: schemas.SessionName, memory: Store, namespace: Writable) -> None:
    """Make a session's extraction due now."""
    memory.close_session(body.session_id, namespace=namespace)


@router.post("/ingest", tags=["capture"])
def ingest(body: schemas.Transcript, memory: Store, namespace: Writable) -> IngestReport:
    """Capture a list of messages. Sending it again adds only what is new."""
    return memory.ingest(body.messages, **body.model_dump(exclude={"messages"}), namespace=namespace)


@router.post("/ingest/file", tags=["capture"], openapi_extra=_FILE)
def ingest_file(
    upload: Upload,
    memory: Store,
    namespace: Writable,
    session_id: str | None = None,
    format: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    process: bool = False,
    dry_run: bool = False,
    timestamp: str | None = None,
    encoding: str | None = None,
) -> IngestReport:
    """Capture the transcript or zip archive that is the request's body."""
    return memory.ingest(
        upload,
        namespace=namespace,
        session_id=session_id,
        format=format,
        date_order=date_order,
        timestamp=timestamp,
        encoding=encoding,
        process=process,
        dry_run=dry_run,
    )


@router.post("/process", tags=["capture"])
def process(memory: Store, namespace: Writable, body: schemas.Processing | None = None) -> ProcessReport:
    """Run pending extraction and indexing now, and retry what failed."""
    return memory.process(**(body or schemas.Processing()).model_dump(), namespace=namespace)


@router.get("/sessions", tags=["capture"])
def sessions(memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0) -> Paged[Session]:
    return paged(memory.sessions(namespace=namespace, limit=limit + 1, offset=offset), limit, offset)


@router.get("/turns", tags=["capture"])
def turns(
    session_id: str, memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0
) -> Paged[Turn]:
    return paged(memory.turns(session_id, namespace=namespace, limit=limit + 1, offset=offset), limit, offset)


@router.post("/query", tags=["search"])
def query(body: schemas.Query, memory: Store, caller: Caller, namespace: Named = None) -> Found:
    """Search by keywords and meaning."""
    return Found.of(memory.query(body.query, **_options(body, caller, namespace)))


@router.post("/search", tags=["search"])
def search(body: schemas.Search, memory: Store, caller: Caller, namespace: Named = None) -> Found:
    """Search by keywords alone."""
    return Found.of(memory.search(body.query, **_options(body, caller, namespace)))


@router.post("/grep", tags=["search"])
def grep(body: schemas.Grep, memory: Store, caller: Caller, namespace: Named = None) -> Found:
    """Find exact text, or pages by a glob over their slugs."""
    return Found.of(memory.grep(**_options(body, caller, namespace)))


@router.post("/ask", tags=["search"])
def ask(body: schemas.Question, memory: Store, caller: Caller, namespace: Named = None) -> Answer:
    """Answer across pages, with numbered citations."""
    return memory.ask(**_options(body, caller, namespace))


@router.get("/pages", tags=["pages"])
@spread_options(LIST_FILTERS, _as_parameter, _from_parameters)
def list_pages(
    memory: Store,
    namespace: Readable,
    options: dict[str, Any],
    type: Literal["fact", "note"] | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Paged[Page]:
    found = memory.list_pages(namespace=namespace, type=type, limit=limit + 1, offset=offset, **options)
    return paged(found, limit, offset)


@router.get("/pages/{slug:path}", tags=["pages"])
def get(
    slug: str, memory: Store, namespace: Readable, version: int | None = None, as_of: str | None = None
) -> Page:
    return memory.get(slug, namespace=namespace, version=version, as_of=as_of)


@router.get("/history/{slug:path}", tags=["pages"])
def history(
    slug: str, memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0
) -> Paged[Page]:
    """A page's versions, oldest first."""
    return paged(memory.history(slug, namespace=namespace)[offset:], limit, offset)


@router.get("/conflicts", tags=["pages"])
def conflicts(memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0) -> Paged[Conflict]:
    return paged(memory.conflicts(namespace=namespace)[offset:], limit, offset)


@router.post("/remember", tags=["pages"])
def remember(body: schemas.NewFact, memory: Store, namespace: Writable) -> Page:
    """Store a fact as given."""
    return memory.remember(**body.model_dump(), namespace=namespace)


@router.post("/put", tags=["pages"])
def put(body: schemas.NewNote, memory: Store, namespace: Writable) -> Page:
    """Store a Markdown note."""
    return memory.put(body.slug, body.markdown, namespace=namespace)


@router.post("/correct", tags=["pages"])
def correct(body: schemas.Correction, memory: Store, namespace: Writable) -> Page:
    return memory.correct(body.slug, body.text, namespace=namespace, version=body.version)


@router.post("/retract", tags=["pages"])
def retract(body: schemas.SeenPage, memory: Store, namespace: Writable) -> Page:
    return memory.retract(body.slug, namespace=namespace, version=body.version)


@router.post("/restore", tags=["pages"])
def restore(body: schemas.Restoration, memory: Store, namespace: Writable) -> Page:
    return memory.restore(body.slug, body.version, namespace=namespace)


@router.post("/settle", tags=["pages"])
def settle(body: schemas.Settlement, memory: Store, namespace: Writable) -> Page:
    """Settle a conflict."""
    return memory.settle(**body.model_dump(), namespace=namespace)


@router.get("/namespaces", tags=["upkeep"])
def namespaces(
    memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0
) -> Paged[Namespace]:
    return paged(memory.namespaces(namespace=namespace)[offset:], limit, offset)


@router.get("/status", tags=["upkeep"])
def status(memory: Store, namespace: Readable) -> Status:
    return memory.status(namespace=namespace)


@router.get("/collections", tags=["upkeep"])
def collections(
    memory: Store, namespace: Readable, limit: Limit = 100, offset: Offset = 0
) -> Paged[Collection]:
    """Folders are attached from the command line, never over HTTP."""
    return paged(memory.collections(namespace=namespace)[offset:], limit, offset)


@router.post("/sync", tags=["upkeep"])
def sync(memory: Store, namespace: Writable, collection: str | None = None) -> SyncReport:
    return memory.sync(namespace=namespace, collection=collection)


@router.post("/reindex", tags=["upkeep"])
def reindex(memory: Store, namespace: Writable) -> ProcessReport:
    return memory.reindex(namespace=namespace)


@router.post("/doctor", tags=["upkeep"])
def doctor(memory: Store, namespace: Writable, fix: bool = False) -> list[Problem]:
    return memory.doctor(namespace=namespace, fix=fix)


@router.post("/erase", tags=["upkeep"])
def erase(body: schemas.Erasure, memory: Store, namespace: Writable) -> EraseReport:
    """Remove a session, a page, a person or the whole namespace for good."""
    if body.everything == any(target is not None for target in (body.session_id, body.slug, body.person)):
        raise InvalidInputError("Give a session_id, a slug, a person, or everything: true.")
    return memory.erase(**body.model_dump(exclude={"everything"}), namespace=namespace)


@router.get(
    "/export",
    tags=["upkeep"],
    response_class=StreamingResponse,
    responses={200: {"content": {"application/x-ndjson": {}}}},
)
def export(memory: Store, namespace: Readable) -> StreamingResponse:
    """The namespace as JSON Lines."""
    # Written out first, so that a slow client holds no transaction open.
    spool = tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n")  # noqa: SIM115
    try:
        memory.export(spool, namespace=namespace)
    except BaseException:
        spool.close()
        raise

    def blocks() -> Iterator[str]:
        with spool:
            spool.seek(0)
            yield from iter(lambda: spool.read(limits.MEGABYTE), "")

    return StreamingResponse(blocks(), media_type="application/x-ndjson")


@router.post("/import", tags=["upkeep"], openapi_extra=_FILE)
def import_(upload: Upload, memory: Store, namespace: Writable) -> TransferReport:
    """Read the export that is the request's body. Its collections are ignored."""
    return memory.import_(upload, namespace=namespace, trust_paths=False, process=False)
