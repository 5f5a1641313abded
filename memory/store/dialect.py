"""Everything that differs between SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa

from erstwhile.core.errors import InvalidInputError, StorageError
from erstwhile.core.settings import create_private
from erstwhile.store.sqlite_connections import Pool, open_connection
from erstwhile.store.sqlite_wiping import wipe

# SQLite numbers rows itself only for INTEGER. Terms must sort by code point for prefix scans.
ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TERM = sa.String().with_variant(sa.String(collation="C"), "postgresql")

_LOCK_WAIT_SECONDS = 120
_OLDEST_SQLITE = (3, 35)  # For RETURNING and DROP COLUMN. Chroma needs the same.
_NO_ROOM = ("SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMSIZE", "SQLITE_FULL")
_MIGRATION_LOCK = 0x45727374
_TABLES_WITH_TEXT = ("turns", "versions", "citations", "passages", "rejections", "entities", "entity_names")
_NAME_IS_TAKEN = ("42P07", "42710")  # By a table or index; by a type.
# Named after the default schema, so that stores kept apart by their search paths stay apart.
_OWN_SCHEMA = "('erstwhile_' || current_schema())::name"


class Dialect:
    """PostgreSQL's ways. SQLite overrides them."""

    file: Path | None = None

    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self._own_schema: str | None = None

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        """Readers get one snapshot. Writers lock their namespace's row, and so see the latest."""
        if not write:
            connection.execution_options(isolation_level="REPEATABLE READ")
        connection.begin()
        self._put_own_schema_first(connection)

    def find_tables(self, connection: sa.Connection) -> None:
        """Our tables are in the default schema, unless there is one of our own beside it."""
        if not self._own_schema:
            query = f"SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname = {_OWN_SCHEMA}"
            self._own_schema = connection.scalar(sa.text(query))
            self._put_own_schema_first(connection)

    def _put_own_schema_first(self, connection: sa.Connection) -> None:
        if self._own_schema:  # For this transaction only: a pooler lends the session to others.
            path = sa.func.concat(self._own_schema + ",", sa.func.current_setting("search_path"))
            connection.execute(sa.select(sa.func.set_config("search_path", path, True)))

    def migrate(self, connection: sa.Connection, upgrade: Callable[[sa.Connection], None]) -> None:
        """If another application has taken one of our names, the new tables go in a schema of our own."""
        try:
            with connection.begin_nested():
                upgrade(connection)
        except sa.exc.ProgrammingError as error:
            if self._own_schema or getattr(error.orig, "sqlstate", None) not in _NAME_IS_TAKEN:
                raise
            self._create_own_schema(connection, taken=str(error.orig).partition("\n")[0])
            upgrade(connection)

    def _create_own_schema(self, connection: sa.Connection, taken: str) -> None:
        name = connection.scalar(sa.text(f"SELECT {_OWN_SCHEMA}"))
        try:
            connection.execute(sa.schema.CreateSchema(name))
        except sa.exc.ProgrammingError:
            raise StorageError(
                f"The database is shared ({taken}), and this role may not create a schema. "
                f"Have its owner run: CREATE SCHEMA {name} AUTHORIZATION {self.engine.url.username}"
            ) from None
        self.find_tables(connection)

    def lock_schema(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))

    def insert_rows(
        self, connection: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]], *, skip_known: bool
    ) -> None:
        """Bulk insert of whole rows, past SQLAlchemy, whose work on each row would triple the time."""
        arrays = ", ".join(
            f"%s::{'bigint' if isinstance(column.type, sa.Integer) else 'text'}[]" for column in table.columns
        )
        tail = " ON CONFLICT DO NOTHING" if skip_known else ""
        columns = tuple(list(column) for column in zip(*rows, strict=True))
        connection.exec_driver_sql(f"INSERT INTO {table.name} SELECT * FROM unnest({arrays}){tail}", columns)

    def damage(self) -> list[str]:
        """PostgreSQL checks its own pages and constraints."""
        return []

    def rebuild_indexes(self) -> None:
        raise StorageError("A PostgreSQL database is repaired with its own tools.")

    def back_up(self, label: str) -> None:
        """Migrations are transactional here, and backups are the operator's."""

    def remove_backups(self) -> None:
        """There are none of ours."""

    def scrub(self, wait_seconds: float) -> bool:
        """Lets the space of deleted rows be reused. The server's files are out of our reach."""
        with self.engine.connect() as connection:
            self.begin(connection, write=True)
            # VACUUM runs outside any transaction, where a bare name may mean another application's table.
            query = "SELECT (pg_identify_object('pg_class'::regclass, to_regclass(:name), 0)).identity"
            tables = [connection.scalar(sa.text(query), {"name": name}) for name in _TABLES_WITH_TEXT]
            connection.rollback()
            connection.execution_options(isolation_level="AUTOCOMMIT")
            # Cleaning the indexes would read them whole, and truncating would lock out other clients.
            options = "SKIP_LOCKED, INDEX_CLEANUP OFF, TRUNCATE OFF"
            connection.exec_driver_sql(f"VACUUM ({options}) {', '.join(tables)}")
        return True


