"""Taking conversations in."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import IO, TYPE_CHECKING, Any, Literal

from erstwhile.core import priority
from erstwhile.core.models.conversations import Turn
from erstwhile.core.models.ingestion import IngestReport
from erstwhile.core.models.processing import OnProgress
from erstwhile.core.scope import Scope, check_name
from erstwhile.core.times import When, parse_time
from erstwhile.facade.base import PathLike
from erstwhile.facade.processing import Processing
from erstwhile.store import jobs, turns

if TYPE_CHECKING:
    from erstwhile.transcripts.model import Message


class Capturing(Processing):
    def add_turn(
        self,
        session_id: str,
        role: str,
        content: str | list[Any] | None,
        *,
        namespace: str | None = None,
        timestamp: When | None = None,
        speaker: str | None = None,
        turn_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Turn:
        """Stores a turn durably, loading no model. The same `turn_id` again in that session is a no-op."""
        from erstwhile.transcripts.content import turn_text
        from erstwhile.transcripts.model import Message, clean_metadata, cleaned, role_of

        role, mask = role_of(role), self._services.settings.mask_credentials
        said_at = None if timestamp is None else parse_time(timestamp)
        extra = clean_metadata({} if metadata is None else metadata, mask=mask)
        message = cleaned(
            Message(role, turn_text(content, role), speaker, said_at, turn_id, extra), mask=mask
        )
        return self._record(Scope.of(namespace), check_name("session id", session_id), [message])[0]

    def add_messages(
        self, session_id: str, messages: Iterable[Any], *, namespace: str | None = None
    ) -> list[Turn]:
        """Appends a framework's messages, leaving out system text and tool traffic.

        Unlike `ingest`, it takes them all as new, except those whose id is already stored.
        """
        from erstwhile.transcripts.document import Document
        from erstwhile.transcripts.formats import read_messages
        from erstwhile.transcripts.model import ReadOptions

        session_id, settings = check_name("session id", session_id), self._services.settings
        document = Document.of_messages()
        conversations = read_messages(messages, document, ReadOptions(mask=settings.mask_credentials))
        for warning in [*document.warnings, *document.left_out.warnings()]:
            logging.getLogger("erstwhile").warning("%s", warning)
        if not (spoken := [message for each in conversations for message in each.messages]):
            return []
        return self._record(Scope.of(namespace), session_id, spoken)

    def _record(self, scope: Scope, session_id: str, messages: list["Message"]) -> list[Turn]:
        from erstwhile.capture.recording import recording, size_of

        with priority.urgent(), recording(self._services.database, scope, size_of(messages)) as recorder:
            return recorder.add_messages(session_id, messages, self._services.settings)

    def close_session(self, session_id: str, *, namespace: str | None = None) -> None:
        """Makes the session's extraction due now. More turns may still be added."""
        with self._writing(namespace) as tx:
            jobs.make_due(tx, turns.existing_session(tx, session_id).id)

    def ingest(
        self,
        source: PathLike | IO[bytes] | Iterable[Any],
        *,
        namespace: str | None = None,
        session_id: str | None = None,
        format: str | None = None,
        process: bool = True,
        dry_run: bool = False,
        date_order: Literal["dmy", "mdy"] | None = None,
        timestamp: When | None = None,
        encoding: str | None = None,
        on_progress: OnProgress | None = None,
    ) -> IngestReport:
        """Captures a file, folder, zip archive, binary stream or list of messages. Doing so twice adds nothing.

        A bad file raises InvalidInputError and stores nothing. In a folder or archive it is listed in the
        report's `failed_files`, and the rest go in. `timestamp` says when a transcript without dates took place,
        and `encoding` overrides the guess for a file that isn't Unicode.
        """
        from erstwhile.capture.files import Intake
        from erstwhile.transcripts.formats import check_options
        from erstwhile.transcripts.model import ReadOptions

        services, scope = self._services, Scope.of(namespace)
        took_place = None if timestamp is None else parse_time(timestamp)
        options = check_options(
            ReadOptions(format, date_order, took_place, encoding, services.settings.mask_credentials)
        )
        session_id = None if session_id is None else check_name("session id", session_id)
        intake = Intake(
            services.database, services.settings, scope, options, session_id, dry_run, on_progress
        )
        with priority.patient():
            intake.take_source(os.fspath(source) if isinstance(source, os.PathLike) else source)
        if dry_run or not process:
            return intake.report
        return intake.report + self.process(
            namespace=scope.name, retry_set_aside=False, on_progress=on_progress
        )
