"""The vectors of record. Chroma holds a copy that is rebuilt from these."""

from collections.abc import Iterable, Mapping

import sqlalchemy as sa

from erstwhile.store.blocks import BLOCK_SIZE
from erstwhile.store.database import Tx, among, batches, own
from erstwhile.store.index_tables import VectorRow
from erstwhile.store.passages import PASSAGES
from erstwhile.store.tables import NamespaceRow

VECTORS = VectorRow.__table__
_STATE = NamespaceRow.__table__.c

# A condition on the table of namespaces.
IS_BEHIND = sa.or_(
    _STATE.embedded_count < _STATE.passage_count,
    _STATE.published_count < _STATE.embedded_count,
    _STATE.packed_count <= _STATE.passage_count - BLOCK_SIZE,
)

_OUTBOX = (
    sa.select(PASSAGES.c.seq, PASSAGES.c.digest, sa.func.coalesce(PASSAGES.c.embed_text, PASSAGES.c.text))
    .where(own(PASSAGES), PASSAGES.c.seq >= sa.bindparam("start"), PASSAGES.c.seq < sa.bindparam("stop"))
    .order_by(PASSAGES.c.seq)
    .limit(sa.bindparam("most"))
)
_FIRST_OF_DIGEST = (
    sa.select(PASSAGES.c.digest, sa.func.min(PASSAGES.c.seq))
    .where(own(PASSAGES), among(PASSAGES.c.digest))
    .group_by(PASSAGES.c.digest)
)
_VECTORS = sa.select(VECTORS.c.seq, VECTORS.c.vector).where(own(VECTORS))
_BY_SEQ = _VECTORS.where(among(VECTORS.c.seq))


def is_busy(backlog: int) -> sa.ColumnElement[bool]:
    """Whether a namespace has an upload under way, or more than so many passages to embed."""
    return sa.or_(_STATE.uploader.is_not(None), _STATE.passage_count - _STATE.embedded_count > backlog)


def namespaces_with_any(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).where(_STATE.embedded_count > 0)).scalar_one()


def outbox(tx: Tx, start: int, most: int) -> list[tuple[int, str, str]]:
    """The number, digest and text of the next passages to embed."""
    return [
        (seq, digest, text)
        for seq, digest, text in tx.run(_OUTBOX, start=start, stop=tx.namespace.passage_count, most=most)
    ]


def by_digest(tx: Tx, digests: Iterable[str]) -> dict[str, bytes]:
    """Vectors that the namespace already has for the same text."""
    firsts = {seq: digest for digest, seq in tx.run(_FIRST_OF_DIGEST, ids=list(digests))}
    embedded = [seq for seq in firsts if seq < tx.namespace.embedded_count]
    return {firsts[seq]: vector for seq, vector in by_seq(tx, embedded).items()}


def by_seq(tx: Tx, seqs: Iterable[int]) -> dict[int, bytes]:
    return {row[0]: row[1] for batch in batches(seqs) for row in tx.run(_BY_SEQ, ids=batch).all()}


def add(tx: Tx, vectors: Mapping[int, bytes]) -> None:
    tx.add_all(VECTORS, [{"seq": seq, "vector": vector} for seq, vector in vectors.items()])


def sizes(tx: Tx) -> dict[int, int]:
    statement = sa.select(VECTORS.c.seq, sa.func.length(VECTORS.c.vector)).where(own(VECTORS))
    return {row[0]: row[1] for row in tx.run(statement)}


def clear(tx: Tx) -> None:
    tx.run(sa.delete(VECTORS).where(own(VECTORS)))
    tx.namespace.embedded_count = 0
    tx.namespace.start_epoch()


def after_first(tx: Tx, count: int, most: int) -> dict[int, bytes]:
    """The vectors that follow the first `count`. Erasure leaves gaps, so a count is not a number."""
    numbers = sa.select(VECTORS.c.seq).where(own(VECTORS)).order_by(VECTORS.c.seq).limit(most)
    has_no_gap = count == tx.namespace.published_count  # Which saves counting through them all.
    numbers = numbers.where(VECTORS.c.seq >= count) if has_no_gap else numbers.offset(count)
    return dict(sorted(by_seq(tx, list(tx.run(numbers).scalars())).items()))
