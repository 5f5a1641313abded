"""The store answers as LangGraph's own does, and also with what conversations have taught."""

import asyncio
import random

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore

from erstwhile import InvalidInputError
from erstwhile.integrations.langgraph import ErstwhileStore
from tests.support.stores import say

LABELS = [("acme",), ("acme", "notes"), ("acme", "notes", "a/b"), ("bob", "notes"), ("acme2",)]
TEXTS = ["", "---\ntags: [x]\n---", "naïve \u200b\x00 日本語", "# Head\n```", '"quoted" \\']


def shown(items):
    return sorted((item.namespace, item.key, str(item.value)) for item in items if item)


@pytest.mark.parametrize("pinned", [None, "app"])
def test_it_agrees_with_langgraphs_own_store(local, pinned):
    chance, stores = random.Random(1), (ErstwhileStore(local, namespace=pinned), InMemoryStore())
    for _ in range(60):
        labels, key = chance.choice(LABELS), chance.choice(["k", "../K", "日: 本"])
        value = {"text": chance.choice(TEXTS), "n": chance.randint(0, 3), "in": {"list": [1, None]}}
        is_deleted, prefix = chance.random() < 0.3, labels[: chance.randint(0, 2)]
        wanted = chance.choice([None, {"n": 1}, {"n": {"$gte": 2}}, {"in": {"list": [1, None]}}])
        for store in stores:
            store.delete(labels, key) if is_deleted else store.put(labels, key, value)
        ours, theirs = (
            (shown([store.get(labels, key)]), shown(store.search(prefix, filter=wanted, limit=99)))
            for store in stores
        )
        assert ours == theirs
    held = sorted({item.namespace for item in stores[1].search((), limit=99)})
    assert stores[0].list_namespaces() == held
    assert stores[0].list_namespaces(prefix=("*", "notes"), max_depth=1) == [("acme",), ("bob",)]


def test_a_node_finds_items_and_facts_of_its_own_namespace(local):
    say(local, "We decided to host in Frankfurt.", namespace="acme")
    store = ErstwhileStore(local)
    store.put(("acme", "notes"), "host", {"text": "The host is called Hetzner."})
    store.put(("acme", "other"), "host", {"text": "The other host is elsewhere."})
    store.put(("acme", "notes"), "hidden", {"text": "A host that is not indexed."}, index=False)

    async def recall(state, *, store):
        return {
            "messages": str([item.value for item in await store.asearch(("acme", "notes"), query="host")])
        }

    graph = StateGraph(MessagesState).add_node(recall).add_edge(START, "recall").compile(store=store)
    found = asyncio.run(graph.ainvoke({"messages": []}))["messages"][-1].content
    assert "Frankfurt" in found and "Hetzner" in found and "elsewhere" not in found
    assert "indexed" not in found and store.get(("acme", "notes"), "hidden")
    assert store.search(("bob",), query="host") == []
    assert "Frankfurt" not in str(store.search((), query="host"))


def test_credentials_are_masked_and_what_is_not_json_is_refused(local):
    store = ErstwhileStore(local)
    store.put(
        ("acme",), "db", {"password": "hunter2hunter2", "url": "postgres://a:s3cr3tpass@db/x", "port": 1}
    )
    value = store.get(("acme",), "db").value
    assert value["port"] == 1 and "hunter2" not in str(value) and "s3cr3t" not in str(value)
    with pytest.raises(InvalidInputError, match="JSON"):
        store.put(("acme",), "set", {"value": {1}})
