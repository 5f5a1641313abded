import pytest

from erstwhile import InvalidInputError, NotFoundError
from tests.support.stores import say, summaries


def test_no_marker_reaches_the_other_clients_results_or_prompts(memory, model):
    markers = {"acme": "aardvark", "borealis": "buffalo"}
    for price in (40, 55):
        for namespace, marker in markers.items():
            memory.add_turn(
                "1", "user", model.knows(f"The {marker} price is {price}", "price"), namespace=namespace
            )
        memory.process()
    assert len(model.calls("reconcile")) == 2
    assert not any(all(marker in str(r["body"]) for marker in markers.values()) for r in model.requests)
    for find in (memory.query, memory.search, memory.grep):
        found = str(find("price", namespace="acme", include_superseded=True))
        assert "aardvark" in found
        assert "buffalo" not in found
        assert find("price") == []


def test_the_global_namespace_is_added_only_on_request(memory):
    memory.remember("Invoices are due in 30 days.")
    memory.remember("Invoices go to Maya.", namespace="acme")
    assert summaries(memory.query("invoices", namespace="acme")) == ["Invoices go to Maya."]
    assert {hit.namespace for hit in memory.query("invoices", namespace="acme", include_global=True)} == {
        "acme",
        None,
    }


def test_nothing_is_reached_by_id_or_metadata_from_outside(memory, model):
    say(memory, model.knows("We use Rust", "language"), namespace="acme", metadata={"namespace": "borealis"})
    turn = memory.search("rust", namespace="acme", types=["turn"])[0].slug
    assert [each.name for each in memory.namespaces()] == ["acme"]
    for outside in ("borealis", None):
        for reach in (memory.get, memory.history, memory.retract):
            with pytest.raises(NotFoundError):
                reach("facts/language", namespace=outside)
        for reach, name in ((memory.turns, "talk-1"), (memory.get, turn), (memory.get, "facts/language@1")):
            with pytest.raises(NotFoundError):
                reach(name, namespace=outside)
        assert memory.query("[[facts/language]]", namespace=outside) == []


def test_look_alike_namespaces_are_separate_or_refused(memory):
    names = ["acme", "Acme", "acme-1", "acme_1", "acme/1", "асme", "acme%", "../acme", "acme' OR '1'='1"]
    for number, name in enumerate(names):
        memory.add_turn("1", "user", f"marker{number}", namespace=name)
    memory.process()
    for number, name in enumerate(names):
        assert summaries(memory.query(f"marker{number} marker0", namespace=name)) == [f"marker{number}"]
    for name in ("", " acme", "acme\n", "acme\u200b", "cafe\u0301", "@other"):
        with pytest.raises(InvalidInputError):
            memory.add_turn("1", "user", "Hello", namespace=name)


def test_one_namespace_never_changes_anothers_ranking(memory):
    for text in ("The apple crate is red.", "The pear crate is green.", "Pear and apple prices rose."):
        memory.remember(text, namespace="acme")
    before = [find("apple pear crate", namespace="acme") for find in (memory.query, memory.search)]
    memory.ingest(
        [{"role": "user", "content": f"apple {number}?"} for number in range(100)], namespace="other"
    )
    assert [find("apple pear crate", namespace="acme") for find in (memory.query, memory.search)] == before
