"""Removes what a loss names, and mends the chains and the index around it."""

from collections.abc import Collection, Sequence

from erstwhile.core.models.upkeep import EraseReport
from erstwhile.history import outdated_words
from erstwhile.history.version_chains import Fate, VersionChains
from erstwhile.index.indexing import index_turn, index_version, is_spoken
from erstwhile.store import erasure, pages, passages, turns
from erstwhile.store.database import Tx
from erstwhile.store.pages import Version
from erstwhile.store.passages import Type, Writer
from erstwhile.upkeep.erasing import entity_traces
from erstwhile.upkeep.erasing.loss import Loss
from erstwhile.upkeep.erasing.survivors import Survivors


def remove(tx: Tx, loss: Loss) -> EraseReport:
    report = EraseReport(
        dry_run=False,
        sessions=len(loss.sessions),
        turns=len(loss.turns),
        redacted_turns=len(loss.redacted),
        versions=len(loss.versions),
        slugs=sorted({version.slug for version in loss.versions.values()}),
        warnings=loss.warnings,
    )
    bereft = [version for version in pages.predecessors(tx, loss.versions) if version.id not in loss.versions]
    related, concerned = _related_pages(tx, loss), entity_traces.concerned(tx, loss)
    report.pages = erasure.delete_versions(tx, loss.versions.keys())
    for session in loss.sessions:
        erasure.delete_session(tx, session.id)
    touched = pages.versions_by_id(tx, loss.touched).values()
    _unindex(tx, [*loss.versions.values(), *touched], {*loss.turns, *loss.redacted})
    _index_turns_again(tx, loss)
    _index_versions(tx, [v.id for v in touched if v.type == "note"])
    survivors = Survivors(tx, loss, related)
    rewritten = [
        version for version in pages.versions_by_id(tx, survivors.forget()).values() if version.type == "fact"
    ]
    report.entities = entity_traces.forget_entities(tx, loss, concerned, survivors.leaks)
    _unindex(tx, rewritten, ())
    _index_versions(tx, [version.id for version in rewritten])
    _mend_chains(tx, bereft, loss)
    outdated_words.follow_versions(tx, list(pages.versions_by_id(tx, [v.id for v in rewritten]).values()))
    had_ended = any(version.valid_to is not None for version in loss.versions.values())
    outdated_words.refresh_turns(
        tx, {*loss.redacted, *(passages.with_outdated_words(tx) if had_ended else ())}
    )
    return report


def _related_pages(tx: Tx, loss: Loss) -> set[int]:
    ids = loss.touched | {version.successor_id for version in loss.versions.values() if version.successor_id}
    for conflict in pages.all_conflicts(tx):
        if (pair := {conflict.first_id, conflict.second_id}) & loss.versions.keys():
            ids |= pair
    return {version.page_id for version in (*loss.versions.values(), *pages.versions_by_id(tx, ids).values())}


def _unindex(tx: Tx, versions: Sequence[Version], turn_ids: Collection[int]) -> None:
    owners = {of: [v.id for v in versions if v.type == of.name.lower()] for of in (Type.FACT, Type.NOTE)}
    erasure.delete_passages(tx, {**owners, Type.TURN: turn_ids})


def _index_versions(tx: Tx, ids: Collection[int]) -> None:
    with Writer(tx) as writer:
        for version in pages.versions_by_id(tx, ids).values():
            index_version(writer, version, pages.cites_of(tx, [version.id]))


def _index_turns_again(tx: Tx, loss: Loss) -> None:
    """Whatever linked to a changed turn links to its new passages, or to those before an emptied one."""
    changed = {turn.id: turn for turn in (*loss.turns.values(), *loss.redacted.values())}
    session_ids = {turn.session_id for turn in changed.values()}
    moved: dict[int, int | None] = {}
    with Writer(tx) as writer:
        for session in (session for session in turns.all_sessions(tx) if session.id in session_ids):
            session.last_passage = None
            for turn in turns.turn_range(tx, session.id):
                if turn.id not in changed:
                    session.last_passage = turn.first_passage if is_spoken(turn) else session.last_passage
                    continue
                index_turn(writer, session, turn)
                turns.update_turn(
                    tx, turn.id, first_passage=session.last_passage if is_spoken(turn) else None
                )
                if (old_head := changed[turn.id].first_passage) is not None:
                    moved[old_head] = session.last_passage
            turns.save_session(tx, session)
    erasure.relink(tx, moved)


def _mend_chains(tx: Tx, bereft: Sequence[Version], loss: Loss) -> None:
    """It is as if an erased session had never been: what it replaced is current again."""
    for version in bereft:
        last = loss.versions[version.successor_id or 0]
        seen = {last.id}
        while last.successor_id in loss.versions and last.successor_id not in seen:
            last = loss.versions[last.successor_id or 0]
            seen.add(last.id)
        now = pages.afresh(tx, version)
        is_vacant = all(other.status != "current" for other in pages.history(tx, now.slug))
        if loss.revives and last.status == "current" and version.status == "superseded" and is_vacant:
            VersionChains(tx).set_fate(now, Fate())
        else:
            until = last.ended_at if last.status == "superseded" == version.status else version.ended_at
            successor = None if last.successor_id in (*seen, version.id) else last.successor_id
            VersionChains(tx).set_fate(now, Fate(version.status, until, successor, version.ending))
