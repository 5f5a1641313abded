"""Brings a collection's pages level with its folder."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from erstwhile.core import limits
from erstwhile.core.errors import InvalidInputError, NotFoundError
from erstwhile.core.models.base import ChunkBy
from erstwhile.core.models.ingestion import Collection, SyncReport
from erstwhile.core.models.processing import OnProgress
from erstwhile.core.scope import Scope, check_name
from erstwhile.core.slugs import slug_for_path
from erstwhile.core.text import clean
from erstwhile.extraction.pipeline import Pipeline
from erstwhile.extraction.worker import index_pending
from erstwhile.history.version_chains import VersionChains
from erstwhile.language.markdown import parse_note
from erstwhile.notes.storing import Placement, declared_slug, note_digest, note_text, store_note
from erstwhile.store import collections, pages, views
from erstwhile.store.database import Database, Tx, batches
from erstwhile.transcripts.document import Document
from erstwhile.transcripts.formats import looks_like_conversation

NOTE_SUFFIXES = (".md", ".markdown")


def attach(tx: Tx, name: str, path: Path, chunk_by: ChunkBy) -> None:
    folder = path.expanduser().resolve()
    if not folder.is_dir():
        raise InvalidInputError(f"{path} is not a folder.")
    if chunk_by not in get_args(ChunkBy):
        raise InvalidInputError(f"Notes are chunked by {', '.join(get_args(ChunkBy))}, not by {chunk_by!r}.")
    collections.save(tx, check_name("collection name", name), str(folder), chunk_by)


def detach(tx: Tx, name: str) -> None:
    if not collections.remove(tx, name):
        raise NotFoundError(f"There is no collection {name!r} in {tx.scope}.")
    for slug, _, _ in collections.synced_files(tx, name).values():
        _remove(tx, slug)


def sync_collections(
    pipeline: Pipeline, chosen: list[Collection], on_progress: OnProgress | None
) -> SyncReport:
    report = SyncReport()
    for collection in chosen:
        _sync(pipeline.database, collection, report)
        indexed = index_pending(pipeline, Scope.of(collection.namespace), on_progress)
        report.embedded += indexed.embedded
        report.warnings += indexed.errors
    return report


def _sync(database: Database, collection: Collection, report: SyncReport) -> None:
    scope, root = Scope.of(collection.namespace), Path(collection.path)
    try:
        files = dict(_note_files(root, report))
    except OSError as error:  # An unmounted drive must not look like every note was deleted.
        report.failed_files.append(
            f"{error.filename}: {error.strerror}. Collection {collection.name!r} was left as it is."
        )
        return
    with database.reading(scope) as tx:
        synced = collections.synced_files(tx, collection.name)
    if gone := [slug for path, (slug, _, is_current) in synced.items() if is_current and path not in files]:
        with database.writing(scope, create=False) as tx:
            report.removed += sum(_remove(tx, slug) for slug in gone)
    for batch in batches(_changed(files, synced, collection, report, mask=database.masks), 50):
        with database.writing(scope, create=False) as tx:
            if collection not in collections.listed(tx.connection, scope):
                return  # Detached or erased meanwhile.
            for place, text in batch:
                _store(tx, place, text, synced, report)


def _note_files(root: Path, report: SyncReport) -> Iterator[tuple[str, Path]]:
    def fail(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(root, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            path = unicodedata.normalize("NFC", clean(file.relative_to(root).as_posix()))
            if file.suffix.lower() not in NOTE_SUFFIXES or not file.is_file():
                continue
            if file.resolve().is_relative_to(root.resolve()):
                yield path, file
            else:
                report.warnings.append(f"{path} was skipped: it links to a file outside the folder.")


def _changed(
    files: dict[str, Path],
    synced: dict[str, tuple[str, str, bool]],
    collection: Collection,
    report: SyncReport,
    *,
    mask: bool,
) -> Iterator[tuple[Placement, str]]:
    for path, file in files.items():
        place = Placement(slug_for_path(path), collection.chunk_by, collection.name, path)
        try:
            document = Document.of_file(file)
            text = note_text(document.whole_text(limits.NOTE_CHARS), mask=mask)
        except InvalidInputError as error:
            report.failed_files.append(f"{path}: {error}")
            continue
        if path in synced and synced[path][1] == note_digest(place, text):
            report.unchanged += 1
            continue
        if looks_like_conversation(text):
            document.warnings.append(
                "It looks like a conversation, but was synced as a note, which yields no facts. Ingest it for those."
            )
        report.warnings += [f"{path}: {warning}" for warning in document.warnings]
        yield place, text


def _store(
    tx: Tx, place: Placement, text: str, synced: dict[str, tuple[str, str, bool]], report: SyncReport
) -> None:
    note = parse_note(text, place.chunk_by)
    wanted = [declared_slug(note), place.slug, f"{place.collection}/{place.slug}"]
    slug = next((slug for slug in wanted if slug and _is_available(tx, slug, place)), None)
    previous = synced.get(place.path or "")
    slug = slug or (previous[0] if previous else pages.free_slug(tx, place.slug))
    try:
        store_note(tx, replace(place, slug=slug), text, note)
    except InvalidInputError as error:
        report.failed_files.append(f"{place.path}: {error}")
        return
    if note.slug and slug != declared_slug(note):
        report.warnings.append(
            f"{place.path}: Its slug {note.slug[:80]!r} is taken or not valid, so it is {slug}."
        )
    if previous and previous[0] != slug:
        _remove(tx, previous[0])
    report.changed += bool(previous)
    report.added += not previous


def _is_available(tx: Tx, slug: str, place: Placement) -> bool:
    """A file never takes over a fact, or the page of another file."""
    if not (chain := pages.history(tx, slug)):
        return True
    last = views.latest(chain)
    ever_ours = any((version.collection, version.path) == (place.collection, place.path) for version in chain)
    is_ours = (last.collection, last.path) == (place.collection, place.path) or (
        ever_ours and not last.collection
    )
    return last.type == "note" and (
        is_ours or (last.collection == place.collection and last.status != "current")
    )


def _remove(tx: Tx, slug: str) -> bool:
    current = [version for version in pages.history(tx, slug) if version.status == "current"]
    for version in current:
        VersionChains(tx).end(version, "removed")
    return bool(current)
