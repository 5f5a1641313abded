"""Transactions. One on user data is always bound to a single namespace."""

import sqlite3
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from erstwhile.core.errors import StorageError
from erstwhile.core.forks import renew_after_fork
from erstwhile.core.scope import Scope
from erstwhile.store import dialect, schema
from erstwhile.store.interrupts import interruptible
from erstwhile.store.namespace_state import NamespaceState
from erstwhile.store.tables import NamespaceRow

T = TypeVar("T")
_NAMESPACES = NamespaceRow.__table__


def columns_of(record: type[Any], table: sa.Table) -> list[sa.Column[Any]]:
    """The table's columns that a dataclass has fields for, in the order of its fields."""
    return [table.c[field.name] for field in fields(record) if field.name in table.c]


_FIND = sa.select(*columns_of(NamespaceState, _NAMESPACES)).where(_NAMESPACES.c.name == sa.bindparam("name"))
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


def among(column: sa.ColumnElement[Any], name: str = "ids") -> sa.ColumnElement[bool]:
    return column.in_(sa.bindparam(name, expanding=True))


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Both databases limit the parameters of one statement."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    def __init__(self, url: str | None, home: Path, *, masks: bool) -> None:
        self.masks = masks
        self.dialect = dialect.connect(url, home)
        self._writer = self._new_writer_lock()
        renew_after_fork(self, Database._leave_parent)
        with self.guarded():
            schema.ensure_current(self.dialect)

    def _new_writer_lock(self) -> AbstractContextManager[Any]:
        # SQLite makes waiting writers poll, which starves some threads; a lock queues them.
        return threading.RLock() if self.dialect.file else nullcontext()

    def _leave_parent(self) -> None:
        self._writer = self._new_writer_lock()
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
            with self._writer if write else nullcontext(), self.guarded(), self._connect() as connection:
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

    @interruptible
    def writing(self, scope: Scope, *, create: bool = True) -> Generator[Tx, None, None]:
        with self.transaction(write=True) as connection, self.bind_writer(connection, scope, create) as tx:
            yield tx

    @contextmanager
    def bind_writer(self, connection: sa.Connection, scope: Scope, create: bool) -> Iterator[Tx]:
        """Holds the namespace's row lock, so its writers take turns on either database."""
        while not (row := connection.execute(_LOCK, {"name": scope.name}).first()) and create:
            _create_namespace(connection, scope)
        state = NamespaceState(*row) if row else NamespaceState(0, scope.name)
        state.revision += 1
        yield Tx(connection, self.dialect, scope, state, self.masks)
        changes = {key: value for key, value in vars(state).items() if key not in ("id", "name")}
        connection.execute(_SAVE, {"own_namespace": state.id, **changes})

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
        """Every namespace, or just the one named."""
        statement = _FIND if scope else sa.select(*_FIND.selected_columns).order_by(_NAMESPACES.c.name)
        with nullcontext(connection) if connection else self.transaction() as reader:
            return [
                NamespaceState(*row)
                for row in reader.execute(statement, {"name": scope.name} if scope else {})
            ]


def _create_namespace(connection: sa.Connection, scope: Scope) -> None:
    state = NamespaceState(0, scope.name)
    state.start_epoch()
    try:
        with connection.begin_nested():
            connection.execute(_NAMESPACES.insert(), {k: v for k, v in asdict(state).items() if k != "id"})
    except sa.exc.IntegrityError:
        pass  # Another process created it first.
