"""Brings a database to the current storage format."""

import threading
from pathlib import Path

import sqlalchemy as sa

from erstwhile.core.errors import StorageError
from erstwhile.store.dialect import Dialect

# The newest migration. It is named here so that opening a current store needn't import Alembic.
FORMAT = "0002"
VERSION_TABLE = "erstwhile_format"
MIGRATIONS = Path(__file__).parent / "migrations"
_ALEMBIC = threading.Lock()  # Alembic keeps the running migration in module globals.


def ensure_current(dialect: Dialect) -> None:
    try:
        connection = dialect.engine.connect()
    except OSError as error:
        raise StorageError(f"{dialect.file} can't be created: {error.strerror}.") from error
    with connection:
        found = _stored_format(dialect, connection)
        connection.rollback()
        if found == FORMAT:
            return
        dialect.begin(connection, write=True)
        dialect.lock_schema(connection)
        found = _stored_format(dialect, connection)  # Another process may have migrated while we waited.
        if found == FORMAT:
            return
        if found:
            dialect.back_up(f"format-{found}")
        dialect.migrate(connection, _upgrade)
        connection.commit()


def _stored_format(dialect: Dialect, connection: sa.Connection) -> str | None:
    dialect.find_tables(connection)
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if found and found > FORMAT:
        raise StorageError(
            f"This store has format {found}, written by a newer Erstwhile; this one reads up to {FORMAT}. "
            "Upgrade Erstwhile. Nothing was changed."
        )
    return found


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, FORMAT)
