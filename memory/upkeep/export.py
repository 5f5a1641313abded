"""Writes namespaces as JSON Lines, from one snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TextIO

from erstwhile.core.errors import InvalidInputError, NotFoundError, StorageError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.settings import create_private
from erstwhile.core.times import from_micros
from erstwhile.store import collections, jobs, pages, turns
from erstwhile.store.database import Database, Tx
from erstwhile.store.pages import Version
from erstwhile.upkeep import archive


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
                report = export_stream(database, scope, stream)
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
    report = TransferReport()
    with snapshot(database, scope) as readers:
        stream.write(archive.Header(namespaces=[tx.scope.name for tx in readers]).model_dump_json() + "\n")
        for line in (line for tx in readers for line in _lines(tx)):
            stream.write(line.model_dump_json(exclude_none=True) + "\n")
            archive.tally(report, line)
        stream.write(archive.End().model_dump_json() + "\n")
    return report


def _lines(tx: Tx) -> Iterator[archive.Line]:
    yield archive.NamespaceLine(name=tx.scope.name, embedding_model=tx.namespace.embedding_model)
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
            )
    versions = {version.id: version for version in pages.all_versions(tx)}
    for slug, group in groupby(
        sorted(versions.values(), key=lambda v: (v.page_id, v.number)), lambda v: v.slug
    ):
        chain = list(group)
        yield archive.PageLine(
            slug=slug, page_type=chain[0].type, versions=[_entry(tx, v, versions) for v in chain]
        )
    for first, second, reason in pages.open_conflicts(tx):
        yield archive.ConflictLine(
            first=versions[first].reference, second=versions[second].reference, reason=reason
        )


def _entry(tx: Tx, version: Version, versions: dict[int, Version]) -> archive.VersionEntry:
    cites = pages.cites_of(tx, [version.id])
    cited = turns.turns_by_id(tx, [cite.turn_id for cite in cites if cite.turn_id])
    return archive.VersionEntry.model_construct(
        **{name: getattr(version, name) for name in archive.PLAIN_FIELDS},
        **{
            name: value
            for name, value in version.details.items()
            if name in ("chunk_by", "lifted", "completed", "origin")
        },
        valid_from=from_micros(version.valid_from),
        valid_to=None if version.valid_to is None else from_micros(version.valid_to),
        superseded_by=versions[version.successor_id].reference if version.successor_id else None,
        sources=[
            archive.SourceEntry.model_construct(
                quote=cite.quote,
                said_at=from_micros(cite.said_at),
                session_id=cited[cite.turn_id].session_name if cite.turn_id else None,
                turn_id=cited[cite.turn_id].name if cite.turn_id else None,
                label=cite.label,
            )
            for cite in cites
        ],
    )
