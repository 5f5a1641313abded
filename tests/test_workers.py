"""Several worker processes on one queue. benchmarks/workers.py measures how much faster they are."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from erstwhile import Memory
from erstwhile.extraction import candidates
from erstwhile.index import vector_index
from tests.support.processes import ERSTWHILE, environment_of, eventually, started
from tests.support.servers import ChromaServer
from tests.support.stores import FILLING, assistant, current_facts, user


def test_a_worker_joins_anothers_namespace_only_when_no_other_has_work(open_memory, model):
    workers = [open_memory(**model.settings, concurrency=1, window_tokens=100) for _ in range(3)]
    for number, namespace in enumerate(["acme", "acme", "acme", "globex"]):
        said = [user(model.knows(f"{namespace} has {number} racks.", f"racks {number}")), assistant(FILLING)]
        workers[0].ingest(said, session_id=f"call-{number}", namespace=namespace, process=False)
    released = threading.Event()
    model.intercept = lambda request: released.wait(60) and None
    with ThreadPoolExecutor() as pool:
        runs = []
        for worker in workers:
            runs.append(pool.submit(worker.process))
            eventually(lambda: len(model.requests) == len(runs))
        taken = ["globex" if "globex" in str(request) else "acme" for request in model.requests]
        released.set()
    assert taken == ["acme", "globex", "acme"]
    assert sum(run.result().facts for run in runs) == 4


def test_no_window_is_applied_twice_when_a_worker_is_killed_and_the_database_restarts(
    servers, postgres, model
):
    said = sorted(
        model.knows(f"Server {number} is in rack {number}.", f"server {number}") for number in range(12)
    )
    released = threading.Event()
    model.intercept = lambda request: released.wait(120) and None
    settings = environment_of(servers | model.settings | {"concurrency": 1, "window_tokens": 100})
    with Memory(**servers) as memory, ExitStack() as stack:
        for number, text in enumerate(said):
            memory.ingest([user(text), assistant(FILLING)], session_id=f"call-{number}", process=False)
        workers = [stack.enter_context(started(ERSTWHILE, "worker", env=settings)) for _ in range(4)]
        eventually(lambda: len(model.requests) == 4)
        assert len({request["data"]["turns"][0]["text"] for request in model.requests}) == 4
        workers[0].kill()
        workers[0].wait()
        postgres.control("restart")
        released.set()
        eventually(lambda: not memory.status().pending)
        assert current_facts(memory) == said
        assert [len(page.sources) for page in memory.list_pages(include_superseded=True)] == [1] * 12
        assert [worker.poll() for worker in workers[1:]] == [None] * 3
        assert (memory.process().errors, memory.doctor()) == ([], [])


def test_search_survives_a_chroma_server_that_is_down_and_comes_back_empty(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 0)
    chroma = ChromaServer(tmp_path / "first")
    with Memory(database_url=postgres.new_database(), chroma_url=chroma.url) as memory:
        try:
            memory.ingest([user("Our puppy needs a vaccination.")])
        finally:
            chroma.close()
        results = memory.query("puppy")
        assert (len(results), results.degraded) == (1, True)
        chroma.start(tmp_path / "second")
        try:
            results = memory.query("dog vet")
            assert (len(results), results.degraded, memory.doctor()) == (1, False, [])
        finally:
            chroma.close()


@pytest.mark.parametrize("with_model", [False, True])
def test_a_fact_stored_meanwhile_is_judged_even_in_other_words(open_memory, model, monkeypatch, with_model):
    first, second = (open_memory(**model.settings if with_model else {}) for _ in range(2))
    old, new = "I live in Porto.", "I moved to Oslo."
    for said in (old, new):
        model.knows(said, "home")
    model.next = [{"facts": [{"text": new, "topic": "move", "quote": new}]}] * with_model
    gather = candidates.gather

    def gather_and_be_overtaken(*arguments):
        monkeypatch.setattr(candidates, "gather", gather)
        gathered = gather(*arguments)
        second.remember(old, timestamp="2026-01-01")
        return gathered

    monkeypatch.setattr(candidates, "gather", gather_and_be_overtaken)
    first.ingest([user(new)])
    assert current_facts(first) == [new]
