"""What an erasure costs everyone else, and that its bytes go without the file being rewritten."""

import io
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from erstwhile import Memory, StorageError
from erstwhile.index import vector_index
from erstwhile.store import erasure, sqlite_wiping
from erstwhile.store.dialect import SQLite
from erstwhile.upkeep.erasing import wiping
from tests.support.processes import python
from tests.support.stores import assistant, current_facts, files_holding, sql

OWNERS = 30


@pytest.fixture
def churned(tmp_path):
    """Many owners' rows, grown and interleaved so that SQLite keeps moving them between pages."""
    dialect, chance = SQLite(tmp_path / "churned.db"), random.Random(1)
    with closing(dialect._connect()) as connection:
        connection.executescript(
            """CREATE TABLE rows (id INTEGER PRIMARY KEY, owner, text, mark);
               CREATE TABLE terms (owner, term, row, PRIMARY KEY (owner, term, row)) WITHOUT ROWID; BEGIN"""
        )
        for number in range(6000):
            owner = chance.randrange(OWNERS)
            text = f"OWNER{owner}Q" + "\r" * chance.choice([chance.randrange(300)] * 50 + [9000])
            connection.execute("INSERT INTO rows (owner, text) VALUES (?, ?)", (owner, text))
            connection.execute(
                "INSERT INTO terms VALUES (?, ?, ?)", (owner, f"{text[:9]}{chance.random()}", number)
            )
            connection.execute("UPDATE rows SET mark = ? WHERE id = ?", (2**60, chance.randrange(number + 1)))
        connection.commit()
        yield dialect, connection


def delete(connection, owner):
    for table in ("rows", "terms"):
        connection.execute(f"DELETE FROM {table} WHERE owner = ?", (owner,))


def owners_in(file):
    """Read by another process: closing the file here would drop this one's locks."""
    code = "import re, sys; print(*set(re.findall(r'OWNER(\\d+)Q', open(sys.argv[1], encoding='latin1').read())))"
    return set(map(int, python(code, str(file)).stdout.split()))


