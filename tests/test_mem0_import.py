"""Memories brought from mem0."""

import io
import json

from tests.support.stores import load


def test_mem0s_memories_go_to_their_users_namespaces(memory):
    def item(text, owner):
        return {
            "id": owner,
            "memory": text,
            "user_id": owner,
            "created_at": "2025-07-01T10:00:00-07:00",
            "updated_at": None,
        }

    dump = json.dumps({"results": [item("Likes tea", "ann"), item("Owns a kayak", "bob")]}).encode()
    assert [memory.import_(io.BytesIO(dump)).pages for _ in range(2)] == [2, 0]
    [page] = memory.list_pages(namespace="bob")
    assert (page.content, page.valid_from.year, page.sources[0].label) == ("Owns a kayak", 2025, "mem0 bob")


def test_mem0s_metadata_is_kept_and_what_is_left_out_is_told(local):
    plan = {"memory": "Is on the Pro plan", "user_id": "ann", "hash": "x", "agent_id": "support"}
    first = plan | {"metadata": {"ticket": "T-1"}, "categories": ["billing"], "run_id": "t1"}
    dump = {"results": [first, plan, plan | {"memory": " "}], "relations": [{"source": "ann"}]}
    assert load(local, json.dumps(dump)).left_out == {
        "hash": 2,
        "relations": 1,
        "empty memories": 1,
        "metadata of a memory whose text was held already": 1,
    }
    [page] = local.list_pages(namespace="ann", metadata={"agent_id": "support"})
    assert page.metadata == {
        "ticket": "T-1",
        "categories": ["billing"],
        "agent_id": "support",
        "run_id": "t1",
    }
