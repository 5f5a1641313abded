"""Clients share a store: reads write nothing and wait for nobody, and background work takes them in turn."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from erstwhile import Memory
from erstwhile.core.scope import Scope
from erstwhile.index import embedding
from erstwhile.index.passage_cache import PassageCache
from erstwhile.store import blocks, passages
from tests.support.extractor import ToldExtractor
from tests.support.processes import eventually
from tests.support.stores import user, working

PUPPY = "Our puppy is ill."


def test_a_query_finds_the_last_turn_by_meaning_while_another_holds_the_write_lock(local, home):
    local.add_turn("s", "user", "The invoice went out.")
    local.add_turn("s2", "user", PUPPY)
    with closing(sqlite3.connect(home / "erstwhile.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        results = local.query("sick dog")
    assert (results[0].summary, results.degraded, local.status().unembedded) == (PUPPY, False, 2)


def test_without_a_worker_what_queries_embed_is_stored_in_time(home):
    with Memory() as memory:
        memory.ingest([user(f"Crate {number} arrived.") for number in range(40)], process=False)
        memory.query("boxes")
    with Memory() as memory:
        assert memory.status().unembedded == 0


def test_a_reader_keeps_its_view_while_others_search_and_write(open_memory):
    memory = open_memory()
    slug = memory.remember("The walrus sleeps.").slug
    with memory._services.caches.reading(Scope.of(None)) as earlier, ThreadPoolExecutor(1) as pool:

        def change():
            memory.search("walrus")
            memory.correct(slug, "The walrus swims.")
            return [hit.summary for hit in memory.search("walrus")]

        assert pool.submit(change).result(60) == ["The walrus swims."]
        assert earlier.stored_status.tolist() == [0]
        assert earlier.postings(["walrus"])["walrus"][0].tolist() == [0]


def test_namespaces_take_turns_and_each_keeps_its_order():
    with Memory(extractor=(told := ToldExtractor())) as memory:
        for year in (2022, 2020, 2021):
            said = {"timestamp": f"{year}-01-01", "namespace": "bulk"}
            memory.add_turn(str(year), "user", f"Log of {year}.", **said)
        memory.add_turn("now", "user", "Live.", namespace="live")
        memory.process()
    order = [window.turns[0].content for window in told.windows]
    assert order == ["Log of 2020.", "Live.", "Log of 2021.", "Log of 2022."]


def test_embedding_a_backlog_delays_no_other_clients_extraction(monkeypatch):
    embed, go_on = embedding.embed, threading.Event()

    def slow_for_the_backlog(name, texts, **options):
        if "Crate" in texts[0]:
            go_on.wait(120)
        return embed(name, texts, **options)

    monkeypatch.setattr(embedding, "embed", slow_for_the_backlog)
    with Memory(extractor=(told := ToldExtractor()), debounce_seconds=0) as memory:
        memory.ingest([user(f"Crate {number}.") for number in range(300)], namespace="bulk", process=False)
        with working(memory):
            memory.add_turn("now", "user", told.finds("We deploy on Fridays."), namespace="live")
            eventually(lambda: memory.status(namespace="live").facts)
            assert memory.status(namespace="bulk").pending == 300
            go_on.set()
            eventually(lambda: not memory.status().pending and not memory.status().unembedded)


@pytest.mark.parametrize("erases", [False, True])
def test_packed_blocks_give_the_same_arrays_as_the_rows(open_memory, monkeypatch, tmp_path, erases):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 32)
    memory, scope = open_memory(), Scope.of(None)
    slug = memory.remember("The walrus sleeps.").slug
    (tmp_path / "Zoo.md").write_text("---\naliases: [Park]\n---\nOpen daily.")
    memory.ingest(tmp_path / "Zoo.md", process=False)
    for session in ("a", "b", "c"):
        said = [user(f"Crate {session}{number}.") | {"name": f"Keeper {number % 7}"} for number in range(70)]
        memory.ingest(said, session_id=session, process=False)
        if erases and session == "b":
            memory.erase(namespace=None, session_id="a")
    memory.correct(slug, "The walrus swims.")

    with memory._services.database.reading(scope) as tx:
        assert tx.namespace.packed_count > 200
        packed = PassageCache().following(tx)
        tx.namespace.packed_count = 0
        plain = PassageCache().following(tx)

    def held(cache):
        speakers = list(cache.speakers)
        named = [speakers[code] for code in cache.speaker[cache.type >= 0]]
        return [getattr(cache, name).tolist() for name in passages.NUMERIC], named, cache.names

    assert held(packed) == held(plain)