def test_copies_that_secure_delete_leaves_are_wiped_and_nothing_else(churned):
    dialect, connection = churned
    for owner in range(OWNERS // 2):
        delete(connection, owner)
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    kept = connection.execute("SELECT * FROM rows").fetchall()
    assert min(owners_in(dialect.file)) < OWNERS // 2
    assert dialect.scrub(1)
    assert owners_in(dialect.file) == set(range(OWNERS // 2, OWNERS))
    assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert connection.execute("SELECT * FROM rows").fetchall() == kept


def test_pages_that_others_write_or_cache_meanwhile_bring_nothing_back(churned, monkeypatch):
    dialect, connection = churned
    for owner in range(OWNERS // 2):
        delete(connection, owner)
    used_gaps, writes = sqlite_wiping.used_gaps, ["UPDATE rows SET mark = mark + 1"]

    def while_another_writes(*arguments):
        if writes:
            connection.execute(writes.pop())
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        return used_gaps(*arguments)

    monkeypatch.setattr(sqlite_wiping, "used_gaps", while_another_writes)
    assert dialect.scrub(1)
    connection.execute("UPDATE rows SET mark = mark + 1")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert min(owners_in(dialect.file)) == OWNERS // 2
    assert connection.execute("SELECT DISTINCT mark FROM rows WHERE mark").fetchall() == [(2**60 + 2,)]
    assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def two_clients(memory):
    memory.remember("The walrus sleeps.", namespace="small")
    memory.remember("Our puppy needs a vaccination.", namespace="other")
    memory.process()


def test_another_clients_index_is_left_as_it_is(local, home):
    two_clients(local)
    [(epoch,)] = sql(home, "SELECT epoch FROM namespaces WHERE name = 'other'")
    generation = (home / "chroma" / epoch / "generation").read_text()
    (home / "chroma" / ("0" * 32)).mkdir()  # As a crash in reindex would leave it.
    local.erase(namespace="small")
    assert [folder.name for folder in (home / "chroma").iterdir()] == [epoch]
    assert ((home / "chroma" / epoch / "generation").read_text(), local.doctor()) == (generation, [])


def test_chroma_keeps_no_uninitialised_memory_in_its_files(home):
    code = "from erstwhile import Memory; m = Memory(); m.remember('Lunch is at noon.'); m.process()"
    python(code, env={"MALLOC_PERTURB_": "85"})  # With glibc, fresh memory is then never zero by luck.
    [unused] = home.glob("chroma/*/*/data_level0.bin")
    assert set(unused.read_bytes()) == {0}


def test_a_chroma_folder_of_format_1_is_replaced(home, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 0)
    with Memory() as memory:
        memory.remember("Our puppy needs a vaccination.")
        memory.process()
    [folder] = (home / "chroma").iterdir()
    for path in list(folder.iterdir()):
        path.rename(home / "chroma" / path.name)
    folder.rmdir()
    with Memory() as memory:
        assert ("puppy" in memory.query("dog vet")[0].summary, memory.doctor()) == (True, [])
    assert list((home / "chroma").iterdir()) == [folder]


def test_a_slow_export_holds_up_no_erasure(local, home):
    two_clients(local)
    reports = []

    class Slow(io.StringIO):
        def write(self, line):
            if not reports:
                reports.append(local.erase(namespace="small"))
            return super().write(line)

    local.export(stream := Slow(), all_namespaces=True)
    assert (reports[0].warnings, files_holding(home, "walrus")) == ([], [])
    assert "walrus" in stream.getvalue()


def test_a_long_reader_delays_the_wiping_and_blocks_nobody(local, home, monkeypatch):
    monkeypatch.setattr(wiping, "WAIT_SECONDS", 0)
    two_clients(local)
    with closing(sqlite3.connect(home / "erstwhile.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM turns")
        assert "long reader" in local.erase(namespace="small").warnings[0]
        with Memory() as other:
            other.remember("Lunch is at noon.", namespace="other")
            assert [problem.check for problem in other.doctor()] == ["erasure"]
    Memory().close()
    assert (local.doctor(), files_holding(home, "walrus")) == ([], [])


def test_a_namespace_is_gone_at_once_and_its_name_is_free_while_its_rows_go(open_memory, monkeypatch):
    memory, seen = open_memory(), []
    memory.ingest([assistant(f"Walrus {n}") for n in range(40)], namespace="big", process=False)
    delete_some = erasure.delete_some_of_namespace

    def lacking_room(tx):
        raise StorageError("No room.")

    monkeypatch.setattr(erasure, "delete_some_of_namespace", lacking_room)
    with pytest.raises(StorageError, match="rows are erased"):
        memory.erase(namespace="big")
    assert (memory.namespaces(), memory.status().pending) == ([], 0)
    memory.remember("A fresh start.", namespace="big")
    monkeypatch.setattr(erasure, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(erasure, "delete_some_of_namespace", lambda tx: seen.append(tx) or delete_some(tx))
    assert (open_memory().doctor(), bool(seen)) == ([], True)
    assert (current_facts(memory, "big"), memory.search("walrus", namespace="big")) == (
        ["A fresh start."],
        [],
    )


def test_an_erasure_that_lacks_room_stops_no_extraction(home, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(SQLite, "scrub", full)
    with Memory(debounce_seconds=0) as memory:
        memory.remember("The walrus sleeps.", namespace="small")
        with pytest.raises(StorageError, match="disk is full"):
            memory.erase(namespace="small")
        memory.add_turn("call", "user", "We decided to use Rust.", namespace="other")
        stop = threading.Event()
        worker = threading.Thread(target=memory.work, args=(stop,))
        worker.start()
        for _ in range(600):
            if not memory.status().pending or stop.wait(0.1):
                break
        stop.set()
        worker.join()
        assert current_facts(memory, "other") == ["We decided to use Rust."]
