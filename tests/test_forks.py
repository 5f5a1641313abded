"""A memory that is carried across a fork, or interrupted, goes on working and loses nothing."""

import random
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.processes import environment_of, python
from tests.support.stores import current_facts

forking = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")

_FORK = """
import faulthandler, os, signal, sys, threading
from erstwhile import Memory, StorageError

def fork(work):
    if child := os.fork():
        return child
    faulthandler.register(signal.SIGALRM, chain=True)
    signal.alarm(180)  # A hang becomes a failure.
    work()
    sys.exit()  # As gunicorn's workers leave: with every destructor run.

def join(children):
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)
"""
_CHILDREN_OUTLIVE_THE_PARENTS_MEMORY = """
from erstwhile.core import priority
from erstwhile.index import vector_index
priority._CROWD = 1  # So the parent has a thread that embeds, which the children lack.
vector_index.EXACT_UP_TO = 0  # Or namespaces this small would be searched without Chroma.
memory = Memory()
memory.add_turn("call", "user", "We use Rust", namespace="parent")
assert memory.process().facts == 1
closed, tell_closed = os.pipe()

def serve(name, own):
    mine = Memory() if own else memory
    os.read(closed, 1)
    for number in range(20):
        mine.add_turn("call", "user", f"The puppy of {name}, number {number}", namespace=name)
        assert name in mine.turns("call", namespace=name)[0].content
    assert mine.process(namespace=name).errors == []
    results = mine.query("dog", mode="semantic", namespace=name)
    assert name in results[0].summary and not results.degraded

stop = threading.Event()
def keep_busy():
    while not stop.is_set():
        memory.query("language", namespace="parent")
        memory.add_turn("noise", "system", "Tick", namespace="parent")
busy = threading.Thread(target=keep_busy)
busy.start()
children = [fork(lambda: serve("acme", False)), fork(lambda: serve("borealis", True))]
stop.set()
busy.join()
memory.close()
os.write(tell_closed, b"12")
join(children)
"""
_FORK_INSIDE_A_TRANSACTION = """
memory = Memory()
def write():
    try:
        Memory().remember("Lost?")
    except StorageError as error:
        print(error, flush=True)
reading = memory._reading(None)
reading.__enter__()
join([fork(write)])
reading.__exit__(None, None, None)
memory.remember("The parent goes on.")
"""


@forking
def test_forked_children_work_and_lose_nothing(memory, backend, model):
    model.knows("We use Rust", "language")
    model.knows("The puppy of acme, number 7", "puppy")
    python(_FORK + _CHILDREN_OUTLIVE_THE_PARENTS_MEMORY, env=environment_of(backend | model.settings))
    assert [len(memory.turns("call", namespace=name)) for name in ("acme", "borealis")] == [20, 20]
    assert [page.content for page in memory.list_pages(namespace="acme")] == ["The puppy of acme, number 7"]
    assert (memory.process().errors, memory.doctor()) == ([], [])


@forking
def test_a_child_that_cannot_write_safely_says_so(local):
    assert "forked" in python(_FORK + _FORK_INSIDE_A_TRANSACTION).stdout
    assert current_facts(local) == ["The parent goes on."]


def interrupt(call, after, places):
    """Raises where Python checks for signals, at the `after`th such place, and returns the exception."""
    passed = 0

    def count(frame, event, _):
        nonlocal passed
        if event in ("call", "c_return") and frame.f_code.co_filename.endswith(places):
            passed += 1
            if passed == after:
                raise KeyboardInterrupt

    sys.setprofile(count)
    try:
        call()
    except (KeyboardInterrupt, AssertionError) as error:  # SQLAlchemy's own checks can replace it.
        return error
    finally:
        sys.setprofile(None)
    return None


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(("places", "stride"), [(("contextlib.py", "interrupts.py"), 1), ((".py",), 60)])
def test_ctrl_c_anywhere_in_a_write_frees_the_lock_and_keeps_the_turn_whole(local, home, places, stride):
    local.add_turn("call", "user", "The first walrus.")
    steps, after, kept = random.Random(1), 1, []  # A notebook keeps its tracebacks.
    with closing(sqlite3.connect(home / "erstwhile.db", timeout=0, isolation_level=None)) as other:
        for _ in range(400):
            kept.append(interrupt(lambda: local.add_turn("call", "user", "Another walrus."), after, places))
            other.execute("BEGIN IMMEDIATE")
            other.execute("ROLLBACK")
            after += steps.randint(1, stride)
            if not any(kept[-10:]):
                break
    assert sum(error is not None for error in kept) > 20
    assert local.doctor() == []


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_in_a_read_leaves_no_snapshot_to_hold_up_an_erasure(local, home):
    local.add_messages("call", [{"role": "user", "content": f"Walrus {number}."} for number in range(5)])
    kept = []
    with closing(sqlite3.connect(home / "erstwhile.db", timeout=0, isolation_level=None)) as other:
        while not kept or kept[-1]:
            local.add_turn("other", "user", "So that the log is not empty.")
            kept.append(interrupt(lambda: local.turns("call"), len(kept) + 1, ("engine/cursor.py",)))
            assert other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    assert len(kept) > 5
