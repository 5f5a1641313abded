"""Reads the keyword index: the passages that hold each term, and the terms themselves."""

from collections.abc import Iterable

import sqlalchemy as sa

from erstwhile.store.database import Tx, among, batches, own
from erstwhile.store.passages import COUNT_BITS, POSTINGS, TERMS

# One string for each term is several times faster to fetch than one row for each posting.
_POSTINGS = (
    sa.select(POSTINGS.c.term, sa.func.aggregate_strings(sa.cast(POSTINGS.c.entry, sa.Text), " "))
    .where(own(POSTINGS), among(POSTINGS.c.term, "terms"), POSTINGS.c.entry >= sa.bindparam("least"))
    .where(POSTINGS.c.entry < sa.bindparam("end"))
    .group_by(POSTINGS.c.term)
)
_NEWEST = (
    sa.select(POSTINGS.c.entry)
    .where(own(POSTINGS), POSTINGS.c.term == sa.bindparam("term"))
    .order_by(POSTINGS.c.entry.desc())
    .limit(sa.bindparam("most"))
    .subquery()
)
_NEWEST_WITH = sa.select(sa.func.aggregate_strings(sa.cast(_NEWEST.c.entry, sa.Text), " "))
_TERMS_SINCE = sa.select(TERMS.c.term).where(
    own(TERMS), TERMS.c.since > sa.bindparam("after"), TERMS.c.since <= sa.bindparam("upto")
)
_TERMS_BETWEEN = (
    sa.select(TERMS.c.term)
    .where(own(TERMS), TERMS.c.term >= sa.bindparam("first"), TERMS.c.term < sa.bindparam("end"))
    .where(TERMS.c.since + 0 <= sa.bindparam("upto"))
    .order_by(TERMS.c.term)
)


def of_terms(tx: Tx, terms: Iterable[str], from_seq: int) -> dict[str, str]:
    """Each term's postings from a passage on, as integers separated by spaces."""
    least, end = from_seq << COUNT_BITS, tx.namespace.passage_count << COUNT_BITS
    return {
        row[0]: row[1]
        for batch in batches(terms)
        for row in tx.run(_POSTINGS, terms=batch, least=least, end=end)
    }


def newest_with(tx: Tx, term: str, most: int) -> list[int]:
    """The numbers of the last passages that hold the term."""
    entries = tx.run(_NEWEST_WITH, term=term, most=most).scalar() or ""
    return [int(entry) >> COUNT_BITS for entry in entries.split()]


def terms_since(tx: Tx, revision: int) -> list[str]:
    return list(tx.run(_TERMS_SINCE, after=revision, upto=tx.namespace.revision).scalars())


def terms_starting(tx: Tx, prefix: str) -> list[str]:
    bounds = {"first": prefix, "end": prefix + "\U0010ffff", "upto": tx.namespace.revision}
    return list(tx.run(_TERMS_BETWEEN, **bounds).scalars())


def posting_counts(tx: Tx) -> dict[int, int]:
    seq = (POSTINGS.c.entry // sa.literal_column(str(2**COUNT_BITS), sa.Integer)).label("seq")
    return {
        row[0]: row[1]
        for row in tx.run(sa.select(seq, sa.func.count()).where(own(POSTINGS)).group_by(seq))
        if not tx.namespace.uploader or row[0] < tx.namespace.passage_count
    }


def vocabulary_is_whole(tx: Tx) -> bool:
    if tx.namespace.uploader:  # It writes its terms ahead of their postings.
        return True
    in_postings = tx.run(
        sa.select(sa.func.count(POSTINGS.c.term.distinct())).where(own(POSTINGS))
    ).scalar_one()
    return bool(
        in_postings == tx.run(sa.select(sa.func.count()).select_from(TERMS).where(own(TERMS))).scalar_one()
    )