class SQLite(Dialect):
    file: Path

    def __init__(self, file: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StorageError(
                f"Erstwhile needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}. "
                "Use a Python with a newer one (uv's and conda's have), or PostgreSQL with a Chroma server."
            )
        self.file = file
        super().__init__(
            sa.create_engine(
                "sqlite://",
                creator=self._connect,
                poolclass=Pool,
                pool_size=8,
                max_overflow=-1,
                pool_use_lifo=True,
                hide_parameters=True,
            )
        )

    def _connect(self) -> sqlite3.Connection:
        # Never opened outside SQLite once it exists: closing any descriptor drops the process's locks.
        if not self.file.exists():
            create_private(self.file)
        try:
            return self._open("")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname in _NO_ROOM:
                return self._open("", alone=True)
            log = self.file.with_name(self.file.name + "-wal")
            read_only = error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
            if not read_only or (log.exists() and log.stat().st_size):
                raise
            return self._open("?immutable=1")  # A read-only folder has no room for WAL's shared memory.

    def _open(self, options: str, *, alone: bool = False) -> sqlite3.Connection:
        connection = open_connection(self.file, options, _LOCK_WAIT_SECONDS)
        try:
            if alone:  # WAL then needs no file of shared memory, but nobody else can read meanwhile.
                connection.execute("PRAGMA locking_mode=EXCLUSIVE")
                connection.is_single_use = True
            if not options:
                _use_wal(connection)
            for pragma in ("foreign_keys=ON", "synchronous=FULL", "cache_size=-16000", "secure_delete=ON"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        connection.begin()
        driver = cast(sqlite3.Connection, connection.connection.driver_connection)
        if write:
            _begin_writing(driver)
        else:
            driver.execute("BEGIN")

    def lock_schema(self, connection: sa.Connection) -> None:
        """A write transaction already has the file to itself."""

    def find_tables(self, connection: sa.Connection) -> None:
        """SQLite has no schemas."""

    def migrate(self, connection: sa.Connection, upgrade: Callable[[sa.Connection], None]) -> None:
        upgrade(connection)

    def insert_rows(
        self, connection: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]], *, skip_known: bool
    ) -> None:
        verb = "INSERT OR IGNORE" if skip_known else "INSERT"
        marks = ", ".join("?" * len(table.columns))
        connection.exec_driver_sql(f"{verb} INTO {table.name} VALUES ({marks})", list(rows))

    def damage(self) -> list[str]:
        with self.engine.connect() as connection:
            faults = [row[0] for row in connection.exec_driver_sql("PRAGMA integrity_check(5)")]
            orphans = {row[0] for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
        dangling = [f"rows of {table} refer to rows that are gone" for table in sorted(orphans)]
        return [fault for fault in faults if fault != "ok"] + dangling

    def rebuild_indexes(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("REINDEX")

    def back_up(self, label: str) -> None:
        target = self.file.with_name(f"{self.file.name}.{label}.backup")
        try:
            create_private(target)
            with closing(self._connect()) as source, closing(sqlite3.connect(target)) as copy:
                source.backup(copy)
        except (OSError, sqlite3.Error) as error:
            with suppress(OSError):
                target.unlink()
            raise StorageError(
                f"{self.file} has an older format, and the backup that comes before its upgrade can't be "
                f"written: {getattr(error, 'strerror', error)}. Nothing was changed. It needs a writable "
                "folder with room for a copy."
            ) from None

    def remove_backups(self) -> None:
        for backup in self.file.parent.iterdir():
            if backup.name.startswith(f"{self.file.name}.") and ".backup" in backup.name:
                backup.unlink(missing_ok=True)

    def scrub(self, wait_seconds: float) -> bool:
        """Whether no byte of a deleted row is left. A long reader keeps them for as long as it reads."""
        return wipe(self.file, self._connect, wait_seconds)


def _begin_writing(connection: sqlite3.Connection) -> None:
    """SQLite's own wait soon looks only ten times a second, and so misses the gaps in another process's upload."""
    began = time.monotonic()
    connection.execute("PRAGMA busy_timeout=0")
    try:
        while True:
            try:
                # A deferred transaction that later writes fails at once instead of waiting its turn.
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - began
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > _LOCK_WAIT_SECONDS:
                    raise
                time.sleep(0.0005 if waited < 2 else 0.005)
    finally:
        connection.execute(f"PRAGMA busy_timeout={int(1000 * _LOCK_WAIT_SECONDS)}")


def _use_wal(connection: sqlite3.Connection) -> None:
    """Switching a new file to WAL ignores the busy timeout, so processes that start together retry."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def connect(url: str | None, home: Path) -> Dialect:
    if url is None:
        return SQLite(home / "erstwhile.db")
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidInputError("The database URL should look like postgresql://user@host/name.") from None
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return SQLite(Path(str(parsed.database)).resolve())
    if parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError("The database URL must name PostgreSQL or an SQLite file.")
    if "@" in (parsed.host or ""):
        raise InvalidInputError("Write an @ in the database's password as %40, or set PGPASSWORD instead.")
    try:
        engine = sa.create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            pool_size=10,
            max_overflow=10,
            pool_timeout=_LOCK_WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={
                "connect_timeout": parsed.query.get("connect_timeout", 10),
                "client_encoding": "utf8",
                "prepare_threshold": None,  # Behind a pooler, the next transaction gets another session.
            },
        )
    except ImportError:
        raise StorageError("PostgreSQL needs its driver: install Erstwhile's 'postgres' extra.") from None
    return Dialect(engine)
