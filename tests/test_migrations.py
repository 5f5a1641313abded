"""Stores of every released format keep opening."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from erstwhile import Memory, StorageError
from erstwhile.store import schema
from erstwhile.store.tables import Row
from tests.support.stores import files_holding, sql

STORES = Path(__file__).parent / "data" / "stores"
FORMATS = sorted(file.name[1:5] for file in (schema.MIGRATIONS / "versions").glob("v*.py"))
_NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "9999", "{current}"
def upgrade():
    op.execute("UPDATE versions SET title = 'migrated'")
    {last_step}
"""


@pytest.mark.parametrize("version", FORMATS)
def test_a_store_of_each_format_opens_whole(home, tmp_path, version):
    with zipfile.ZipFile(STORES / f"{version}.zip") as archive:
        archive.extractall(tmp_path)
    home.chmod(0o700)
    with Memory() as opened, Memory(tmp_path / "imported") as imported:
        imported.import_(tmp_path / "export.jsonl")
        for memory in (opened, imported):
            for name, pages in json.loads((tmp_path / "pages.json").read_text()).items():
                held = memory.list_pages(namespace=name, include_superseded=True)
                assert [page.model_dump(mode="json", include=set(pages[0])) for page in held] == pages
            assert (
                "$55" in memory.query("what do customers pay?", namespace="acme", mode="semantic")[0].summary
            )
            assert (memory.status().pending, memory.process().failed, memory.doctor()) == (1, 0, [])


def test_the_migrations_build_exactly_the_tables(memory):
    assert FORMATS[-1] == schema.FORMAT
    with memory._services.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, Row.metadata) == []


def test_a_newer_format_is_refused_untouched(home):
    Memory().close()
    sql(home, f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")
    before = (home / "erstwhile.db").read_bytes()
    with pytest.raises(StorageError, match="newer Erstwhile"):
        Memory()
    assert (home / "erstwhile.db").read_bytes() == before


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Pretends to be a later Erstwhile, with one more migration."""
    with Memory() as memory:
        memory.remember("The walrus sleeps.", slug="facts/walrus")

    def install(last_step=""):
        folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "v9999.py").write_text(
            _NEXT_MIGRATION.format(current=schema.FORMAT, last_step=last_step)
        )
        monkeypatch.setattr(schema, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "FORMAT", "9999")

    return install


def test_a_backup_comes_before_a_migration_and_goes_with_an_erasure(home, release):
    release()
    with Memory() as memory:
        assert memory.get("facts/walrus").title == "migrated"
        [backup] = home.glob("*.backup")
        assert b"walrus" in backup.read_bytes() and b"migrated" not in backup.read_bytes()
        memory.erase(namespace="@global")
    assert files_holding(home, "walrus") == []


def test_a_migration_whose_backup_cant_be_written_says_so_and_changes_nothing(home, release):
    (home / f"erstwhile.db.format-{schema.FORMAT}.backup").mkdir()
    release()
    with pytest.raises(StorageError, match=r"older format.*can't be written"):
        Memory()
    assert sql(home, "SELECT title FROM versions") == [("Walrus",)]


def test_a_migration_that_fails_changes_nothing(home, release):
    release('op.execute("SELECT * FROM nowhere")')
    with pytest.raises(StorageError):
        Memory()
    assert sql(home, "SELECT title FROM versions") == [("Walrus",)]
