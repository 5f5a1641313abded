"""PostgreSQL as it is often found: behind a pooler, or holding another application's tables."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

from erstwhile import InvalidInputError, Memory, StorageError
from erstwhile.store import dialect, schema
from tests.support.processes import eventually
from tests.support.servers import free_port, require

THEIRS = "CREATE TABLE sessions (token text); INSERT INTO sessions VALUES ('theirs')"


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and [row[0] for row in cursor]


def said(memory):
    return [turn.content for turn in memory.turns("call")]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def pooled_url(url, tmp_path):
    """Every client's transactions take turns on one session."""
    program = require(shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin"), "PgBouncer")
    server, port = sa.make_url(url), free_port()
    settings = f"""
[databases]
* = host=127.0.0.1 port={server.port} user=test
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
"""
    (tmp_path / "pgbouncer.ini").write_text(settings)
    user = ["--user", "nobody"] if os.geteuid() == 0 else []  # It refuses to run as root.
    with subprocess.Popen([program, "--quiet", *user, tmp_path / "pgbouncer.ini"]) as process:
        eventually(lambda: is_listening(port))
        yield str(server.set(port=port))
        process.kill()


def test_clients_share_a_pooler_and_leave_its_session_as_it_was(pooled_url):
    sql(pooled_url, THEIRS)
    with Memory(database_url=pooled_url) as first, Memory(database_url=pooled_url) as second:
        for number in range(8):  # The driver would prepare a statement on its fifth use.
            for memory in (first, second):
                memory.add_turn("call", "user", f"Walrus number {number}.")
        assert len(said(first)) == 16
        assert second.process().errors == []
        assert second.query("walrus")
        assert sql(pooled_url, "SELECT token FROM sessions") == ["theirs"]
        first.erase(namespace=None, session_id="call")
        assert (second.sessions(), second.doctor()) == ([], [])


@pytest.mark.parametrize("more", ["SELECT 1", "CREATE TYPE namespaces AS ENUM ('a')"])
def test_another_applications_tables_are_left_alone(url, more):
    sql(url, f"{THEIRS}; CREATE TABLE turns (id int); {more}")

    def add(number):
        with Memory(database_url=url) as memory:
            memory.add_turn("call", "user", f"Walrus number {number}.")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, range(3)))
    with Memory(database_url=url) as memory:
        assert len(said(memory)) == 3
        memory.erase(namespace=None, session_id="call")
    assert sql(url, "SELECT token FROM sessions") == ["theirs"]
    assert sql(url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [2]
    vacuumed = "SELECT DISTINCT schemaname FROM pg_stat_user_tables WHERE vacuum_count > 0"
    assert sql(url, vacuumed) == ["erstwhile_public"]


def test_stores_kept_apart_by_their_search_paths_stay_apart(url):
    sql(url, f"{THEIRS}; CREATE SCHEMA other")
    other_url = f"{url}?options=-csearch_path%3Dother"
    with Memory(database_url=url) as first, Memory(database_url=other_url) as second:
        first.add_turn("call", "user", "Mine.")
        second.add_turn("call", "user", "Yours.")
        assert (said(first), said(second)) == (["Mine."], ["Yours."])


def test_a_role_that_may_not_create_a_schema_is_told_what_to_ask_for(url):
    role = f"app_{secrets.token_hex(4)}"
    sql(url, f"{THEIRS}; CREATE ROLE {role} LOGIN; GRANT CREATE ON SCHEMA public TO {role}")
    limited = str(sa.make_url(url).set(username=role))
    with pytest.raises(StorageError, match="sessions") as caught:
        Memory(database_url=limited).status()
    sql(url, str(caught.value).partition("run: ")[2])
    with Memory(database_url=limited) as memory:
        memory.add_turn("call", "user", "Hello.")
        assert said(memory) == ["Hello."]


def test_an_unescaped_at_sign_in_the_password_is_explained_and_not_shown():
    with pytest.raises(InvalidInputError, match="%40") as caught:
        Memory(database_url="postgresql://me:wal@rus@127.0.0.1/brain").status()
    assert "rus" not in str(caught.value)


def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StorageError, match=r"SQLite 3\.35"):
        Memory().status()


def test_an_upgrade_steps_around_a_name_that_is_taken(url, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(schema, "FORMAT", "0001")
        schema.ensure_current(old := dialect.connect(url, None))
        old.engine.dispose()
    sql(url, "CREATE TABLE entities (name text); INSERT INTO entities VALUES ('theirs')")
    for _ in range(2):
        with Memory(database_url=url) as memory:
            memory.add_turn("call", "user", "Priya Shah decided to charge $40 a seat.")
            assert (memory.process().errors, memory.doctor()) == ([], [])
    assert sql(url, "SELECT count(*) FROM public.turns") == [2]
    assert sql(url, "SELECT name FROM entities") == ["theirs"]
