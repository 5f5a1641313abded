"""What a failing provider or vector server costs the memory, from end to end."""

import pytest

from erstwhile import Memory
from erstwhile.index import vector_index
from tests.support.model import Reply
from tests.support.servers import ChromaServer
from tests.support.stores import current_facts


@pytest.fixture
def memory(model):
    with Memory(**model.settings, model_attempts=1) as opened:
        yield opened


@pytest.mark.parametrize(
    "failure",
    [
        Reply("You exceeded your current quota.", 429),
        Reply("Incorrect API key.", 401),
        Reply("Payment required.", 402),
        Reply("This organization has been disabled.", 400),
        Reply("The model does not exist.", 404),
        Reply("Overloaded", 529),
    ],
    ids=lambda reply: str(reply.status),
)
def test_a_providers_trouble_never_sets_a_window_aside(memory, model, failure):
    memory.add_turn("call", "user", model.knows("We charge $55 a seat", "price"))
    model.intercept = lambda request: failure
    for _ in range(8):
        assert failure.content in memory.process().errors[0]
    assert [failed.set_aside for failed in memory.status().failures] == [False]
    model.intercept = lambda request: None
    assert memory.process().errors == []
    assert current_facts(memory) == ["We charge $55 a seat"]


@pytest.mark.parametrize("refusal", [Reply(None, finish_reason="content_filter"), Reply("Flagged.", 403)])
def test_a_refused_turn_costs_only_itself(memory, model, refusal):
    facts = [model.knows(f"Locker {number} holds the oars", f"locker {number}") for number in range(6)]
    for text in [*facts[:3], "Something unspeakable.", *facts[3:]]:
        memory.add_turn("call", "user", text)
    model.intercept = lambda request: "unspeakable" in str(request["data"]) and refusal
    [error] = memory.process().errors
    assert "refused" in error or "Flagged" in error
    assert sorted(current_facts(memory)) == facts


def test_a_related_fact_is_found_by_meaning_while_chroma_is_down(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 0)
    old, new = model.knows("My puppy eats kibble", "food"), "Our dog dines on raw beef"
    server = ChromaServer(tmp_path / "chroma")
    with Memory(**model.settings, chroma_url=server.url) as memory:
        try:
            memory.add_turn("first", "user", old)
            memory.process()
        finally:
            server.close()
        memory.add_turn("second", "user", model.knows(new, "diet"))
        memory.process()
    [asked] = model.calls("reconcile")
    assert [fact["text"] for fact in asked["known"]] == [old]
    assert "Scoring the database's vectors" in caplog.text
