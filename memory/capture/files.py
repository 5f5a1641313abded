"""Ingests files, folders, archives and lists of messages. A file goes in whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from erstwhile.capture import bookmarks
from erstwhile.capture.file_summary import FileSummary, undated_warning
from erstwhile.capture.recording import recording, size_of
from erstwhile.capture.turns import find_new
from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.ingestion import FilePreview, IngestReport
from erstwhile.core.models.processing import OnProgress, Progress
from erstwhile.core.scope import Scope
from erstwhile.core.settings import Settings
from erstwhile.core.slugs import slug_for_path
from erstwhile.core.text import clean, digest
from erstwhile.extraction.estimating import estimate
from erstwhile.language.markdown import parse_note
from erstwhile.notes.storing import Placement, declared_slug, note_text, store_note
from erstwhile.store import pages, views
from erstwhile.store.database import Database, Tx
from erstwhile.transcripts import containers, formats
from erstwhile.transcripts.dating import known_by_its_date
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import Conversation, ReadOptions

_HELD_IN_MEMORY = 16 * limits.MEGABYTE
_CHARS_A_COMMIT = 1_000_000  # Of a file that is too large to hold.


@dataclass
class Intake:
    database: Database
    settings: Settings
    scope: Scope
    options: ReadOptions
    session_id: str | None = None
    dry_run: bool = False
    on_progress: OnProgress | None = None
    report: IngestReport = field(default_factory=IngestReport)
    _sessions: set[str] = field(default_factory=set)
    _undated: list[str] = field(default_factory=list)

    def take_source(self, source: Any) -> None:
        if not isinstance(source, str) and not hasattr(source, "read"):
            if not isinstance(source, Iterable) or isinstance(source, bytes):
                raise InvalidInputError("Ingest takes a path, a binary stream or a list of messages.")
            self._take_messages([source] if isinstance(source, Mapping) else source)
        elif isinstance(source, str) and ("\n" in source or "\0" in source or not 0 < len(source) < 1000):
            raise InvalidInputError(
                "A string is taken as a path, and this is none. Pass text as a stream or as messages."
            )
        elif isinstance(source, str) and os.path.isdir(folder := Path(source).expanduser()):  # noqa: PTH112
            self._take_all(containers.in_folder(folder, self.report.failed_files), source)
        else:
            with containers.opened(
                Path(source).expanduser() if isinstance(source, str) else source
            ) as document:
                if containers.is_archive(document):
                    self._take_all(containers.in_archive(document), document.name)
                elif self._can_bookmark(document):
                    self._take_from_bookmark(document)
                else:
                    self._take(document)
        if self._undated:
            self.report.warnings.append(undated_warning(self._undated))

    def _take_messages(self, messages: Iterable[Any]) -> None:
        summary = FileSummary(document := Document.of_messages(), "messages")
        conversations = list(summary.watching(formats.read_messages(messages, document, self.options)))
        if not self.session_id:  # Nothing else tells the same words on two days apart.
            conversations = [known_by_its_date(conversation) for conversation in conversations]
        self._store([list(self._renamed(conversations, several=len(conversations) > 1))])
        self._report_on(document, summary)

    def _take_all(self, documents: Iterable[Document], name: str) -> None:
        """For a folder or archive, where one bad file doesn't stop the rest."""
        for document in documents:
            try:
                self._take(document, among_others=True)
            except InvalidInputError as error:
                self.report.failed_files.append(str(error))
        if not (self.report.files or self.report.failed_files or self.report.warnings):
            self.report.warnings.append(
                f"{clean(name)}: It holds no transcripts or notes, so nothing was stored."
            )

    def _take(self, document: Document, *, among_others: bool = False) -> None:
        document.given_encoding, summary = self.options.encoding, None
        with document.named_in_errors():
            name = formats.detect(document, self.options)
            if name == formats.NOTE:
                self._take_note(document)
            elif name:
                summary = self._take_transcript(document, name, among_others)
        self.report.files += name is not None
        self._report_on(document, summary)

    def _can_bookmark(self, log: Document) -> bool:
        is_long_log = self.options.format == "claude-code" and log.size >= bookmarks.LEAST_BYTES
        return is_long_log and bool(log.origin) and not self.session_id and not self.dry_run

    def _take_from_bookmark(self, log: Document) -> None:
        with self.database.reading(self.scope) as tx:
            bookmark = bookmarks.find(tx, log)
        if bookmark.offset:
            self.options = replace(self.options, encoding="utf-8")
        self._take(rest := bookmarks.rest_of(log, bookmark))
        if bookmark.offset:  # The report is of the whole log.
            self.report.files, self.report.known_turns = 1, bookmark.turns
            self.report.sessions = len({*bookmark.sessions, *self._sessions})
            self.report.warnings = self.report.warnings if self._sessions else []
        if self.report.sessions and rest.encoding == "utf-8":
            moved = bookmarks.advanced(log, bookmark)
            with self.database.writing(self.scope, create=False) as tx:
                bookmarks.save(tx, log, moved, self._sessions)

    def _report_on(self, document: Document, summary: FileSummary | None) -> None:
        warnings = dict.fromkeys([*document.warnings, *(summary.warnings() if summary else ())])
        self.report.warnings += [f"{document.name}: {warning}" for warning in warnings]
        if summary and self.dry_run:
            self.report.previews.append(summary.preview())

    def _take_transcript(self, document: Document, format: str, among_others: bool) -> FileSummary:
        """A big file is read twice: once to check it, and once to store it in pieces that survive Ctrl-C."""
        is_small = document.size <= _HELD_IN_MEMORY
        passes = 1 if is_small else 2

        def reading(done_before: int) -> Iterator[Conversation]:
            for conversation in formats.read(format, document, self.options):
                if self.on_progress:
                    done = min(done_before + document.position, passes * document.size)
                    self.on_progress(Progress(stage="reading", done=done, total=passes * document.size))
                yield conversation

        summary = FileSummary(document, format)
        turns_before, known_before = self.report.turns, self.report.known_turns
        checked = summary.watching(reading(0))
        held = list(checked) if is_small else []
        count = len(held) if is_small else sum(1 for _ in checked)
        conversations = held if is_small else reading(document.size)
        renamed = self._renamed(conversations, several=among_others or count > 1)
        self._store([list(renamed)] if is_small else _by_size(renamed))
        if summary.has_undated and self.report.turns > turns_before:
            self._undated.append(document.name)
        if summary.preview().dated_by == "option" and self.report.known_turns > known_before:
            document.warnings.append(
                "Turns that were already stored keep their dates. To change those, erase the session first."
            )
        return summary

    def _renamed(self, conversations: Iterable[Conversation], *, several: bool) -> Iterator[Conversation]:
        """The caller's session id names a lone conversation, and prefixes each of several."""
        for conversation in conversations:
            if self.session_id and not several:
                conversation = replace(conversation, session_id=self.session_id)
            elif self.session_id:
                own = conversation.session_id
                prefixed = f"{self.session_id}/{own}"[: limits.ID_CHARS].strip() if own else None
                conversation = replace(conversation, session_id=prefixed, label=self.session_id[:200])
            yield conversation

    def _store(self, batches: Iterable[list[Conversation]]) -> None:
        """Each batch goes in whole or not at all."""
        for batch in filter(None, batches):
            if self.dry_run:
                with self.database.reading(self.scope) as tx:
                    added = [self._estimate(tx, conversation) for conversation in batch]
            else:
                size = sum(size_of(conversation.messages) for conversation in batch)
                with recording(self.database, self.scope, size) as recorder:
                    added = [recorder.add_conversation(conversation) for conversation in batch]
            self._sessions.update(name for name, _ in added)
            new_turns = sum(count for _, count in added)
            self.report.sessions = len(self._sessions)
            self.report.turns += new_turns
            self.report.known_turns += sum(len(conversation.messages) for conversation in batch) - new_turns

    def _estimate(self, tx: Tx, conversation: Conversation) -> tuple[str, int]:
        session, new = find_new(tx, conversation)
        calls, tokens, cost = estimate([message.content for message in new], self.settings)
        self.report.estimated_calls = (self.report.estimated_calls or 0) + calls
        self.report.estimated_tokens = (self.report.estimated_tokens or 0) + tokens
        if cost is not None:
            self.report.estimated_cost = (self.report.estimated_cost or 0) + cost
        return session.name, len(new)

    def _take_note(self, document: Document) -> None:
        text = note_text(document.whole_text(limits.NOTE_CHARS), mask=self.options.mask)
        note = parse_note(text, self.settings.chunk_by)
        if not self.options.format and formats.looks_like_conversation(text):
            document.warnings.append(
                "It looks like a conversation, but was read as a note, which yields no facts. "
                "Pass --format markdown to read its turns, or --format note if it is a note."
            )
        if self.dry_run:
            self.report.notes += 1
            self.report.previews.append(FilePreview(name=document.name, format=formats.NOTE))
            return
        with self.database.writing(self.scope) as tx:
            slug = declared_slug(note) or self._slug_for(tx, document, text)
            place = Placement(slug, self.settings.chunk_by, path=document.path, origin=document.origin)
            self.report.notes += store_note(tx, place, text, note)[1]

    def _slug_for(self, tx: Tx, document: Document, text: str) -> str:
        """Another file of the same name gets a page of its own."""
        slug = slug_for_path(document.path)
        chain = pages.history(tx, slug)
        is_ours = not chain or views.latest(chain).content == text
        is_ours = is_ours or any(version.details.get("origin") == document.origin for version in chain)
        return slug if is_ours else f"{slug}-{digest(document.origin or text)[:6]}"


def _by_size(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    batch: list[Conversation] = []
    size = 0
    for conversation in conversations:
        batch.append(conversation)
        size += size_of(conversation.messages)
        if size >= _CHARS_A_COMMIT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
