"""Passages' numbers, packed by the thousand, so that a new process needn't read a row for each passage.

They are a copy, which may lag: a reader applies what changed after the namespace's `packed_revision`.
"""

import zlib
from array import array
from collections.abc import Iterator

import sqlalchemy as sa

from erstwhile.core.priority import give_way
from erstwhile.core.scope import Scope
from erstwhile.store.database import Database, Tx, own
from erstwhile.store.index_tables import BlockRow
from erstwhile.store.passages import NUMERIC, PASSAGES

BLOCKS = BlockRow.__table__
BLOCK_SIZE = 1024
# A speaker stands as the number of a passage that has the name, so that a block holds no text.
COLUMNS = ("seq", *NUMERIC, "speaker")

_ROWS = sa.select(*(PASSAGES.c[name] for name in COLUMNS)).where(
    own(PASSAGES), PASSAGES.c.seq >= sa.bindparam("start"), PASSAGES.c.seq < sa.bindparam("stop")
)


def packed(tx: Tx) -> Iterator[bytes]:
    """Each block as 64-bit integers, a column after another."""
    if tx.namespace.packed_count:
        held = sa.select(BLOCKS.c.numbers).where(own(BLOCKS), BLOCKS.c.epoch == tx.namespace.epoch)
        yield from (zlib.decompress(blob) for blob in tx.run(held).scalars().all())


def pack(database: Database, scope: Scope) -> None:
    """Brings the blocks up to date, if more than one's worth of passages has come."""
    with database.reading(scope) as tx:
        state = tx.namespace
        if state.passage_count - state.packed_count < BLOCK_SIZE:
            return
        changed = sa.select(PASSAGES.c.seq // BLOCK_SIZE).where(
            own(PASSAGES), PASSAGES.c.revision.between(state.packed_revision + 1, state.revision)
        )
        numbers = set(tx.run(changed.distinct()).scalars())
    for number in numbers:
        give_way()
        with database.reading(scope) as tx:
            stop = min((number + 1) * BLOCK_SIZE, tx.namespace.passage_count)
            rows, read_at = tx.run(_ROWS, start=number * BLOCK_SIZE, stop=stop).all(), tx.namespace.revision
        if not rows:
            return
        seqs, *numeric, speakers = zip(*rows, strict=True)
        having = dict(zip(speakers, seqs, strict=True))
        values = array("q")
        for column in (seqs, *numeric, [having[speaker] for speaker in speakers]):
            values.extend(column)
        blob = zlib.compress(values, 1)
        with database.bookkeeping(scope) as tx:
            if tx.namespace.epoch != state.epoch:
                return
            _store(tx, number, read_at, blob)
    with database.bookkeeping(scope) as tx:
        if tx.namespace.epoch == state.epoch and tx.namespace.packed_revision < state.revision:
            tx.namespace.packed_revision, tx.namespace.packed_count = state.revision, state.passage_count


def _store(tx: Tx, number: int, revision: int, blob: bytes) -> None:
    """Unless another process has stored a newer one."""
    this = sa.and_(own(BLOCKS), BLOCKS.c.number == number)
    if not tx.run(sa.select(BLOCKS.c.number).where(this, BLOCKS.c.revision > revision)).first():
        tx.run(sa.delete(BLOCKS).where(this))
        tx.add_all(
            BLOCKS, [{"number": number, "epoch": tx.namespace.epoch, "revision": revision, "numbers": blob}]
        )


def clear(tx: Tx) -> None:
    tx.run(sa.delete(BLOCKS).where(own(BLOCKS)))
