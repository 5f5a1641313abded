"""The terms that set ended facts apart from what replaced them."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from erstwhile.store.database import Tx, among, batches, own, own_narrowly
from erstwhile.store.index_tables import OutdatedTermRow

OUTDATED_TERMS = OutdatedTermRow.__table__
_REMOVE = (
    sa.delete(OUTDATED_TERMS)
    .where(own_narrowly(OUTDATED_TERMS), OUTDATED_TERMS.c.version_id == sa.bindparam("version"))
    .returning(OUTDATED_TERMS.c.term)
)
_VERSIONS = sa.select(OUTDATED_TERMS.c.version_id).where(own(OUTDATED_TERMS), among(OUTDATED_TERMS.c.term))
_TERMS = _VERSIONS.with_only_columns(OUTDATED_TERMS.c.term).distinct()


def replace(tx: Tx, version_id: int, terms: Collection[str]) -> set[str]:
    """Returns those that it had before."""
    before = set(tx.run(_REMOVE, version=version_id).scalars())
    tx.add_all(OUTDATED_TERMS, [{"term": term, "version_id": version_id} for term in terms])
    return before


def versions_with(tx: Tx, terms: Iterable[str]) -> set[int]:
    return {version_id for batch in batches(terms) for version_id in tx.run(_VERSIONS, ids=batch).scalars()}


def among_these(tx: Tx, terms: Iterable[str]) -> set[str]:
    return {term for batch in batches(terms) for term in tx.run(_TERMS, ids=batch).scalars()}
