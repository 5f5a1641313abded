"""Stores the lines of one exported namespace."""

from erstwhile.capture.turns import store_turn
from erstwhile.core.errors import InvalidInputError
from erstwhile.core.text import ERASED
from erstwhile.core.times import micros_of, now, offset_minutes, to_micros
from erstwhile.entities import resolving
from erstwhile.history.claims import marks
from erstwhile.history.importance import importance_of
from erstwhile.history.outdated_words import follow_versions
from erstwhile.index.indexing import index_version
from erstwhile.language.markdown import parse_note
from erstwhile.notes.storing import note_details
from erstwhile.store import collections, entities, jobs, pages, rejections, turns
from erstwhile.store.database import Tx
from erstwhile.store.page_tables import Cite, Rejection, StoredEntity
from erstwhile.store.pages import Version
from erstwhile.store.passages import Writer
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.transcripts.model import clean_metadata
from erstwhile.upkeep import archive
from erstwhile.upkeep.checks.entities import merge_fault
from erstwhile.upkeep.credentials import Credentials


class NamespaceLoader:
    """Loads one namespace. What it already holds is skipped; what it holds differently is refused."""

    def __init__(self, tx: Tx, trust_paths: bool) -> None:
        self._tx, self._trust_paths, self._writer = tx, trust_paths, Writer(tx)
        self._session: StoredSession | None = None
        self._pending: list[tuple[int, int]] = []
        self._held: dict[str, str] = {}
        self._was_held = 0
        self._by_reference: dict[str, int] = {}
        self._merged: list[archive.EntityLine] = []
        self._credentials = Credentials() if tx.masks else None
        self._newest = pages.newest_version_id(tx)
        self._added: list[tuple[Version, str | None]] = []

    def add(self, line: archive.Line) -> bool:
        """Whether the line was new."""
        line = self._credentials.masked(line) if self._credentials else line
        if isinstance(line, archive.TurnLine):
            return self._add_turn(line)
        self._close_session()
        if isinstance(line, archive.PageLine):
            return self._add_page(line)
        if isinstance(line, archive.SessionLine):
            self._open_session(line)
        elif isinstance(line, archive.ConflictLine):
            first, second = self._resolve(line.first), self._resolve(line.second)
            if first == second:
                raise InvalidInputError(f"{line.first} is in conflict with itself.")
            if max(first, second) > self._newest:  # Or it may have been settled since.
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
                if version.successor_id == version.id:
                    raise InvalidInputError(f"{version.reference} is superseded by itself.")
                pages.save_status(self._tx, version)
        self._merge_entities()
        ended = [version.id for version, _ in self._added if version.valid_to is not None]
        follow_versions(self._tx, list(pages.versions_by_id(self._tx, ended).values()))

    def _merge_entities(self) -> None:
        """One that the store held already may have been merged there since, and is followed."""
        added = {self._entity_id(line.slug): line for line in self._merged}
        for entity_id, line in added.items():
            into, via = (
                self._entity_id(slug or "")
                for slug in (line.merged_into, line.merged_via or line.merged_into)
            )
            if into not in added:
                kept, step = (entities.after_merges(self._tx, [id_])[id_].id for id_ in (into, via))
                into, via = kept, via if via in added or step == kept else kept
            entities.set_merged(self._tx, entity_id, into, via)
        known = {entity.id: entity for entity in entities.all_entities(self._tx)} if added else {}
        for entity_id in added:
            if fault := merge_fault(known[entity_id], known):
                raise InvalidInputError(f"The entity {known[entity_id].slug} {fault}.")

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
            extra=clean_metadata(line.metadata, mask=self._tx.masks),
            **line.model_dump(include={"role", "speaker", "content", "fingerprint"}),
        )
        store_turn(self._tx, self._writer, self._session, turn)
        return True

    def _add_page(self, line: archive.PageLine) -> bool:
        numbers = {entry.number for entry in line.versions}
        if len(numbers) < len(line.versions) or sum(entry.status == "current" for entry in line.versions) > 1:
            raise InvalidInputError(f"{line.slug} has two current versions, or two of one number.")
        slug = line.stored_as or line.slug
        if held := pages.history(self._tx, slug):
            if not {(e.number, e.digest) for e in line.versions} <= {(v.number, v.digest) for v in held}:
                raise InvalidInputError(
                    f"The page {line.slug} exists with other versions. Import into a new namespace."
                )
            self._by_reference |= {f"{line.slug}@{version.number}": version.id for version in held}
            return False
        page_id = pages.add_page(self._tx, slug, line.page_type)
        for entry in line.versions:
            note = parse_note(entry.content, entry.chunk_by) if line.page_type == "note" else None
            version = Version(
                page_id=page_id,
                slug=slug,
                type=line.page_type,
                details=note_details(note, entry.chunk_by, entry.origin)
                if note
                else marks(
                    **entry.model_dump(include=set(archive.MARKS))
                    | {"metadata": clean_metadata(entry.metadata, mask=self._tx.masks)}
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
            self._by_reference[f"{line.slug}@{version.number}"] = version.id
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
            if ERASED in turn.content:
                raise InvalidInputError(
                    f"{version.reference} quotes a turn from which words have been erased. To bring them back, "
                    "import into a new namespace."
                )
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
        if each.ending == "corrected" and each.superseded_by == f"{page.slug}@{version.number}"
    )
    version.valid_from = version.placed_at = min(now(), version.valid_from)
    version.said_at = min(
        now(), max([version.valid_from, *(to_micros(each.valid_to) for each in mistakes if each.valid_to)])
    )
    version.valid_to = version.ended_at = None if version.valid_to is None else min(now(), version.valid_to)
    if version.type == "fact":
        version.basis, version.importance = "stated", importance_of(version.content)
        version.state = "open" if version.kind == "action_item" else None
