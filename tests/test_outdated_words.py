"""Only the words that state an ended fact are history."""

import pytest

from tests.support.stores import assistant, say, summaries, user

OLD, NEW = "We'll charge $40 a seat", "We'll charge $55 a seat"


@pytest.fixture
def repriced(guided, told):
    told.finds(OLD, topic="price")
    told.finds(NEW, topic="price")
    told.judges(NEW, "supersedes", "$40")
    chat = [
        user(f"{OLD}. Can you chase ticket OPS-0042?"),
        assistant("Noted: $40 a seat. The ticket is with Priya."),
    ]
    guided.ingest(chat, session_id="first", timestamp="2026-01-05")
    say(guided, NEW, "2026-02-05")
    return guided


@pytest.mark.parametrize("way", ["query", "search", "grep"])
def test_the_rest_of_the_turn_is_found_and_the_old_value_is_not(repriced, way):
    find = getattr(repriced, way)
    for kept in ("OPS-0042", "Priya"):
        hit = find(kept)[0]
        assert (kept in hit.summary, hit.status) == (True, "current")
    assert "$40" not in str([hit.model_dump() for hit in (*find("$40"), *find("OPS-0042"))])
    assert "$40" in find("OPS-0042", include_superseded=True)[0].summary
    assert "$40" in find("OPS-0042", as_of="2026-01-20")[0].summary


def test_the_assistants_later_recap_of_a_replaced_value_is_not_current(repriced):
    say(repriced, "As agreed, you charge $40 a seat. Your invoice run is on Monday.", role="assistant")
    assert "$40" not in str(summaries(repriced.query("what do we charge a seat?")))
    assert "invoice run" in repriced.query("invoice run")[0].summary


def test_restoring_the_fact_brings_its_words_back(repriced):
    repriced.restore("facts/price", 1)
    assert repriced.search("OPS-0042", types=["turn"])[0].summary.startswith(OLD)
    assert repriced.doctor() == []
