import itertools
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import sqlalchemy as sa

from erstwhile import InvalidInputError, NotFoundError, StorageError
from erstwhile.store import pages
from tests.support.stores import FILLING, assistant, current_facts, say, summaries, timeline, user


def test_a_changed_decision_keeps_its_slug_its_quote_and_what_it_replaced(memory, model):
    old = model.knows("We charge $40 a seat", "pricing", kind="decision")
    new = model.knows("We charge $55 a seat", "pricing", kind="decision", rationale="support is costly")
    say(memory, f"Hello. {old}.", "2026-01-10", speaker="Maya")
    say(memory, f"{new}, as support is costly.", "2026-04-02", speaker="Maya")

    [hit] = memory.query("what did we decide about pricing?")
    assert (hit.slug, hit.version, hit.kind, hit.summary) == ("decisions/pricing", 2, "decision", new)
    assert (hit.rationale, hit.extractor) == ("support is costly", "openai/scripted")
    assert (hit.sources[0].quote, hit.sources[0].speaker, hit.sources[0].said_at.day) == (new, "Maya", 2)
    first, second = memory.query("what did we decide about pricing?", include_superseded=True)
    assert (first.summary, second.summary, second.status) == (new, old, "superseded")
    assert (second.superseded_by, second.valid_to) == ("decisions/pricing@2", first.valid_from)
    assert memory.get("decisions/pricing", version=1).content == old


def test_two_roles_of_one_person_are_both_current(memory, model):
    first = model.knows("Mara is Acme's finance lead", "Mara role")
    second = model.knows("Mara also runs Acme's GitHub org", "Mara role", relation="new")
    say(memory, first)
    say(memory, second)
    assert current_facts(memory) == sorted([first, second])


def test_a_failure_between_retiring_and_writing_changes_nothing(memory, model, monkeypatch):
    old, new = model.knows("We use MySQL", "database"), model.knows("We use Postgres", "database")
    say(memory, old)

    def fail(*_):
        raise RuntimeError("the power went")

    with monkeypatch.context() as patch:
        patch.setattr(pages, "add_version", fail)
        assert say(memory, new).failed == 1
    assert timeline(memory, "facts/database") == [(old, "current")]
    memory.process()
    assert timeline(memory, "facts/database") == [(old, "superseded"), (new, "current")]


def test_a_fact_that_supersedes_itself_gains_a_source(memory, model):
    fact = model.knows("We deploy on Fridays", "deploy day")
    model.intercept = lambda request: (
        request["prompt"] == "reconcile"
        and {"verdicts": [{"id": 2, "relation": "supersedes", "targets": [1]}]}
    )
    say(memory, fact)
    say(memory, f"As I said: {fact}")
    [page] = memory.list_pages(include_superseded=True)
    assert (page.version, len(page.sources)) == (1, 2)


def test_rewordings_are_sources_but_another_number_is_never_a_duplicate(memory, model):
    for wording in ("The rate limit is 500", "We limit the rate to 500", "The rate limit is 5000"):
        say(memory, model.knows(wording, "rate limit", relation="duplicate"))
    by_text = {page.content: page for page in memory.list_pages()}
    assert {text: len(page.sources) for text, page in by_text.items()} == {
        "The rate limit is 500": 2,
        "The rate limit is 5000": 1,
    }


def test_a_typo_is_retracted_and_a_move_is_superseded(memory, model):
    say(memory, model.knows("I live in Porto", "home"), "2026-01-01T10:00")
    say(memory, model.knows("I meant Perth", "home", relation="corrects"), "2026-01-01T10:05")
    say(memory, model.knows("I moved to Oslo", "home"), "2026-06-01")
    assert [status for _, status in timeline(memory, "facts/home")] == ["retracted", "superseded", "current"]
    for moment in ("2026-01-01T10:02", "2026-03-01", "2026-12-01"):
        assert "Porto" not in str(
            summaries(memory.query("live in Porto", as_of=moment, include_superseded=True))
        )
    assert memory.get("facts/home", as_of="2026-01-01T10:02").content == "I meant Perth"


def test_fifty_old_values_never_crowd_out_the_current_one(memory):
    for number in range(51):
        memory.remember(f"The batch size is {number + 100}.", slug="facts/batch-size")
    assert summaries(memory.query("batch size", limit=3)) == ["The batch size is 150."]
    assert memory.query("batch size", limit=3, include_superseded=True)[0].status == "current"


def test_old_log_imported_late_enters_as_history(memory, model):
    say(memory, model.knows("We use Postgres", "database"), "2026-06-01")
    say(memory, model.knows("We use MySQL", "database"), "2026-02-01")
    assert summaries(memory.query("which database do we use?")) == ["We use Postgres"]
    assert summaries(memory.query("which database do we use?", as_of="2026-03-15")) == ["We use MySQL"]
    assert timeline(memory, "facts/database")[0] == ("We use MySQL", "superseded")


