"""Erases a namespace, a session, a page or a person."""

from contextlib import suppress

from erstwhile.core.errors import InvalidInputError, NotFoundError, StorageError
from erstwhile.core.models.upkeep import EraseReport
from erstwhile.core.scope import Scope
from erstwhile.index.storage import Storage
from erstwhile.store import erasure
from erstwhile.store.database import Tx
from erstwhile.upkeep.erasing import wiping
from erstwhile.upkeep.erasing.people import person_loss
from erstwhile.upkeep.erasing.removal import remove
from erstwhile.upkeep.erasing.sessions_and_pages import page_loss, session_loss


class _DryRun(Exception):
    """Rolls the erasure back, so a dry run counts exactly what a real one would remove."""


def erase(
    storage: Storage,
    scope: Scope,
    session_id: str | None,
    slug: str | None,
    person: str | None,
    *,
    dry_run: bool,
) -> EraseReport:
    if sum(target is not None for target in (session_id, slug, person)) > 1:
        raise InvalidInputError("Erase a session, a page or a person, not several at once.")
    with suppress(_DryRun), storage.database.writing(scope, create=False) as tx:
        if not tx.exists:
            raise NotFoundError(f"There is nothing in {scope}.")
        report = _erase_rows(tx, session_id, slug, person).model_copy(update={"dry_run": dry_run})
        if dry_run:
            raise _DryRun
    if not dry_run:
        _wipe(storage, scope, report)
    return report


def _erase_rows(tx: Tx, session_id: str | None, slug: str | None, person: str | None) -> EraseReport:
    erasure.note_scrub(tx)
    if session_id is not None:
        return remove(tx, session_loss(tx, session_id))
    if slug is not None:
        return remove(tx, page_loss(tx, slug))
    if person is not None:
        return remove(tx, person_loss(tx, person))
    report = EraseReport(dry_run=False).model_copy(update=erasure.count_rows(tx))
    erasure.retire_namespace(tx)
    return report


def _wipe(storage: Storage, scope: Scope, report: EraseReport) -> None:
    storage.caches.forget(scope)
    try:
        if not wiping.finish_erasures(storage, wiping.WAIT_SECONDS):
            report.warnings.append(
                "A long reader still has the erased rows in its snapshot. The worker, or the next process to "
                "open the store, wipes their bytes once it has finished."
            )
    except StorageError as error:
        raise StorageError(
            f"The rows are erased, and their traces will be wiped on a later run. {error}"
        ) from None
    with suppress(StorageError):  # The next `process` or search would refill it too.
        storage.index.publish(scope)
