"""Looking after the store: its state, its health, erasure and exports."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, TextIO

from erstwhile.core.errors import InvalidInputError
from erstwhile.core.models.processing import ProcessReport, Progress, Status
from erstwhile.core.models.upkeep import EraseReport, Namespace, Problem, TransferReport
from erstwhile.core.scope import GLOBAL, Scope
from erstwhile.facade.base import Base, PathLike, one_or_all
from erstwhile.store import counts, jobs

_STUCK_AFTER_SECONDS = 600


class Upkeep(Base):
    def namespaces(self, *, namespace: str | None = None) -> list[Namespace]:
        """Names with counts. The global namespace is listed as "@global"."""
        database = self._services.database
        with database.transaction() as connection:
            return counts.of_namespaces(
                connection, database.namespace_states(one_or_all(namespace), connection)
            )

    def status(self, *, namespace: str | None = None) -> Status:
        """The backlog, failures, rejected facts and tokens used."""
        from erstwhile.upkeep.status import status

        return status(self._services, one_or_all(namespace), self._services.extractor_name)

    def is_stuck(self) -> bool:
        """Whether extraction is failing, or work that is due has waited more than ten minutes."""
        with self._services.database.transaction() as connection:
            _, overdue, failures = jobs.backlog(connection, None)
        return bool(failures) or overdue > _STUCK_AFTER_SECONDS

    def reindex(
        self, *, namespace: str | None = None, on_progress: Callable[[Progress], None] | None = None
    ) -> ProcessReport:
        """Embeds everything afresh with the embedding model now set, and rebuilds Chroma."""
        from erstwhile.extraction.worker import index_pending

        scope = one_or_all(namespace)
        for state in self._services.database.namespace_states(scope):
            self._services.index.forget_vectors(state)
        return index_pending(self._services.pipeline, scope, on_progress)

    def doctor(
        self, *, namespace: str | None = None, fix: bool = False, try_model: bool = False
    ) -> list[Problem]:
        """Checks the database, version chains, quotes and both indexes. An empty list means that all is well.

        `try_model` also sends the configured model a tiny request.
        """
        from erstwhile.upkeep.doctor import Doctor

        self._services.index.errands.wait()
        doctor = Doctor(self._services, fix)
        return doctor.examine(one_or_all(namespace)) + (doctor.try_model() if try_model else [])

    def erase(
        self,
        *,
        namespace: str | None,
        session_id: str | None = None,
        slug: str | None = None,
        person: str | None = None,
        dry_run: bool = False,
    ) -> EraseReport:
        """Removes a namespace, session, page or person for good. docs/guarantees.md says exactly what goes."""
        from erstwhile.upkeep.erasing.erase import erase

        if namespace is None and session_id is None and slug is None and person is None:
            raise InvalidInputError(f"Name the namespace to erase. The global one is {GLOBAL}.")
        return erase(self._services, Scope.of(namespace), session_id, slug, person, dry_run=dry_run)

    def export(
        self,
        target: PathLike | TextIO,
        *,
        namespace: str | None = None,
        all_namespaces: bool = False,
        markdown: bool = False,
    ) -> TransferReport:
        """Writes a consistent snapshot as JSON Lines, or with `markdown` as a vault in a new folder."""
        from erstwhile.upkeep import export, vault

        if all_namespaces and namespace is not None:
            raise InvalidInputError("Export one namespace or all of them, not both.")
        database, scope = self._services.database, None if all_namespaces else Scope.of(namespace)
        if isinstance(target, str | os.PathLike):
            return (vault.export_vault if markdown else export.export_file)(database, scope, Path(target))
        if markdown:
            raise InvalidInputError("A Markdown export needs the path of a folder.")
        return export.export_stream(database, scope, target)

    def import_(
        self,
        source: PathLike | IO[bytes],
        *,
        namespace: str | None = None,
        trust_paths: bool = True,
        process: bool = True,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> TransferReport:
        """Reads an export, or mem0's memories as JSON, and embeds it unless `process` is false.

        `namespace` renames a lone namespace, or picks one of several. Without `trust_paths`, the file's
        collections and choice of embedding model are ignored.
        """
        from erstwhile.extraction.worker import index_pending
        from erstwhile.transcripts.containers import opened
        from erstwhile.upkeep.load import import_document

        scope = one_or_all(namespace)
        with opened(Path(source) if isinstance(source, str | os.PathLike) else source) as document:
            report = import_document(self._services.database, document, scope, trust_paths=trust_paths)
        if process:
            index_pending(self._services.pipeline, scope, on_progress)
        return report
