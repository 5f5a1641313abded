"""Writes namespaces as JSON Lines, from one snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO, cast

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError, NotFoundError, StorageError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.settings import create_private
from erstwhile.core.times import from_micros, time_of
from erstwhile.store import collections, entities, jobs, pages, rejections, turns
from erstwhile.store.database import Database, Tx
from erstwhile.store.pages import Version
from erstwhile.upkeep import archive

_SPOOL_BYTES = 16 * limits.MEGABYTE


@contextmanager
def snapshot(database: Database, scope: Scope | None) -> Iterator[list[Tx]]:
    with database.transaction() as connection:
        states = database.namespace_states(scope, connection)
        if scope and not states:
            raise NotFoundError(f"There is nothing in {scope}.")
        yield [database.bind(connection, Scope(state.name)) for state in states]


def export_file(database: Database, scope: Scope | None, path: Path) -> TransferReport:
    """The file appears whole or not at all, so a failed export can't replace a good one."""
    draft = path.with_name(f"{path.name}.partial")
    try:
        _refuse_to_replace_other_data(path)
        create_private(draft)
        try:
            with draft.open("w", encoding="utf-8", newline="\n") as stream:
                report = _write(database, scope, stream)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{path} can't be written: {error.strerror}.") from None
    return report


def _refuse_to_replace_other_data(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as existing:
            if (start := existing.read(100)) and b'"erstwhile-export"' not in start:
                raise InvalidInputError(
                    f"{path} exists and is not an export. Name another file, or remove it."
                )


def export_stream(database: Database, scope: Scope | None, stream: TextIO) -> TransferReport:
    """Written out first: a snapshot held open for a slow reader would keep erased rows in the database."""
    with SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="utf-8", newline="\n") as spool:
        try:
            report = _write(database, scope, cast(TextIO, spool))
            spool.seek(0)
        except OSError as error:
            raise StorageError(f"The temporary folder can't hold the export: {error.strerror}.") from None
        for line in spool:
            stream.write(line)
    return report


def _write(database: Database, scope: Scope | None, stream: TextIO) -> TransferReport:
    report = TransferReport()
    with snapshot(database, scope) as readers:
        stream.write(archive.Header(namespaces=[tx.scope.name for tx in readers]).model_dump_json() + "\n")
        for line in (line for tx in readers for line in _lines(tx)):
            stream.write(line.model_dump_json(exclude_none=True) + "\n")
            archive.tally(report, line)
        stream.write(archive.End().model_dump_json() + "\n")
    return report


def _lines(tx: Tx) -> Iterator[archive.Line]:
    yield archive.NamespaceLine(
        name=tx.scope.name,
        embedding_model=tx.namespace.embedding_model,
        instructions=tx.namespace.instructions,
        daily_tokens=tx.namespace.daily_tokens,
    )
    for folder in collections.listed(tx.connection, tx.scope):
        yield archive.CollectionLine(name=folder.name, path=folder.path, chunk_by=folder.chunk_by)
    for session in turns.all_sessions(tx):
        pending = jobs.queued_ranges(tx, session.id)
        yield archive.SessionLine(
            session_id=session.name, origin=session.origin, opening=session.opening, pending=pending
        )
        for turn in turns.turn_range(tx, session.id):
            yield archive.TurnLine.model_construct(
                **turn.public(tx).model_dump(exclude={"session_id", "namespace"}),
                fingerprint=turn.fingerprint,
                ordered_at=None if turn.ordered_at == turn.said_at else from_micros(turn.ordered_at),
            )
    known = sorted(entities.all_entities(tx), key=lambda entity: entity.id)
    slugs: dict[int | None, str] = {entity.id: entity.slug for entity in known}
    for entity in known:
        yield archive.EntityLine(
            **entity.model_dump(include={"slug", "name", "wing"}),
            aliases=[name.name for name in entities.names_of(tx, [entity.id]) if name.kind == "alias"],
            merged_into=slugs.get(entity.merged_into),
            merged_via=slugs.get(entity.merged_via),
        )
    versions = {version.id: version for version in pages.all_versions(tx)}
    for slug, group in groupby(
        sorted(versions.values(), key=lambda v: (v.page_id, v.number)), lambda v: v.slug
    ):
        chain = list(group)
        yield archive.PageLine(
            slug=slug, page_type=chain[0].type, versions=[_entry(tx, v, versions, slugs) for v in chain]
        )
    for conflict in pages.all_conflicts(tx):
        first, second = versions[conflict.first_id], versions[conflict.second_id]
        yield archive.ConflictLine(first=first.reference, second=second.reference, reason=conflict.reason)
    for rejected in rejections.shown(tx, rejections.newest_first(tx)[::-1]):
        yield archive.RejectionLine(**rejected.model_dump(exclude={"namespace"}))


def _entry(
    tx: Tx, version: Version, versions: dict[int, Version], slugs: dict[int | None, str]
) -> archive.VersionEntry:
    cites = pages.cites_of(tx, [version.id])
    cited = turns.turns_by_id(tx, [cite.turn_id for cite in cites if cite.turn_id])
    times: dict[str, Any] = {name: time_of(getattr(version, name)) for name in archive.TIME_FIELDS}
    return archive.VersionEntry.model_construct(
        **{name: getattr(version, name) for name in archive.PLAIN_FIELDS},
        **{
            name: value
            for name, value in version.details.items()
            if name in ("chunk_by", "origin", *archive.MARKS)
        },
        **times,
        about=[slugs[entity_id] for entity_id in entities.subjects_of(tx, [version.id])[version.id]],
        owner=slugs.get(version.owner_id),
        superseded_by=versions[version.successor_id].reference if version.successor_id else None,
        sources=[
            archive.SourceEntry.model_construct(
                quote=cite.quote,
                said_at=from_micros(cite.said_at),
                session_id=cited[cite.turn_id].session_name if cite.turn_id else None,
                turn_id=cited[cite.turn_id].name if cite.turn_id else None,
                label=cite.label,
                start=cite.start,
                asserts=cite.asserts,
            )
            for cite in cites
        ],
    )
