"""Imports an export, or mem0's memories. The whole file goes in, in one transaction, or none of it."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from pydantic import ValidationError

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.upkeep import TransferReport
from erstwhile.core.scope import Scope
from erstwhile.core.settings import describe_invalid
from erstwhile.store.database import Database
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.records import dig, records
from erstwhile.upkeep import archive, mem0
from erstwhile.upkeep.namespace_loader import NamespaceLoader


def import_document(
    database: Database, document: Document, into: Scope | None, *, trust_paths: bool
) -> TransferReport:
    """Without `trust_paths`, nothing in the file can make this machine read a folder or load a model."""
    database.undo_abandoned_uploads()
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
                loader = NamespaceLoader(tx, trust_paths) if tx else None
            if loader and loader.add(line):
                archive.tally(report, line)
        raise InvalidInputError("The export is cut short: its last line is missing.")
