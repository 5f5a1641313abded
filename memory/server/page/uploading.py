"""Uploading a transcript. The preview carries the file back in its form, so the server keeps nothing meanwhile."""

import base64
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import UploadFile

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.ingestion import IngestReport
from erstwhile.core.text import counted
from erstwhile.server.page.routing import new_router
from erstwhile.server.page.screen import Reading, Screen, Writing
from erstwhile.transcripts.containers import Upload

router = new_router()
_MOST_MEGABYTES = 7  # In base64 it must still fit a request's body.


@dataclass(frozen=True)
class Sent:
    content: bytes = b""
    name: str = ""
    session_id: str = ""
    date: str = ""
    date_order: str = ""
    format: str = ""
    is_confirmed: bool = False

    @property
    def encoded(self) -> str:
        return base64.urlsafe_b64encode(self.content).decode().rstrip("=")


async def _sent(request: Request) -> Sent:
    async with request.form(max_files=1, max_part_size=limits.BODY_BYTES) as form:
        texts = {name: value for name, value in form.items() if isinstance(value, str)}
        if isinstance(file := form.get("file"), UploadFile):
            content, name = await file.read(), file.filename or ""
        else:
            content, name = _decoded(texts.get("content", "")), texts.get("name", "")
    options = (texts.get(option, "").strip() for option in ("session_id", "date", "date_order", "format"))
    session_id, date, date_order, format = options
    return Sent(content, name, session_id, date, date_order, format, "confirm" in texts)


def _decoded(text: str) -> bytes:
    try:
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        raise InvalidInputError("The file was damaged on its way. Choose it again.") from None


@router.get("/upload")
def show_upload(screen: Reading) -> Response:
    return _form(screen, Sent())


@router.post("/upload")
def upload(screen: Writing, sent: Annotated[Sent, Depends(_sent)]) -> Response:
    if not 0 < len(sent.content) <= _MOST_MEGABYTES * limits.MEGABYTE:
        problem = f"Choose a file that isn't empty, of up to {_MOST_MEGABYTES} MB."
        return _form(screen, Sent(), problem=problem)
    try:
        report = screen.memory.ingest(
            Upload(sent.content, sent.name),
            namespace=screen.namespace,
            session_id=sent.session_id or None,
            timestamp=sent.date or None,
            date_order="dmy" if sent.date_order == "dmy" else "mdy" if sent.date_order else None,
            format=sent.format or None,
            process=False,
            dry_run=not sent.is_confirmed,
        )
    except InvalidInputError as error:
        return _form(screen, sent, problem=str(error))
    if not sent.is_confirmed:
        return _form(screen, sent, report)
    stored = [counted(report.turns, "new turn")] + [counted(report.notes, "note")] * bool(report.notes)
    failed = f" {counted(len(report.failed_files), 'file')} couldn't be read." * bool(report.failed_files)
    return screen.done(f"Stored {' and '.join(stored)}.{failed}", "/backlog")


def _form(screen: Screen, sent: Sent, report: IngestReport | None = None, problem: str = "") -> Response:
    from erstwhile.transcripts.formats import FORMATS

    return screen.render(
        "upload",
        400 if problem else 200,
        sent=sent,
        report=report,
        problem=problem,
        formats=[(name, name) for name in sorted(FORMATS)],
        most=_MOST_MEGABYTES,
    )
