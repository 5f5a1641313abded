"""Transactions. One on user data is always bound to a single namespace."""

import sqlite3
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sqlalchemy as sa

from erstwhile.core import priority, turnstile
from erstwhile.core.errors import StorageError
from erstwhile.core.forks import renew_after_fork
from erstwhile.core.scope import Scope
from erstwhile.store import dialect, schema
from erstwhile.store.interrupts import interruptible
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.tables import NamespaceRow

T = TypeVar("T")
_NAMESPACES = NamespaceRow.__table__
_UPLOAD_WAIT_SECONDS = 600


def columns_of(record: type[Any], table: sa.Table) -> list[sa.Column[Any]]:
    """The table's columns that a dataclass has fields for, in the order of its fields."""
    return [table.c[field.name] for field in fields(record) if field.name in table.c]


_FIND = sa.select(*columns_of(NamespaceState, _NAMESPACES)).where(_NAMESPACES.c.name == sa.bindparam("name"))
# One with no epoch has been erased, and its rows are still being deleted.
_EVERY = sa.select(*_FIND.selected_columns).where(_NAMESPACES.c.epoch != "").order_by(_NAMESPACES.c.name)
_LOCK = _FIND.with_for_update(key_share=True)
_SAVE = sa.update(_NAMESPACES).where(_NAMESPACES.c.id == sa.bindparam("own_namespace"))