def test_every_order_of_arrival_gives_the_same_timeline(memory):
    said = [("2026-01-01", "Red."), ("2026-02-01", "Blue."), ("2026-03-01", "Red."), ("2026-04-01", "Green.")]
    for number, order in enumerate(itertools.permutations(said)):
        for when, text in order:
            memory.remember(text, slug=f"facts/colour-{number}", timestamp=when)
        assert [(when, memory.get(f"facts/colour-{number}", as_of=when).content) for when, _ in said] == said


def test_the_turn_and_its_echo_become_history_with_their_fact(memory, model):
    old, new = model.knows("We charge $40 a seat", "pricing"), model.knows("We charge $55 a seat", "pricing")
    memory.ingest([user(old), assistant("Noted: $40 a seat.")], session_id="one")
    memory.ingest([user(new)], session_id="two")
    assert "$40" not in str(summaries([*memory.query("$40 a seat"), *memory.grep("$40")]))
    assert "Noted: $40 a seat." in summaries(memory.search("noted", include_superseded=True))


@pytest.mark.parametrize("keep_both", [False, True])
def test_doubt_keeps_both_facts_until_someone_settles_it(memory, model, keep_both):
    say(memory, model.knows("The launch is in May", "launch"))
    say(memory, model.knows("The launch is in June", "launch", relation="conflicts"))
    [conflict] = memory.conflicts()
    assert conflict.first.conflicts_with == [conflict.second.slug]
    assert len(memory.query("launch")) == 2
    memory.settle(conflict.second.slug, conflict.first.slug, keep_both=keep_both)
    assert memory.conflicts() == []
    assert current_facts(memory) == ["The launch is in June", *["The launch is in May"] * keep_both]


def test_correct_and_retract_keep_the_mistake_in_history(memory):
    slug = memory.remember("The office is on floor 3.", source="the lease").slug
    assert memory.correct(slug, "The office is on floor 4.").version == 2
    memory.retract(slug)
    assert [status for _, status in timeline(memory, slug)] == ["retracted", "retracted"]
    assert memory.query("office floor") == []
    with pytest.raises(NotFoundError, match="history"):
        memory.get(slug)


def test_restore_makes_both_facts_current(memory):
    slug = memory.remember("Mara leads finance.").slug
    memory.remember("Mara runs the GitHub org.", supersedes=slug)
    assert memory.restore(slug, 1).content == memory.get(slug).content == "Mara leads finance."
    assert current_facts(memory) == ["Mara leads finance.", "Mara runs the GitHub org."]
    assert len(memory.query("Mara")) == 2
    assert memory.doctor() == []


def test_remember_checks_a_quote_against_the_session(memory):
    turn = memory.add_turn("call", "user", "Fine, let's ship on the 4th.")
    page = memory.remember("We ship on 4 May.", quote="ship on the 4th", session_id="call")
    assert page.sources[0].turn_id == turn.turn_id
    with pytest.raises(InvalidInputError, match="in no turn"):
        memory.remember("We ship on 9 May.", quote="ship on the 9th", session_id="call")


def test_the_database_itself_refuses_a_second_current_version(memory):
    for text in ("One.", "Two."):
        memory.remember(text, slug="facts/count")
    with pytest.raises(StorageError, match=r"(?i)unique"):  # noqa: SIM117
        with memory._services.database.transaction(write=True) as connection:
            connection.execute(sa.text("UPDATE versions SET status = 'current'"))


def test_racing_workers_leave_one_fact_and_then_one_unbranched_chain(open_memory, model):
    workers = [open_memory(**model.settings, concurrency=1, window_tokens=100) for _ in range(2)]
    both_extracting = Barrier(2, timeout=60)
    model.intercept = lambda request: request["prompt"] == "extract" and both_extracting.wait() and None

    def race(*texts):
        for number, text in enumerate(texts):
            workers[0].add_turn(f"{text} {number}", "user", text)
            workers[0].add_turn(f"{text} {number}", "assistant", FILLING)
        with ThreadPoolExecutor() as pool:
            assert [report.failed for report in pool.map(lambda worker: worker.process(), workers)] == [0, 0]

    race(*[model.knows("The limit is 10", "limit")] * 2)
    [page] = workers[0].list_pages(include_superseded=True)
    assert len(page.sources) == 2
    race(model.knows("The limit is 20", "limit"), model.knows("The limit is 30", "limit"))
    chain = workers[0].history("facts/limit")
    assert current_facts(workers[0]) == ["The limit is 30"]
    assert [version.superseded_by for version in chain[:-1]] == [
        f"facts/limit@{v.version}" for v in chain[1:]
    ]
    assert len(chain) == 3
