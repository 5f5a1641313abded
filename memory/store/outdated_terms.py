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
_MATCHING = sa.and_(own(OUTDATED_TERMS), among(OUTDATED_TERMS.c.term))
_TERMS = sa.select(OUTDATED_TERMS.c.term).where(_MATCHING).distinct()
_EVERY = OUTDATED_TERMS.alias()
_TOTAL = (
    sa.select(sa.func.count()).where(_EVERY.c.version_id == OUTDATED_TERMS.c.version_id).scalar_subquery()
)
_COUNTS = (
    sa.select(OUTDATED_TERMS.c.version_id, sa.func.count(), _TOTAL)
    .where(_MATCHING)
    .group_by(OUTDATED_TERMS.c.version_id)
)


def replace(tx: Tx, version_id: int, terms: Collection[str]) -> set[str]:
    """Returns those that it had before."""
    before = set(tx.run(_REMOVE, version=version_id).scalars())
    tx.add_all(OUTDATED_TERMS, [{"term": term, "version_id": version_id} for term in terms])
    return before


def shares_of_versions(tx: Tx, terms: Iterable[str]) -> dict[int, float]:
    """For each version that has any of these, what share of its terms they are."""
    shares: dict[int, float] = {}
    for batch in batches(terms):
        for version_id, count, total in tx.run(_COUNTS, ids=batch).all():
            shares[version_id] = shares.get(version_id, 0) + count / total
    return shares


def among_these(tx: Tx, terms: Iterable[str]) -> set[str]:
    return {term for batch in batches(terms) for term in tx.run(_TERMS, ids=batch).scalars()}
