"""Writes many turns in short transactions, so that other clients get their turn, and shows them all at once.

The namespace's row records who is uploading, and where its sessions and turns ended before. Readers stop there,
and at the row's revision. Its other writers wait. If the uploader dies, the next of them removes what it left.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

import sqlalchemy as sa

from erstwhile.core import priority
from erstwhile.core.errors import StorageError
from erstwhile.core.scope import Scope
from erstwhile.core.times import SECOND, now
from erstwhile.store.database import Database, Tx, among, own
from erstwhile.store.holders import new_holder
from erstwhile.store.interrupts import interruptible
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.passages import COUNT_BITS, PASSAGES, POSTINGS, TERMS
from erstwhile.store.turns import SESSIONS, TURNS

Piece = Callable[[Tx], object]  # About a millisecond's writing.
_LEASE, _RENEWED_AFTER = 60 * SECOND, 5 * SECOND
_STEP_SECONDS, _STEP_SECONDS_WHEN_ALONE = 0.003, 0.025
_GAP_SECONDS = 0.001  # For a writer in another process, which can only poll.
_UNDONE_AT_ONCE = 100


class Steps(Protocol):
    """One change to a namespace. Its reads see its own writes."""

    namespace: NamespaceState

    def reading(self) -> AbstractContextManager[Tx]: ...

    def write(self, pieces: Iterable[Piece]) -> None:
        """Adds sessions, turns and their passages."""

    def finishing(self) -> AbstractContextManager[Tx]:
        """For changes to rows that readers can see."""


class AtOnce:
    """A change that is small enough for one transaction."""

    def __init__(self, tx: Tx) -> None:
        self._tx, self.namespace = tx, tx.namespace

    def reading(self) -> AbstractContextManager[Tx]:
        return nullcontext(self._tx)

    finishing = reading

    def write(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            piece(self._tx)


class Upload:
    namespace: NamespaceState

    def __init__(self, database: Database, scope: Scope) -> None:
        self._database, self._scope, self._holder = database, scope, new_holder()
        self._renewed_at = now()

    def begin(self, tx: Tx) -> None:
        state = tx.namespace
        self.namespace = replace(state)
        state.revision -= 1  # Nothing has changed yet.
        state.uploader, state.upload_until = self._holder, now() + _LEASE
        state.last_session, state.last_turn = (
            tx.run(sa.select(sa.func.max(table.c.id)).where(own(table))).scalar() or 0
            for table in (SESSIONS, TURNS)
        )

    def take_over(self) -> bool:
        with self._database.bookkeeping(self._scope) as tx:
            if is_abandoned := tx.namespace.has_abandoned_upload():
                tx.namespace.uploader, tx.namespace.upload_until = self._holder, now() + _LEASE
        return is_abandoned

    @interruptible
    def reading(self) -> Generator[Tx, None, None]:
        if now() - self._renewed_at > _RENEWED_AFTER:  # A busy server can prepare rows for minutes on end.
            with self._step():
                pass
        with self._database.reading(self._scope) as tx:
            yield replace(tx, namespace=self.namespace)

    def write(self, pieces: Iterable[Piece]) -> None:
        waiting = iter(pieces)
        piece = next(waiting, None)
        while piece:
            with self._step() as tx:
                until = time.monotonic() + (_STEP_SECONDS if priority.is_busy() else _STEP_SECONDS_WHEN_ALONE)
                piece(tx)
                while (piece := next(waiting, None)) and time.monotonic() < until:
                    piece(tx)
            time.sleep(_GAP_SECONDS)
            priority.give_way()

    @interruptible
    def finishing(self) -> Generator[Tx, None, None]:
        with self._step() as tx:
            state, staged = tx.namespace, self.namespace
            state.revision, state.passage_count, state.clock = (
                staged.revision,
                staged.passage_count,
                staged.clock,
            )
            state.end_upload()
            yield tx

    def give_up(self) -> None:
        """Should there be no room even for this, the lease runs out by itself."""
        with suppress(StorageError):
            try:
                self.undo()
            finally:
                with self._database.bookkeeping(self._scope) as tx:
                    if tx.namespace.uploader == self._holder:
                        tx.namespace.upload_until = 0

    def undo(self) -> None:
        self.write(_Removal().pieces())
        with self._step() as tx:
            tx.namespace.end_upload()

    @interruptible
    def _step(self) -> Generator[Tx, None, None]:
        with self._database.bookkeeping(self._scope) as tx:
            if tx.namespace.uploader != self._holder:
                raise StorageError("The upload stood still for over a minute, and was undone. Send it again.")
            self._renewed_at = now()
            tx.namespace.upload_until = self._renewed_at + _LEASE
            yield tx


@interruptible
def changing(database: Database, scope: Scope, *, is_large: bool) -> Generator[Steps, None, None]:
    if not is_large:
        with database.writing(scope) as tx:
            yield AtOnce(tx)
        return
    upload = Upload(database, scope)
    with priority.patient(), database.turn_to_write(scope):
        try:
            with database.writing(scope) as tx:
                upload.begin(tx)
            yield upload
        except BaseException:
            upload.give_up()
            raise


def undo_if_abandoned(database: Database, scope: Scope) -> None:
    if (upload := Upload(database, scope)).take_over():
        upload.undo()


class _Removal:
    """Postings are found through their terms, so those are written first and removed after."""

    def __init__(self) -> None:
        self._last_term, self._has_more = "", True

    def pieces(self) -> Iterator[Piece]:
        stages: list[Piece] = [partial(self._delete, table) for table in (PASSAGES, TURNS, SESSIONS)]
        for piece in [self._delete_postings, *stages]:
            self._has_more = True
            while self._has_more:
                yield piece

    def _delete_postings(self, tx: Tx) -> None:
        following = sa.select(TERMS.c.term).where(own(TERMS), TERMS.c.term > self._last_term)
        terms = list(tx.run(following.order_by(TERMS.c.term).limit(_UNDONE_AT_ONCE)).scalars())
        for table, is_staged in (
            (POSTINGS, POSTINGS.c.entry >= tx.namespace.passage_count << COUNT_BITS),
            (TERMS, TERMS.c.since > tx.namespace.revision),
        ):
            tx.run(sa.delete(table).where(own(table), among(table.c.term), is_staged), ids=terms)
        self._last_term, self._has_more = terms[-1] if terms else "", bool(terms)

    def _delete(self, table: sa.Table, tx: Tx) -> None:
        state = tx.namespace
        key, last = {
            PASSAGES: (PASSAGES.c.seq, state.passage_count - 1),
            TURNS: (TURNS.c.id, state.last_turn),
            SESSIONS: (SESSIONS.c.id, state.last_session),
        }[table]
        staged = sa.select(key).where(own(table), key > last).limit(_UNDONE_AT_ONCE)
        keys = list(tx.run(staged).scalars())
        tx.run(sa.delete(table).where(own(table), among(key)), ids=keys)
        self._has_more = bool(keys)
