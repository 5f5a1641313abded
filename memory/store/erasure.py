"""The only statements that remove or rewrite what users stored."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import sqlalchemy as sa

from erstwhile.core.scope import Scope
from erstwhile.core.text import ERASED
from erstwhile.store import blocks
from erstwhile.store.collections import COLLECTIONS
from erstwhile.store.database import Tx, among, batches, own
from erstwhile.store.entities import ENTITIES, ENTITY_NAMES, SUBJECTS
from erstwhile.store.jobs import JOBS
from erstwhile.store.outdated_terms import OUTDATED_TERMS
from erstwhile.store.page_tables import Rejection
from erstwhile.store.pages import CITATIONS, CONFLICTS, PAGES, VERSIONS
from erstwhile.store.passages import COUNT_BITS, PASSAGES, POSTINGS, TERMS, Type
from erstwhile.store.rejections import REJECTIONS
from erstwhile.store.spending import SPENDING
from erstwhile.store.tables import NamespaceRow, ScrubRow
from erstwhile.store.turns import SESSIONS, TURNS
from erstwhile.store.vectors import VECTORS

_SCRUBS = ScrubRow.__table__
_NAMESPACES = NamespaceRow.__table__
_ROWS_AT_ONCE = 300


def note_scrub(tx: Tx) -> None:
    """Retires the namespace's epoch, and records that its bytes are still to be wiped."""
    tx.connection.execute(_SCRUBS.insert(), {"epoch": tx.namespace.epoch})
    blocks.clear(tx)
    tx.namespace.start_epoch()


def pending_scrubs(connection: sa.Connection) -> list[str]:
    return list(connection.execute(sa.select(_SCRUBS.c.epoch)).scalars())


def finish_scrubs(connection: sa.Connection, epochs: list[str]) -> None:
    connection.execute(sa.delete(_SCRUBS).where(_SCRUBS.c.epoch.in_(epochs)))


def delete_index(tx: Tx) -> None:
    for table in (VECTORS, POSTINGS, TERMS, PASSAGES, OUTDATED_TERMS):
        tx.run(sa.delete(table).where(own(table)))
    tx.namespace.passage_count = tx.namespace.embedded_count = 0


def count_rows(tx: Tx) -> dict[str, int]:
    return {
        table.name: tx.run(sa.select(sa.func.count()).select_from(table).where(own(table))).scalar_one()
        for table in (SESSIONS, TURNS, PAGES, VERSIONS, ENTITIES)
    }


def retire_namespace(tx: Tx) -> None:
    """Puts it out of everyone's reach at once, and frees its name. Its rows can then go a few at a time."""
    for table in (JOBS, COLLECTIONS, SPENDING, CONFLICTS):
        tx.run(sa.delete(table).where(own(table)))
    tx.run(sa.update(VERSIONS).where(own(VERSIONS), VERSIONS.c.successor_id.is_not(None)), successor_id=None)
    state = tx.namespace
    renaming = sa.update(_NAMESPACES).where(_NAMESPACES.c.id == state.id)
    tx.connection.execute(renaming, {"name": f"@erased-{state.epoch}"})
    state.epoch, state.needs_upgrade = "", False
    state.passage_count = state.embedded_count = state.published_count = 0


def retired_namespaces(connection: sa.Connection) -> list[Scope]:
    names = connection.execute(sa.select(_NAMESPACES.c.name).where(_NAMESPACES.c.epoch == "")).scalars()
    return [Scope(name) for name in names]


def delete_some_of_namespace(tx: Tx) -> bool:
    """Whether any of it is left. On PostgreSQL no other client waits for a writer, so all of it goes at once."""
    for table in (
        *(VECTORS, POSTINGS, TERMS, PASSAGES, OUTDATED_TERMS, SUBJECTS, ENTITY_NAMES, ENTITIES),
        *(REJECTIONS, CITATIONS, VERSIONS, PAGES, TURNS, SESSIONS),
    ):
        if not tx.dialect.file:
            tx.run(sa.delete(table).where(own(table)))
        elif tx.run(sa.delete(table).where(_first_rows(tx, table))).rowcount == _ROWS_AT_ONCE:
            return True
    tx.connection.execute(sa.delete(_NAMESPACES).where(_NAMESPACES.c.id == tx.namespace.id))
    return False


