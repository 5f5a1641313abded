import io
import threading

import pytest

from erstwhile import InvalidInputError, Memory, NotFoundError
from tests.support.processes import erstwhile, erstwhile_json, python, serving
from tests.support.stores import assistant, current_facts, files_holding, say, sql, user

SECRET = "zanzibarite"
TARGETS = [{}, {"session_id": "first"}, {"slug": "facts/code-word"}]


def fill(memory, model):
    old, new = (
        model.knows(f"The code word is {SECRET}", "code word"),
        model.knows("The code word is pelican", "code word"),
    )
    memory.ingest([user(old), assistant(f"Noted: {SECRET}.")], session_id="first", namespace="acme")
    memory.ingest([user(new)], session_id="second", namespace="acme")
    say(memory, model.knows("We sail in May", "sailing"), namespace="borealis")


@pytest.mark.parametrize("target", TARGETS)
def test_an_erased_word_is_in_no_result_export_or_prompt(memory, open_memory, model, target):
    fill(memory, model)
    other = memory.query("sail", namespace="borealis")
    assert memory.query(SECRET, namespace="acme", include_superseded=True)
    assert memory.erase(namespace="acme", dry_run=True, **target).versions > 0
    assert memory.grep(SECRET, namespace="acme", include_superseded=True)
    memory.erase(namespace="acme", **target)
    model.requests.clear()
    for opened in (memory, open_memory(**model.settings)):
        opened.process(again=True)
        opened.export(exported := io.StringIO(), all_namespaces=True)
        found = [
            find(SECRET, namespace="acme", include_superseded=True) for find in (opened.query, opened.grep)
        ]
        assert SECRET not in f"{found} {exported.getvalue()} {model.everything_sent()}"
        assert opened.query("sail", namespace="borealis") == other
        assert opened.doctor() == []


@pytest.mark.parametrize("target", TARGETS)
def test_no_byte_is_left_even_with_a_server_running(model, home, target):
    with Memory(**model.settings) as memory, serving():
        fill(memory, model)
        [(vector,)] = sql(home, "SELECT vector FROM vectors ORDER BY namespace_id, seq LIMIT 1")
        traces = (SECRET[:8], vector[:64])
        assert all(files_holding(home, trace) for trace in traces)
        memory.erase(namespace="acme", **target)
        assert [files_holding(home, trace) for trace in traces] == [[], []]


def test_an_erasure_cut_short_is_finished_on_the_next_open(model, home):
    with Memory(**model.settings) as memory:
        fill(memory, model)
    die_before_wiping = (
        "import os; from erstwhile import Memory; from erstwhile.store.dialect import SQLite;"
        "SQLite.scrub = lambda *_: os._exit(9); Memory().erase(namespace='acme')"
    )
    python(die_before_wiping, status=9)
    assert files_holding(home, SECRET)
    assert [each["name"] for each in erstwhile_json("namespace", "list")] == ["borealis"]
    assert files_holding(home, SECRET) == []


@pytest.mark.parametrize("target", TARGETS[:2])
def test_extraction_in_flight_brings_nothing_back(memory, open_memory, model, home, target):
    memory.add_turn("first", "user", model.knows(f"The code word is {SECRET}", "code word"), namespace="acme")
    extracting, erased = threading.Event(), threading.Event()
    model.intercept = lambda request: extracting.set() or (erased.wait(60) and None)
    worker = threading.Thread(target=memory.process)
    worker.start()
    extracting.wait(60)
    open_memory().erase(namespace="acme", **target)
    erased.set()
    worker.join()
    assert (current_facts(memory, "acme"), memory.status().pending, files_holding(home, SECRET)) == (
        [],
        0,
        [],
    )


def test_a_fact_goes_with_its_session_unless_another_holds_it(memory, model):
    alone, shared = model.knows("We chose Rust", "language"), model.knows("We sail in May", "sailing")
    memory.ingest(
        [user("Hi"), assistant("Hello"), user(alone, name="Ann"), user(shared), user("Bye")], session_id="a"
    )
    say(memory, shared, session="b")
    [source], turn = memory.get("facts/language").sources, memory.turns("a")[2]
    assert (source.turn_id, source.speaker, source.said_at, source.quote) == (
        turn.turn_id,
        "Ann",
        turn.timestamp,
        alone,
    )
    memory.erase(namespace=None, session_id="a")
    [page] = memory.list_pages(include_superseded=True)
    assert (page.content, [source.session_id for source in page.sources]) == (shared, ["b"])


def test_erasing_the_session_that_replaced_a_fact_revives_it(memory, model):
    fill(memory, model)
    memory.erase(namespace="acme", session_id="second")
    assert current_facts(memory, "acme") == [f"The code word is {SECRET}"]


def test_an_erased_page_spares_the_rest_of_its_turn_and_stays_gone(memory, model):
    secret, kept = model.knows(f"My illness is {SECRET}", "illness"), model.knows("We sail in May", "sailing")
    transcript = [user(f"{secret}. {kept}.")]
    memory.ingest(transcript, session_id="call")
    memory.erase(namespace=None, slug="facts/illness")
    memory.ingest(transcript, session_id="call")
    assert [turn.content for turn in memory.turns("call")] == [f"[erased]. {kept}."]
    assert current_facts(memory) == [kept]


def test_an_empty_or_unknown_name_erases_nothing(local):
    local.remember("Still here.")
    for namespace, error in (("", InvalidInputError), (None, InvalidInputError), ("nobody", NotFoundError)):
        with pytest.raises(error):
            local.erase(namespace=namespace)
    with pytest.raises(InvalidInputError):
        local.erase(namespace=None, session_id="")
    assert current_facts(local) == ["Still here."]


def test_the_command_asks_first(local):
    local.remember("Still here.", namespace="acme")
    erstwhile("erase", "--namespace", "acme", input="n\n", status=1)
    assert current_facts(local, "acme") == ["Still here."]
    assert "Erased" in erstwhile("erase", "--namespace", "acme", input="y\n").stdout
    assert local.namespaces() == []


def test_a_fact_gives_back_the_words_that_it_borrowed_from_an_erased_session(open_memory, home):
    memory = open_memory()
    say(memory, "We'll charge $40 a seat for Plorkin.", session="first")
    say(memory, "Change of plan: $55 a seat.", session="second")
    assert current_facts(memory) == ["We'll charge $55 a seat for Plorkin."]
    memory.erase(namespace=None, session_id="first")
    assert (current_facts(memory), memory.doctor()) == (["Change of plan: $55 a seat."], [])
    assert files_holding(home, "plorkin") == files_holding(home, "Plorkin") == []