@dataclass(frozen=True)
class Tx:
    connection: sa.Connection
    dialect: dialect.Dialect
    scope: Scope
    namespace: NamespaceState
    masks: bool  # Whether credentials are masked in text on its way in.

    @property
    def exists(self) -> bool:
        return self.namespace.id > 0

    def run(self, statement: sa.Executable, **values: Any) -> sa.CursorResult[*tuple[Any, ...]]:
        """Runs a statement that was narrowed with `own`."""
        if self.namespace.uploader and getattr(statement, "is_select", False):
            values |= {"last_sessions": self.namespace.last_session, "last_turns": self.namespace.last_turn}
        return self.connection.execute(statement, {"own_namespace": self.namespace.id, **values})

    def add(self, table: sa.Table, **values: Any) -> int:
        result = self.connection.execute(table.insert(), {"namespace_id": self.namespace.id, **values})
        assert result.inserted_primary_key is not None
        return int(result.inserted_primary_key[0])

    def add_all(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(
                table.insert(), [{"namespace_id": self.namespace.id, **row} for row in rows]
            )


def own(table: sa.FromClause) -> sa.ColumnElement[bool]:
    """The condition that keeps a statement inside the transaction's namespace."""
    return table.c.namespace_id == sa.bindparam("own_namespace")


def own_narrowly(table: sa.FromClause) -> sa.ColumnElement[bool]:
    """Adding zero keeps SQLite from choosing the namespace's index over a far narrower one."""
    return table.c.namespace_id + 0 == sa.bindparam("own_namespace")


def is_shown(table: sa.Table) -> sa.ColumnElement[bool]:
    """Leaves out the sessions or turns of an upload that is under way. Adding zero keeps it off the index."""
    return table.c.id + 0 <= sa.bindparam(f"last_{table.name}", 2**62, type_=sa.BigInteger)


def among(column: sa.ColumnElement[Any], name: str = "ids") -> sa.ColumnElement[bool]:
    return column.in_(sa.bindparam(name, expanding=True))


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Both databases limit the parameters of one statement."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    def __init__(
        self, url: str | None, home: Path, *, masks: bool, undo_upload: Callable[["Database", Scope], None]
    ) -> None:
        self.masks, self._undo_upload = masks, undo_upload
        self.dialect = dialect.connect(url, home)
        self._writer = self._new_writer_lock()
        self._namespace_writers: WeakValueDictionary[Scope, threading.RLock] = WeakValueDictionary()
        self._registering = threading.Lock()
        renew_after_fork(self, Database._leave_parent)
        with self.guarded():
            schema.ensure_current(self.dialect)

    def _new_writer_lock(self) -> AbstractContextManager[Any]:
        # SQLite makes waiting writers poll, which starves some threads; a lock queues them.
        return threading.RLock() if self.dialect.file else nullcontext()

    def _leave_parent(self) -> None:
        self._writer = self._new_writer_lock()
        self._namespace_writers, self._registering = WeakValueDictionary(), threading.Lock()
        self.dialect.engine.dispose(close=False)  # The parent is still using these connections.

    def close(self) -> None:
        self.dialect.engine.dispose()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.Error) as error:
            # Only the first line, unchained: PostgreSQL's details can quote a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            place = self.dialect.file or "The PostgreSQL database"
            # A connection may drop after its commit has arrived.
            outcome = "may not have been" if getattr(error, "connection_invalidated", False) else "was not"
            raise StorageError(
                f"{place} can't be used: {cause}. The change, if any, {outcome} made."
            ) from None

    @interruptible
    def transaction(self, *, write: bool = False) -> Generator[sa.Connection, None, None]:
        """For what spans namespaces and holds none of their text: the queue, keys and counts."""
        try:
            with (
                self._writer if write else nullcontext(),
                priority.without_pauses() if write else nullcontext(),
                self.guarded(),
                self._connect() as connection,
            ):
                try:
                    self.dialect.begin(connection, write=write)
                    yield connection
                    connection.commit()
                except (KeyboardInterrupt, SystemExit):
                    # It may have struck inside SQLAlchemy, which then can't be trusted to roll back.
                    connection.invalidate()
                    raise
        except OverflowError:
            raise StorageError("A number is too large for the database.") from None

    def _connect(self) -> sa.Connection:
        try:
            return self.dialect.engine.connect()
        except OSError as error:
            raise StorageError(f"{self.dialect.file} can't be opened: {error.strerror}.") from error

    @interruptible
    def reading(self, scope: Scope) -> Generator[Tx, None, None]:
        with self.transaction() as connection:
            yield self.bind(connection, scope)

    def bind(self, connection: sa.Connection, scope: Scope) -> Tx:
        """A reader of one namespace. A namespace that doesn't exist reads as empty."""
        row = connection.execute(_FIND, {"name": scope.name}).first()
        return Tx(
            connection,
            self.dialect,
            scope,
            NamespaceState(*row) if row else NamespaceState(0, scope.name),
            self.masks,
        )

    def computing(self, scope: Scope) -> AbstractContextManager[threading.Event]:
        """For a request's main work. With PostgreSQL much of that is waiting, which should overlap."""
        return turnstile.admitted(scope) if self.dialect.file else nullcontext(threading.Event())

    def turn_to_write(self, scope: Scope) -> AbstractContextManager[Any]:
        """A namespace's writers wait for each other here, where they hold nothing that other clients need."""
        with self._registering:
            return self._namespace_writers.setdefault(scope, threading.RLock())

    @interruptible
    def writing(self, scope: Scope, *, create: bool = True) -> Generator[Tx, None, None]:
        """Waits for the end of any upload to the namespace."""
        with self.turn_to_write(scope):
            while True:
                with self.transaction(write=True) as connection:
                    state = _locked(connection, scope, create)
                    if not state.uploader:
                        state.revision += 1
                        yield Tx(connection, self.dialect, scope, state, self.masks)
                        _save(connection, state)
                        return
                self.wait_for_upload(scope)

    @interruptible
    def bookkeeping(self, scope: Scope) -> Generator[Tx, None, None]:
        """For what adds or changes nothing that is searched, such as vectors and jobs. It waits for no upload."""
        with self.transaction(write=True) as connection:
            state = _locked(connection, scope, False)
            yield Tx(connection, self.dialect, scope, state, self.masks)
            _save(connection, state)

    @contextmanager
    def bind_writer(self, connection: sa.Connection, scope: Scope, create: bool) -> Iterator[Tx]:
        """For a transaction that writes to several namespaces, and so can't wait for an upload."""
        state = _locked(connection, scope, create)
        if state.uploader:
            raise _still_uploading(scope)
        state.revision += 1
        yield Tx(connection, self.dialect, scope, state, self.masks)
        _save(connection, state)

    def wait_for_upload(self, scope: Scope) -> None:
        deadline = time.monotonic() + _UPLOAD_WAIT_SECONDS
        while states := self.states_where(_NAMESPACES.c.uploader.is_not(None), scope):
            if states[0].has_abandoned_upload():
                self._undo_upload(self, scope)
            elif time.monotonic() > deadline:
                raise _still_uploading(scope)
            time.sleep(0.02)

    def undo_abandoned_uploads(self, scope: Scope | None = None) -> None:
        for state in self.states_where(_NAMESPACES.c.uploader.is_not(None), scope):
            if state.has_abandoned_upload():
                self.wait_for_upload(Scope(state.name))

    def states_where(self, condition: sa.ColumnElement[bool], scope: Scope | None) -> list[NamespaceState]:
        statement = (_FIND if scope else _EVERY).where(condition)
        with self.transaction() as connection:
            rows = connection.execute(statement, {"name": scope.name} if scope else {})
            return [NamespaceState(*row) for row in rows]

    def awaiting_upgrade(self) -> list[Scope]:
        with self.transaction() as connection:
            return [
                Scope(name)
                for name in connection.execute(
                    sa.select(_NAMESPACES.c.name).where(_NAMESPACES.c.needs_upgrade)
                ).scalars()
            ]

    def namespace_states(
        self, scope: Scope | None = None, connection: sa.Connection | None = None
    ) -> list[NamespaceState]:
        """Every namespace, or just the one named. One whose first upload hasn't ended isn't there yet."""
        statement = (_FIND if scope else _EVERY).where(_NAMESPACES.c.revision > 0)
        with nullcontext(connection) if connection else self.transaction() as reader:
            return [
                NamespaceState(*row)
                for row in reader.execute(statement, {"name": scope.name} if scope else {})
            ]


def _locked(connection: sa.Connection, scope: Scope, create: bool) -> NamespaceState:
    """Holds the namespace's row lock, so its writers take turns on either database."""
    while not (row := connection.execute(_LOCK, {"name": scope.name}).first()) and create:
        _create_namespace(connection, scope)
    return NamespaceState(*row) if row else NamespaceState(0, scope.name)


def _save(connection: sa.Connection, state: NamespaceState) -> None:
    changes = {key: value for key, value in vars(state).items() if key not in ("id", "name")}
    connection.execute(_SAVE, {"own_namespace": state.id, **changes})


def _still_uploading(scope: Scope) -> StorageError:
    return StorageError(
        f"An upload to {scope} is under way. Nothing was changed; try again when it has ended."
    )


def _create_namespace(connection: sa.Connection, scope: Scope) -> None:
    state = NamespaceState(0, scope.name)
    state.start_epoch()
    try:
        with connection.begin_nested():
            connection.execute(_NAMESPACES.insert(), {k: v for k, v in asdict(state).items() if k != "id"})
    except sa.exc.IntegrityError:
        pass  # Another process created it first.