def _first_rows(tx: Tx, table: sa.Table) -> sa.ColumnElement[bool]:
    if "namespace_id" not in table.primary_key.columns:
        some = sa.select(*table.primary_key).where(own(table)).limit(_ROWS_AT_ONCE).correlate(None)
        return sa.tuple_(*table.primary_key).in_(some)
    # A range, since SQLite would test every row of the namespace against a list of these keys.
    key = list(table.primary_key)[1:]
    last = tx.run(sa.select(*key).where(own(table)).order_by(*key).offset(_ROWS_AT_ONCE - 1).limit(1)).first()
    return sa.and_(own(table), sa.tuple_(*key) <= sa.tuple_(*last)) if last else own(table)


def delete_passages(tx: Tx, owners: dict[Type, Collection[int]]) -> None:
    seqs: list[int] = []
    for of, ids in owners.items():
        owned = sa.delete(PASSAGES).where(
            own(PASSAGES), PASSAGES.c.type == int(of), among(PASSAGES.c.owner_id)
        )
        seqs += [
            seq
            for batch in batches(ids)
            for seq in tx.run(owned.returning(PASSAGES.c.seq), ids=batch).scalars()
        ]
    for batch in batches(seqs, 20_000):
        tx.run(sa.delete(VECTORS).where(own(VECTORS), among(VECTORS.c.seq)), ids=batch)
        tx.run(sa.delete(POSTINGS).where(own(POSTINGS), among(POSTINGS.c.entry // 2**COUNT_BITS)), ids=batch)
    in_use = sa.exists().where(
        POSTINGS.c.namespace_id == TERMS.c.namespace_id, POSTINGS.c.term == TERMS.c.term
    )
    tx.run(sa.delete(TERMS).where(own(TERMS), ~in_use))


def delete_versions(tx: Tx, ids: Collection[int]) -> int:
    """Returns how many pages were left empty, and so deleted."""
    for batch in batches(ids):
        tx.run(
            sa.update(VERSIONS).where(own(VERSIONS), among(VERSIONS.c.successor_id)),
            ids=batch,
            successor_id=None,
        )
        for column in (
            CONFLICTS.c.first_id,
            CONFLICTS.c.second_id,
            CITATIONS.c.version_id,
            SUBJECTS.c.version_id,
            OUTDATED_TERMS.c.version_id,
            VERSIONS.c.id,
        ):
            tx.run(sa.delete(column.table).where(own(column.table), among(column)), ids=batch)
    is_empty = ~sa.exists().where(VERSIONS.c.page_id == PAGES.c.id)
    return tx.run(sa.delete(PAGES).where(own(PAGES), is_empty)).rowcount


def delete_session(tx: Tx, session_id: int) -> None:
    spoken = sa.select(TURNS.c.id).where(TURNS.c.session_id == session_id)
    _delete_rejections(tx, REJECTIONS.c.turn_id.in_(spoken))
    for table in (JOBS, TURNS):
        tx.run(sa.delete(table).where(own(table), table.c.session_id == session_id))
    tx.run(sa.delete(SESSIONS).where(own(SESSIONS), SESSIONS.c.id == session_id))


def delete_rejections(tx: Tx, doomed: Collection[Rejection]) -> None:
    for batch in batches(rejection.id for rejection in doomed):
        _delete_rejections(tx, REJECTIONS.c.id.in_(batch))


def _delete_rejections(tx: Tx, which: sa.ColumnElement[bool]) -> None:
    reasons = tx.run(
        sa.delete(REJECTIONS).where(own(REJECTIONS), which).returning(REJECTIONS.c.reason)
    ).scalars()
    tx.namespace.rejections = dict(Counter(tx.namespace.rejections) - Counter(reasons))


def forget_errors(tx: Tx, leaks: Callable[[str], bool]) -> None:
    """A provider's refusal may name a word of the turn that it refused."""
    errors = tx.run(sa.select(JOBS.c.error).where(own(JOBS), JOBS.c.error.is_not(None)).distinct()).scalars()
    for error in list(filter(leaks, errors)):
        tx.run(sa.update(JOBS).where(own(JOBS), JOBS.c.error == error).values(error=ERASED))


def delete_entities(tx: Tx, ids: Collection[int]) -> None:
    for batch in batches(ids):
        tx.run(sa.update(VERSIONS).where(own(VERSIONS), among(VERSIONS.c.owner_id)), ids=batch, owner_id=None)
        for column in (SUBJECTS.c.entity_id, ENTITY_NAMES.c.entity_id, ENTITIES.c.id):
            tx.run(sa.delete(column.table).where(own(column.table), among(column)), ids=batch)


def delete_names(tx: Tx, ids: Collection[int]) -> None:
    for batch in batches(ids):
        tx.run(sa.delete(ENTITY_NAMES).where(own(ENTITY_NAMES), among(ENTITY_NAMES.c.id)), ids=batch)


def hand_over_entity(tx: Tx, old: int, heir: int) -> None:
    """Gives the heir its facts, its actions and those merged into it."""
    already = (
        sa.select(SUBJECTS.c.version_id).where(own(SUBJECTS), SUBJECTS.c.entity_id == heir).correlate(None)
    )
    tx.run(
        sa.delete(SUBJECTS).where(
            own(SUBJECTS), SUBJECTS.c.entity_id == old, SUBJECTS.c.version_id.in_(already)
        )
    )
    for column in (SUBJECTS.c.entity_id, VERSIONS.c.owner_id, ENTITIES.c.merged_into, ENTITIES.c.merged_via):
        tx.run(sa.update(column.table).where(own(column.table), column == old).values({column: heir}))
    is_own_heir = sa.and_(ENTITIES.c.id == heir, ENTITIES.c.merged_into == heir)
    tx.run(sa.update(ENTITIES).where(own(ENTITIES), is_own_heir), merged_into=None, merged_via=None)


def still_written(tx: Tx, terms: Collection[str]) -> set[str]:
    """Those that a turn or a note has."""
    in_source = sa.exists().where(
        POSTINGS.c.namespace_id == TERMS.c.namespace_id,
        POSTINGS.c.term == TERMS.c.term,
        PASSAGES.c.namespace_id == POSTINGS.c.namespace_id,
        PASSAGES.c.seq == POSTINGS.c.entry // 2**COUNT_BITS,
        PASSAGES.c.type + 0 != int(Type.FACT),
    )
    statement = sa.select(TERMS.c.term).where(own(TERMS), among(TERMS.c.term), in_source)
    return {term for batch in batches(terms) for term in tx.run(statement, ids=batch).scalars()}


def rename_session(tx: Tx, session_id: int, name: str) -> None:
    tx.run(sa.update(SESSIONS).where(own(SESSIONS), SESSIONS.c.id == session_id), name=name)


def rewrite_version(tx: Tx, version_id: int, **changes: Any) -> None:
    """For a surviving version's labels or borrowed words, which may repeat what was erased."""
    tx.run(sa.update(VERSIONS).where(own(VERSIONS), VERSIONS.c.id == version_id), **changes)


def rename_page(tx: Tx, page_id: int, slug: str) -> None:
    tx.run(sa.update(PAGES).where(own(PAGES), PAGES.c.id == page_id), slug=slug)


def rewrite_cite(tx: Tx, cite_id: int, **changes: Any) -> None:
    tx.run(sa.update(CITATIONS).where(own(CITATIONS), CITATIONS.c.id == cite_id), **changes)


def relink(tx: Tx, moved: Mapping[int, int | None]) -> None:
    """`moved` gives the new head for each old one."""
    linking = sa.select(PASSAGES.c.seq, PASSAGES.c.link).where(own(PASSAGES), among(PASSAGES.c.link))
    for seq, link in [row for batch in batches(moved, 20_000) for row in tx.run(linking, ids=batch)]:
        head = moved[link]
        tx.run(
            sa.update(PASSAGES).where(own(PASSAGES), PASSAGES.c.seq == seq), link=-1 if head is None else head
        )
