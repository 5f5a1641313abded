"""A large upload is written in many transactions, and is seen whole or not at all."""

import io
import subprocess
import sys
import threading
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from erstwhile import Memory, StorageError
from erstwhile.capture import recording
from erstwhile.core.times import SECOND, now
from erstwhile.store import namespace_state, uploads
from erstwhile.store.passages import PASSAGES, POSTINGS, TERMS
from erstwhile.store.turns import SESSIONS, TURNS

FIRST = {"role": "user", "content": "The walrus opened the meeting.", "session_id": "old"}
LARGE = [FIRST] + [
    {"role": "user", "content": f"The narwhal counted crate{number}.", "session_id": name}
    for name in ("old", "new")
    for number in range(120)
]


def seen(memory):
    exported, here = io.StringIO(), {"namespace": "bulk"}
    memory.export(exported, **here)
    return {
        "turns": (
            memory.status(**here).turns,
            memory.status(**here).pending,
            len(memory.turns("old", **here)),
        ),
        "sessions": [(session.session_id, session.turns) for session in memory.sessions(**here)],
        "found": [len(find("narwhal", limit=500, **here)) for find in (memory.search, memory.grep)],
        "exported": exported.getvalue().count("narwhal"),
        "damage": [problem for problem in memory.doctor(**here) if problem.check == "keywords"],
    }


def rows(memory):
    with memory._services.database.transaction() as connection:
        tables = (SESSIONS, TURNS, PASSAGES, POSTINGS, TERMS)
        return [connection.scalar(sa.select(sa.func.count()).select_from(table)) for table in tables]


def just_before_the_end(action):
    finishing = uploads.Upload.finishing
    return patch.object(uploads.Upload, "finishing", lambda self: (action(), finishing(self))[1])


def in_a_thread(action):
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    return thread


def test_an_upload_is_unseen_until_it_ends_and_other_clients_write_meanwhile(open_memory):
    memory, observed = open_memory(), []
    memory.ingest([FIRST], namespace="bulk", process=False)
    before, rows_before = seen(memory), rows(memory)

    def look():
        memory.add_turn("s", "user", "Hello.", namespace="other")
        observed.append((seen(memory), rows(memory)[1]))

    with just_before_the_end(lambda: in_a_thread(look).join(60)):
        memory.ingest(LARGE, namespace="bulk", process=False)

    assert observed == [(before, rows_before[1] + 241)]
    after = seen(memory)
    assert after["turns"] == (241, 241, 121) and after["exported"] == 240 and not after["damage"]
    assert sorted(after["sessions"]) == [("new", 120), ("old", 121)] and min(after["found"]) > 50


def test_an_upload_that_fails_leaves_nothing(open_memory):
    memory = open_memory()
    memory.ingest([FIRST], namespace="bulk", process=False)
    before = rows(memory)

    def fail():
        raise StorageError("The disk is full.")

    for namespace in ("bulk", "fresh"):
        with just_before_the_end(fail), pytest.raises(StorageError):
            memory.ingest(LARGE, namespace=namespace, process=False)

    assert rows(memory) == before
    assert [each.name for each in memory.namespaces()] == ["bulk"]
    assert memory.ingest(LARGE, namespace="bulk", process=False).turns == 240


def test_an_upload_that_is_slow_to_prepare_is_not_taken_for_abandoned(local, monkeypatch):
    clock, index_turn = [now()], recording.index_turn

    def slowly(*arguments):
        clock[0] += SECOND // 3
        local._services.database.undo_abandoned_uploads()
        return index_turn(*arguments)

    for module in (uploads, namespace_state):
        monkeypatch.setattr(module, "now", lambda: clock[0])
    monkeypatch.setattr(recording, "index_turn", slowly)
    monkeypatch.setattr(uploads.Upload, "take_over", lambda self: pytest.fail("Its lease ran out."))
    monkeypatch.setattr(recording, "_PREPARED_AT_ONCE", 20)

    assert local.ingest([each | {"session_id": "one"} for each in LARGE], process=False).turns == 241


def test_the_uploading_clients_other_writes_wait_for_it(open_memory):
    memory, beside, writers = open_memory(), open_memory(), []

    def write():
        writers.append(in_a_thread(lambda: beside.add_turn("old", "user", "Last word.", namespace="bulk")))
        writers[0].join(0.2)

    with just_before_the_end(write):
        memory.ingest(LARGE, namespace="bulk", process=False)
    writers[0].join()

    assert memory.turns("old", namespace="bulk")[-1].content == "Last word."
    assert seen(memory)["turns"] == (242, 242, 122)


def test_what_a_killed_upload_left_is_unseen_and_removed_by_the_next_write(local, home):
    local.ingest([FIRST], namespace="bulk", process=False)
    before, rows_before = seen(local), rows(local)
    program = (
        "import os, erstwhile, erstwhile.store.uploads as uploads\n"
        "uploads.Upload.finishing = lambda self: os._exit(9)\n"
        f"erstwhile.Memory().ingest({LARGE!r}, namespace='bulk', process=False)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 9

    assert seen(local) == before and rows(local) != rows_before
    local.close_session("old", namespace="bulk")
    assert rows(local) == rows_before


def test_a_long_turn_and_many_messages_are_stored_as_short_ones_are(local):
    long = local.add_turn("s", "user", "The narwhal swam on. " * 2000, turn_id="long")
    many = [
        {"role": "user", "content": f"Crate {number} arrived.", "turn_id": f"m{number}"}
        for number in range(80)
    ]
    added = local.add_messages("s", many)

    assert local.turns("s") == [long, *added]
    assert local.add_messages("s", many) == added
    assert local.status().pending == 81


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on a file's size.")
def test_a_new_process_can_search_a_full_disk(home):
    with Memory() as memory:
        memory.remember("We deploy on Fridays.")
    program = (
        "import resource, erstwhile\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))\n"
        "memory = erstwhile.Memory()\n"
        "print(memory.search('deploy')[0].summary)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)\n"
        "memory.add_turn('s', 'user', 'There is room again.')\n"
        "print(erstwhile.Memory().status().turns)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout == "We deploy on Fridays.\n1\n", done.stderr
