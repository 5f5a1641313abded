"""Erasure. The rows go in one transaction; then their bytes are wiped, after a crash if need be."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from erstwhile.core.errors import InvalidInputError, NotFoundError, StorageError
from erstwhile.core.models.upkeep import EraseReport
from erstwhile.core.scope import Scope
from erstwhile.core.slugs import check_slug, slug_for, title_of
from erstwhile.history.claims import MANUAL, fact_digest
from erstwhile.history.outdated_words import refresh_turns
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.index.indexing import index_turn, index_version, is_spoken
from erstwhile.index.storage import Storage
from erstwhile.language.terms import terms, topic_words
from erstwhile.store import erasure, pages, turns, views
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.store.passages import Type, Writer
from erstwhile.store.turns import StoredSession, StoredTurn
from erstwhile.upkeep import wiping
from erstwhile.upkeep.redaction import redact_sources


class _DryRun(Exception):
    """Rolls the erasure back, so a dry run counts exactly what a real one would remove."""


@dataclass
class _Loss:
    versions: dict[int, Version] = field(default_factory=dict)
    session: StoredSession | None = None
    turns: list[StoredTurn] = field(default_factory=list)
    redacted: list[StoredTurn] = field(default_factory=list)
    touched: set[int] = field(default_factory=set)  # Versions that stay, but whose sources changed.


def erase(
    storage: Storage, scope: Scope, session_id: str | None, slug: str | None, *, dry_run: bool
) -> EraseReport:
    if session_id is not None and slug is not None:
        raise InvalidInputError("Erase a session or a page, not both at once.")
    report = EraseReport(dry_run=dry_run)
    with suppress(_DryRun), storage.database.writing(scope, create=False) as tx:
        if not tx.exists:
            raise NotFoundError(f"There is nothing in {scope}.")
        erasure.note_scrub(tx)
        if session_id is None and slug is None:
            report = report.model_copy(update=erasure.count_rows(tx))
            erasure.retire_namespace(tx)
        else:
            _remove(
                tx,
                _session_loss(tx, session_id) if session_id is not None else _page_loss(tx, slug or ""),
                report,
            )
        if dry_run:
            raise _DryRun
    if not dry_run:
        _wipe(storage, scope, report)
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


def _session_loss(tx: Tx, session_id: str) -> _Loss:
    session = turns.existing_session(tx, session_id)
    gone = turns.turn_range(tx, session.id)
    cites = pages.cites_in(tx, [turn.id for turn in gone])
    pages.remove_cites(tx, cites)
    citing = {cite.version_id for cite in cites}
    still_held = {cite.version_id for cite in pages.cites_of(tx, citing)}
    return _Loss(pages.versions_by_id(tx, citing - still_held), session, gone, touched=still_held)


def _page_loss(tx: Tx, slug: str) -> _Loss:
    doomed = {version.id: version for version in views.existing_history(tx, check_slug(slug))}
    # Restoring leaves a record of a moved fact on its old page.
    records = [version for version in pages.all_versions(tx) if version.ending == "relocated"]
    while more := {v.id: v for v in records if v.successor_id in doomed and v.id not in doomed}:
        doomed |= more
    redacted, touched = redact_sources(tx, doomed)
    return _Loss(doomed, redacted=redacted, touched=touched)


def _remove(tx: Tx, loss: _Loss, report: EraseReport) -> None:
    survivors = [version for version in pages.all_versions(tx) if version.id not in loss.versions]
    report.pages = erasure.delete_versions(tx, loss.versions.keys())
    if loss.session:
        erasure.delete_session(tx, loss.session.id)
    bereft = {version.page_id for version in loss.versions.values()}
    rewritten = [version for version in survivors if version.id in loss.touched or version.page_id in bereft]
    _forget_labels(tx, rewritten, loss)
    erasure.delete_passages(
        tx,
        {
            Type.TURN: [turn.id for turn in (*loss.turns, *loss.redacted)],
            Type.FACT: [v.id for v in (*loss.versions.values(), *rewritten) if v.type == "fact"],
            Type.NOTE: [v.id for v in loss.versions.values() if v.type == "note"],
        },
    )
    _index_again(tx, loss.redacted, pages.versions_by_id(tx, [version.id for version in rewritten]).values())
    _mend_chains(tx, survivors, loss)
    report.sessions, report.turns = int(bool(loss.session)), len(loss.turns)
    report.redacted_turns, report.versions = len(loss.redacted), len(loss.versions)


def _forget_labels(tx: Tx, versions: list[Version], loss: _Loss) -> None:
    """A surviving version's reasons and its page's name may have been made from erased words."""
    texts = [version.content for version in loss.versions.values()] + [turn.content for turn in loss.turns]
    erased = set(terms(" ".join(texts)))
    for slug in dict.fromkeys(version.slug for version in versions):
        _return_borrowed_words(tx, pages.history(tx, slug), erased)
        chain = pages.history(tx, slug)
        quotes = [cite.quote for cite in pages.cites_of(tx, [version.id for version in chain])]
        secret = erased - set(terms(" ".join([*quotes, *(version.content for version in chain)])))
        named_by_caller = any(version.number == 1 and version.extractor == MANUAL for version in chain)
        if secret & set(terms(title_of(slug))) and not named_by_caller:
            slug = pages.free_slug(tx, slug_for(chain[-1].kind or "fact", topic_words(chain[-1].content)))
            erasure.rename_page(tx, chain[0].page_id, slug)
        for version in chain:
            leaking = [
                name for name in ("reason", "rationale") if secret & set(terms(getattr(version, name) or ""))
            ]
            erasure.rewrite_version(tx, version.id, title=title_of(slug), **dict.fromkeys(leaking))
    for conflict in pages.open_conflicts(tx, [version.id for version in versions]):
        pages.add_conflict(tx, conflict.first_id, conflict.second_id, None)


def _return_borrowed_words(tx: Tx, chain: list[Version], erased: set[str]) -> None:
    """A fact that was completed with words that only the erased session had falls back on its own quote."""
    cites = pages.cites_of(tx, [version.id for version in chain])
    secret = erased - set(terms(" ".join(cite.quote for cite in cites)))
    for version in chain:
        if version.details.get("completed") and secret & set(terms(version.content)):
            quote = " ".join(dict.fromkeys(cite.quote for cite in cites if cite.version_id == version.id))
            erasure.rewrite_version(tx, version.id, content=quote, digest=fact_digest(quote))


def _index_again(tx: Tx, redacted: list[StoredTurn], versions: Iterable[Version]) -> None:
    for turn in sorted(filter(is_spoken, redacted), key=lambda turn: turn.position):
        session = turns.existing_session(tx, turn.session_name)
        before = turns.turn_range(tx, turn.session_id, turn.position - 1, turn.position)
        head = tx.namespace.passage_count
        with Writer(tx) as writer:
            index_turn(
                writer, replace(session, last_passage=before[0].first_passage if before else None), turn
            )
        turns.update_turn(tx, turn.id, first_passage=head)
        if turn.first_passage is not None:
            erasure.relink(tx, turn.first_passage, head)
        if session.last_passage == turn.first_passage:
            turns.save_session(tx, replace(session, last_passage=head))
    with Writer(tx) as writer:
        for version in versions:
            index_version(writer, version, pages.cites_of(tx, [version.id]))
    near = [
        other.id
        for turn in redacted
        for other in turns.turn_range(tx, turn.session_id, turn.position - 6, turn.position + 1)
    ]
    refresh_turns(tx, near)


def _mend_chains(tx: Tx, survivors: list[Version], loss: _Loss) -> None:
    """It is as if the erased session had never been: what it replaced is current again."""
    for version in survivors:
        last = loss.versions.get(version.successor_id or 0)
        if not last:
            continue
        seen = {last.id}
        while last.successor_id in loss.versions and last.successor_id not in seen:
            last = loss.versions[last.successor_id or 0]
            seen.add(last.id)
        slug = pages.versions_by_id(tx, [version.id])[version.id].slug
        is_vacant = all(other.status != "current" for other in pages.history(tx, slug))
        if loss.session and last.status == "current" and version.status == "superseded" and is_vacant:
            VersionChains(tx).set_fate(version.but(slug=slug), Fate())
        else:
            until = last.ended_at if last.status == "superseded" == version.status else version.ended_at
            VersionChains(tx).set_fate(
                version.but(slug=slug), Fate(version.status, until, last.successor_id, version.ending)
            )
