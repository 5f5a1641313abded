"""Imports an export, or mem0's memories. The whole file goes in, in one transaction, or none of it."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from pydantic import ValidationError

from erstwhile.capture.turns import store_turn
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.settings import describe_invalid
from erstwhile.core.times import micros_of, now, offset_minutes, to_micros
from erstwhile.entities import resolving
from erstwhile.history.claims import marks
from erstwhile.history.importance import importance_of
from erstwhile.history.outdated_words import follow_versions
from erstwhile.index.indexing import index_version
from erstwhile.language.markdown import parse_note
from erstwhile.notes.storing import note_details
from erstwhile.store import collections, entities, jobs, pages, rejections, turns
from erstwhile.store.database import Database, Tx
from erstwhile.store.page_tables import Cite, Rejection, StoredEntity
from erstwhile.store.pages import Version
from erstwhile.store.passages import Writer
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.model import clean_metadata
from erstwhile.transcripts.records import dig, records
from erstwhile.upkeep import archive, mem0


def import_document(
    database: Database, document: Document, into: Scope | None, *, trust_paths: bool
) -> TransferReport:
    """Without `trust_paths`, nothing in the file can make this machine read a folder or load a model."""
    with document.named_in_errors():
        values = (record.value for record in records(document))
        first = next(values, None)
        if dig(first, "type") != "erstwhile-export":
            return mem0.import_memories(database, chain([first], values), into)
        if isinstance(version := dig(first, "version"), int) and version > archive.VERSION:
            raise InvalidInputError(
                f"It has export format {version}, from a newer Erstwhile. Upgrade to read it."
            )
        lines = (_parsed(value) for value in chain([first], values))
        return _import_lines(database, lines, into, trust_paths)


def _parsed(value: object) -> archive.Line:
    try:
        return archive.LINE.validate_python(value)
    except ValidationError as error:
        raise InvalidInputError(f"Not a line of an export ({describe_invalid(error)}).") from None


def _import_lines(
    database: Database, lines: Iterator[archive.Line], into: Scope | None, trust_paths: bool
) -> TransferReport:
    header, report = next(lines), TransferReport()
    assert isinstance(header, archive.Header)
    if into and len(header.namespaces) > 1 and into.name not in header.namespaces:
        raise InvalidInputError(
            f"It holds several namespaces, and {into.name!r} is not one. They are never merged."
        )
    loader = None
    database.undo_abandoned_uploads()
    with database.transaction(write=True) as connection, ExitStack() as namespace:
        for line in lines:
            if isinstance(line, archive.NamespaceLine | archive.End):
                if loader:
                    loader.finish()
                namespace.close()
                if isinstance(line, archive.End):
                    return report
                if line.name not in header.namespaces:
                    raise InvalidInputError("A namespace isn't among those that the first line lists.")
                scope = into if into and len(header.namespaces) == 1 else Scope.of(line.name)
                is_wanted = into in (None, scope)
                tx = (
                    namespace.enter_context(database.bind_writer(connection, scope, True))
                    if is_wanted
                    else None
                )
                loader = _Loader(tx, trust_paths) if tx else None
            if loader and loader.add(line):
                archive.tally(report, line)
        raise InvalidInputError("The export is cut short: its last line is missing.")


class _Loader:
    """Loads one namespace. What it already holds is skipped; what it holds differently is refused."""

    def __init__(self, tx: Tx, trust_paths: bool) -> None:
        self._tx, self._trust_paths, self._writer = tx, trust_paths, Writer(tx)
        self._session: StoredSession | None = None
        self._pending: list[tuple[int, int]] = []
        self._held: dict[str, str] = {}
        self._was_held = 0
        self._by_reference: dict[str, int] = {}
        self._merged: list[archive.EntityLine] = []
        self._added: list[tuple[Version, str | None]] = []

    def add(self, line: archive.Line) -> bool:
        """Whether the line was new."""
        if isinstance(line, archive.TurnLine):
            return self._add_turn(line)
        self._close_session()
        if isinstance(line, archive.PageLine):
            return self._add_page(line)
        if isinstance(line, archive.SessionLine):
            self._open_session(line)
        elif isinstance(line, archive.ConflictLine):
            first, second = self._resolve(line.first), self._resolve(line.second)
            pages.add_conflict(self._tx, first, second, line.reason)
        elif isinstance(line, archive.EntityLine):
            self._add_entity(line)
        elif isinstance(line, archive.RejectionLine):
            fields = line.model_dump(include={"text", "quote", "reason", "detail", "extractor"})
            turn = self._turn(line.session_id, line.turn_id)
            rejections.record(
                self._tx, [Rejection(**fields, turn_id=turn.id, rejected_at=to_micros(line.rejected_at))]
            )
        elif isinstance(line, archive.CollectionLine) and self._trust_paths:
            collections.save(self._tx, line.name, line.path, line.chunk_by)
        elif isinstance(line, archive.NamespaceLine):
            state = self._tx.namespace
            state.instructions = state.instructions or line.instructions
            state.daily_tokens = line.daily_tokens if state.daily_tokens is None else state.daily_tokens
            state.embedding_model = state.embedding_model or (
                line.embedding_model if self._trust_paths else None
            )
        return True

    def finish(self) -> None:
        self._close_session()
        self._writer.flush()
        for version, successor in self._added:
            if successor:
                version.successor_id = self._resolve(successor)
                pages.save_status(self._tx, version)
        for line in self._merged:
            into, via = (
                self._entity_id(slug) if slug else None for slug in (line.merged_into, line.merged_via)
            )
            entities.set_merged(self._tx, self._entity_id(line.slug), into, via)
        ended = [version.id for version, _ in self._added if version.valid_to is not None]
        follow_versions(self._tx, list(pages.versions_by_id(self._tx, ended).values()))

    def _add_entity(self, line: archive.EntityLine) -> None:
        if not (entity := entities.by_slug(self._tx, line.slug)):
            entity = StoredEntity(slug=line.slug, name=line.name, wing=line.wing)
            resolving.store(self._tx, entity)
            self._merged += [line] if line.merged_into else []
        resolving.add_aliases(self._tx, entity, line.aliases)

    def _entity_id(self, slug: str) -> int:
        if entity := entities.by_slug(self._tx, slug):
            return entity.id
        raise InvalidInputError(f"It refers to {slug[:200]!r}, which it doesn't hold.")

    def _open_session(self, line: archive.SessionLine) -> None:
        session = turns.find_session(self._tx, line.session_id) or turns.add_session(
            self._tx, line.session_id
        )
        session.origin, session.opening = session.origin or line.origin, session.opening or line.opening
        self._session, self._pending, self._was_held = session, line.pending, session.turn_count
        self._held = turns.fingerprints(self._tx, session.id)

    def _close_session(self) -> None:
        if session := self._session:
            turns.save_session(self._tx, session)
            for start, stop in self._pending:
                start, stop = max(start, self._was_held), min(stop, session.turn_count)
                if start < stop:
                    jobs.enqueue(self._tx, turns.turn_range(self._tx, session.id, start, start + 1)[0], stop)
        self._session = None

    def _add_turn(self, line: archive.TurnLine) -> bool:
        if not self._session:
            raise InvalidInputError("A turn comes before any session.")
        if line.turn_id in self._held:
            if self._held[line.turn_id] != line.fingerprint:
                raise InvalidInputError(
                    f"Session {self._session.name!r} exists with other turns. Import into a new namespace."
                )
            return False
        self._held[line.turn_id] = line.fingerprint
        turn = StoredTurn(
            name=line.turn_id,
            said_at=to_micros(line.timestamp),
            ordered_at=min(now(), to_micros(line.ordered_at or line.timestamp)),
            utc_offset=offset_minutes(line.timestamp),
            extra=clean_metadata(line.metadata),
            **line.model_dump(include={"role", "speaker", "content", "fingerprint"}),
        )
        store_turn(self._tx, self._writer, self._session, turn)
        return True

    def _add_page(self, line: archive.PageLine) -> bool:
        numbers = {entry.number for entry in line.versions}
        if len(numbers) < len(line.versions) or sum(entry.status == "current" for entry in line.versions) > 1:
            raise InvalidInputError(f"{line.slug} has two current versions, or two of one number.")
        if held := pages.history(self._tx, line.slug):
            if not {(e.number, e.digest) for e in line.versions} <= {(v.number, v.digest) for v in held}:
                raise InvalidInputError(
                    f"The page {line.slug} exists with other versions. Import into a new namespace."
                )
            self._by_reference |= {version.reference: version.id for version in held}
            return False
        page_id = pages.add_page(self._tx, line.slug, line.page_type)
        for entry in line.versions:
            note = parse_note(entry.content, entry.chunk_by) if line.page_type == "note" else None
            version = Version(
                page_id=page_id,
                slug=line.slug,
                type=line.page_type,
                details=note_details(note, entry.chunk_by, entry.origin)
                if note
                else marks(
                    **entry.model_dump(include=set(archive.MARKS))
                    | {"metadata": clean_metadata(entry.metadata)}
                ),
                owner_id=self._entity_id(entry.owner) if entry.owner else None,
                **{name: getattr(entry, name) for name in archive.PLAIN_FIELDS},
            ).but(**{name: micros_of(getattr(entry, name)) for name in archive.TIME_FIELDS})
            if entry.said_at is None or entry.placed_at is None:
                _fill_from_version_1(version, line)
            cites = [self._cite(source, version) for source in entry.sources]
            pages.add_version(self._tx, version)
            pages.add_cites(self._tx, version.id, cites)
            entities.add_subjects(self._tx, version.id, [self._entity_id(slug) for slug in entry.about])
            index_version(self._writer, version, cites, note)
            self._by_reference[version.reference] = version.id
            version.content = ""  # Only its status is needed from here on.
            self._added.append((version, entry.superseded_by))
        return True

    def _cite(self, source: archive.SourceEntry, version: Version) -> Cite:
        cite = Cite(
            quote=source.quote,
            said_at=min(now(), to_micros(source.said_at)),
            label=source.label,
            start=source.start,
        )
        if not source.turn_id:
            return cite
        turn = self._turn(source.session_id or "", source.turn_id)
        if source.quote not in turn.content:
            raise InvalidInputError(f"A quote of {version.reference} is not in the turn that it cites.")
        return cite.but(
            turn_id=turn.id, asserts=turn.role == "user" if source.asserts is None else source.asserts
        )

    def _turn(self, session_id: str, turn_id: str) -> StoredTurn:
        session = turns.find_session(self._tx, session_id)
        if turn := session and turns.find_turn(self._tx, session.id, turn_id):
            return turn
        raise InvalidInputError(
            f"It cites turn {turn_id!r} of session {session_id!r}, which it doesn't hold."
        )

    def _resolve(self, reference: str) -> int:
        if reference not in self._by_reference:
            raise InvalidInputError(f"It refers to {reference[:200]!r}, which it doesn't hold.")
        return self._by_reference[reference]


def _fill_from_version_1(version: Version, page: archive.PageLine) -> None:
    """As the migration to format 2 does. A correction was said when its mistake was retracted."""
    mistakes = (
        each
        for each in page.versions
        if each.ending == "corrected" and each.superseded_by == version.reference
    )
    version.valid_from = version.placed_at = min(now(), version.valid_from)
    version.said_at = min(
        now(), max([version.valid_from, *(to_micros(each.valid_to) for each in mistakes if each.valid_to)])
    )
    version.valid_to = version.ended_at = None if version.valid_to is None else min(now(), version.valid_to)
    if version.type == "fact":
        version.basis, version.importance = "stated", importance_of(version.content)
        version.state = "open" if version.kind == "action_item" else None
