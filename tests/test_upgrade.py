"""What the first release wrote opens whole, on both databases, and gains what format 2 knows."""

import json
import zipfile

import psycopg
import pytest

from tests.support.make_format_1_stores import ACME, SAID, TARGET, held_by
from tests.support.stores import files_holding, say, summaries


@pytest.fixture(params=["store", "export"])
def released(request, backend, open_memory, model, home, tmp_path):
    """The opened or imported store, and what the release itself read from it."""
    name = "servers" if backend else "embedded"
    home.mkdir(mode=0o700)
    with zipfile.ZipFile(TARGET) as archive:
        expected = json.loads(archive.read(f"{name}/expected.json"))
        export = archive.extract(f"{name}/export.jsonl", tmp_path)
        if request.param == "store" and backend:
            with psycopg.connect(backend["database_url"]) as connection:
                connection.execute(archive.read("servers/dump.sql"))
        elif request.param == "store":
            (home / "erstwhile.db").write_bytes(archive.read("embedded/erstwhile.db"))
    memory = open_memory(**model.settings)
    if request.param == "export":
        memory.import_(export)
    else:
        assert memory.check_key(expected["key"]).namespace == "acme"
    return memory, expected["held"]


def texts(memory):
    versions = memory.list_pages(include_superseded=True, **ACME)
    return [(page.slug, page.version, page.status, page.content) for page in versions]


def test_it_opens_whole_is_enriched_without_duplicates_and_can_be_erased(released, model, home):
    memory, expected = released
    for what, held in held_by(memory).items():
        assert len(held) == len(expected[what]), what
        for now, then in zip(held, expected[what], strict=True):
            if "東京" in then["content"] and "valid_from" in then:  # Dated 2062, so it counts from today.
                then["valid_from"] = now["valid_from"]
            assert narrowed(now, then) == then, what
    assert (memory.status().pending, memory.doctor()) == (1, [])
    assert "$55" in memory.query("what do customers pay?", mode="semantic", **ACME)[0].summary
    assert all("$40" not in text for text in summaries(memory.search("charge seat", **ACME)))
    assert memory.search("OPS-0000", **ACME) and memory.search("渋谷", **ACME)
    assert (len(memory.actions(**ACME)), memory.entities(**ACME)) == (1, [])

    before = texts(memory)
    model.intercept = lambda request: reading_again(request["data"])
    for _ in range(2):
        assert memory.process(again=True, **ACME).errors == []
        assert (texts(memory), memory.doctor()) == (before, [])
    assert all(part in memory.get("people/dana-whitfield", **ACME).content for part in ("CFO", "peanuts"))
    [action] = memory.actions(owner="Maya", **ACME)
    assert f"{action.due:%F}" == "2026-02-13"

    memory.erase(person="Dana", **ACME)
    assert (files_holding(home, "whitfield"), files_holding(home, "peanut"), memory.doctor()) == ([], [], [])


def test_the_built_in_extractor_adds_no_clause_of_a_fact_that_is_held(open_memory, model):
    words = "Support is costing us nineteen dollars a seat, we modelled eight"
    model.knows(words, "support", text="Support costs nineteen dollars a seat, against eight modelled.")
    say(open_memory(**model.settings), f"{words}.", speaker="Dana Whitfield", **ACME)
    before = texts(memory := open_memory())
    memory.process(again=True, **ACME)
    assert (texts(memory), len(before)) == (before, 1)


def narrowed(now, then):
    """Without the fields that the release didn't have."""
    if isinstance(then, dict):
        return {name: narrowed(now.get(name), value) for name, value in then.items()} if then else now
    if isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def reading_again(data):
    if "turns" not in data:
        return {"verdicts": [{"id": new["id"], "relation": "new"} for new in data["new"]]}
    return {
        "facts": [
            {
                "text": words,
                "topic": topic,
                "kind": judged.get("kind", "fact"),
                "about": [f"people/{speaker}"],
                "evidence": [{"turn": turn["turn"], "quote": words}],
                **({"owner": speaker, "due": "2026-02-13"} if topic == "proposal" else {}),
            }
            for turn in data["turns"]
            for _, speaker, words, topic, judged in SAID
            if words in turn["text"]
        ]
    }
