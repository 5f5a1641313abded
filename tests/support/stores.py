"""Short ways to fill and inspect a store."""

import io
import sqlite3
import threading
from contextlib import closing, contextmanager

FILLING = "Noted. " * 25  # With this in each, no two sessions share a window of 100 tokens.


def say(memory, text, when=None, *, session=None, role="user", namespace=None, **options):
    """Adds a turn, by default as a session of its own, and processes it."""
    session = session or f"talk-{len(memory.sessions(namespace=namespace)) + 1}"
    memory.add_turn(session, role, text, timestamp=when, namespace=namespace, **options)
    return memory.process()


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def summaries(entries):
    return [entry.summary for entry in entries]


def current_facts(memory, namespace=None):
    return sorted(summaries(memory.list_pages(namespace=namespace, type="fact")))


def timeline(memory, slug, namespace=None):
    return [(version.content, version.status) for version in memory.history(slug, namespace=namespace)]


def files_holding(folder, needle):
    wanted = needle if isinstance(needle, bytes) else needle.lower().encode()
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [path.name for path, data in contents.items() if wanted in data or wanted in data.lower()]


def sql(home, statement, *values):
    """Goes behind the product's back, to damage or inspect an embedded store."""
    with closing(sqlite3.connect(home / "erstwhile.db")) as connection, connection:
        return connection.execute(statement, values).fetchall()


def contents(memory, namespace="acme"):
    return [
        turn.content
        for each in memory.sessions(namespace=namespace)
        for turn in memory.turns(each.session_id, namespace=namespace)
    ]


def exported(memory, **options):
    memory.export(stream := io.StringIO(), **options or {"all_namespaces": True})
    return stream.getvalue()


@contextmanager
def working(memory):
    stop = threading.Event()
    thread = threading.Thread(target=memory.work, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def load(memory, text):
    return memory.import_(io.BytesIO(text.encode()), process=False)
