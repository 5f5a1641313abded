"""When a fact holds is apart from when it was said."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import ChangedError, InvalidInputError
from erstwhile.core import times
from tests.support.stores import current_facts, say, summaries, timeline

TODAY = datetime.now(UTC).date()


def day(offset):
    return str(TODAY + timedelta(offset))


def facts(memory, **options):
    """By ranking and by listing, which must agree."""
    listed = sorted(summaries(memory.list_pages(type="fact", **options)))
    assert sorted(summaries(memory.search("seat", types=["fact"], **options))) == listed
    return listed


@pytest.fixture
def announced(guided, told):
    say(guided, told.finds("A seat costs $40", topic="price", kind="decision"), day(-90))
    told.judges("A seat costs $55", "supersedes", "$40")
    say(guided, told.finds("A seat costs $55", topic="price", kind="decision", valid_from=day(30)), day(-10))
    return guided


def test_an_announced_change_is_listed_but_the_old_value_is_in_force(announced):
    assert announced.get("decisions/price").content == "A seat costs $40"
    assert {hit.summary: hit.upcoming for hit in announced.query("seat", types=["fact"])} == {
        "A seat costs $40": False,
        "A seat costs $55": True,
    }
    assert facts(announced, as_of=day(29)) == ["A seat costs $40"]
    assert facts(announced, as_of=day(30)) == ["A seat costs $55"]
    assert facts(announced, as_of=day(40), known_at=day(-20)) == ["A seat costs $40"]
    assert facts(announced, known_at=day(-100)) == []


def test_the_clock_alone_brings_a_change_into_force(announced, monkeypatch):
    assert len(facts(announced)) == 2
    later = times.now() + 31 * times.DAY
    monkeypatch.setattr(times.time, "time_ns", lambda: later * 1000)
    assert facts(announced) == ["A seat costs $55"]
    assert "$40" not in str(summaries(announced.search("seat")))
    assert timeline(announced, "decisions/price") == [
        ("A seat costs $40", "superseded"),
        ("A seat costs $55", "current"),
    ]


def test_retracting_an_announced_change_leaves_the_old_value_for_good(announced):
    announced.retract("decisions/price", version=2)
    assert facts(announced, as_of=day(60)) == ["A seat costs $40"]


def test_a_value_that_changes_before_the_announced_one_leaves_that_standing(announced, told):
    told.judges("A seat costs $45", "supersedes", "$40")
    say(announced, told.finds("A seat costs $45", topic="price", kind="decision"), day(-2))
    assert [facts(announced, as_of=day(offset)) for offset in (-5, 0, 31)] == [
        [f"A seat costs ${price}"] for price in (40, 45, 55)
    ]


def test_the_old_value_restated_with_its_end_does_not_replace_the_announced_one(announced, told):
    told.judges("A seat stays at $40", "supersedes", "$55")
    say(announced, told.finds("A seat stays at $40", topic="price", valid_until=day(29)), day(-5))
    assert facts(announced, as_of=day(31)) == ["A seat costs $55"]


def test_a_fact_that_has_run_out_is_superseded_but_one_told_of_the_past_stays(guided, told):
    say(guided, told.finds("Each seat is half price", valid_until=day(-3)), day(-20))
    say(guided, told.finds("My first seat was in Leeds", valid_until="2019-01-01"), day(-20))
    assert facts(guided) == ["My first seat was in Leeds"]
    assert "Each seat is half price" in facts(guided, as_of=day(-3))
    assert {page.status for page in guided.list_pages(include_superseded=True)} == {"current", "superseded"}


def test_events_add_up_whatever_the_verdict_and_can_still_be_corrected(guided, told):
    say(guided, told.finds("I paid $6 for coffee", occurred_at=day(-3)), day(-3))
    told.judges("I paid $4 for coffee", "supersedes", "$6")
    say(guided, told.finds("I paid $4 for coffee", occurred_at=day(-2)), day(-1))
    told.judges("I paid $5 for coffee", "corrects", "$4")
    say(guided, told.finds("I paid $5 for coffee", occurred_at=day(-2)), day(-1))
    assert current_facts(guided) == ["I paid $5 for coffee", "I paid $6 for coffee"]
    assert summaries(guided.search("coffee", types=["fact"], since=day(-2), until=day(-2))) == [
        "I paid $5 for coffee"
    ]


def test_a_turn_dated_in_the_future_pins_nothing(guided, told):
    say(guided, told.finds("A seat costs $40", topic="price"), "2062-01-01")
    told.judges("A seat costs $55", "supersedes", "$40")
    say(guided, told.finds("A seat costs $55", topic="price"))
    assert facts(guided) == ["A seat costs $55"]
    assert guided.turns("talk-1")[0].timestamp.year == 2062


def test_an_old_value_heard_only_as_it_changes_is_kept_as_history(guided, told):
    told.finds("from $40 to $55", "A seat costs $55.", topic="price", previously="A seat costs $40.")
    say(guided, "The cost of a seat goes from $40 to $55.")
    assert timeline(guided, "facts/price") == [
        ("A seat costs $40.", "superseded"),
        ("A seat costs $55.", "current"),
    ]


def test_the_part_of_a_replaced_fact_that_still_holds_is_kept(guided, told):
    say(guided, told.finds("The attendees are Anya, Tom and Li", topic="attendees"), day(-2))
    told.judges("Anya is off the attendees", "supersedes", "Tom and Li", rest="The attendees are Tom and Li")
    say(guided, told.finds("Anya is off the attendees", topic="attendees"))
    [rest] = [page for page in guided.list_pages() if "Tom" in page.summary]
    assert (rest.summary, len(rest.sources)) == ("The attendees are Tom and Li", 2)


def test_a_refinement_must_hold_all_that_it_refines(guided, told):
    say(guided, told.finds("The office has 12 desks", topic="desks"), day(-2))
    for text in ("The office has standing desks", "The office has 12 oak desks"):
        told.judges(text, "refines", "12 desks")
        say(guided, told.finds(text, topic="desks"))
    assert current_facts(guided) == ["The office has 12 oak desks", "The office has standing desks"]
    assert len(guided.get("facts/desks").sources) == 2


def test_the_same_words_about_two_things_are_two_facts(guided, told):
    told.finds("lease: the deadline is Friday", "The deadline is Friday", topic="lease deadline")
    told.finds("tax return: the deadline is Friday", "The deadline is Friday", topic="tax deadline")
    say(guided, "About the lease: the deadline is Friday")
    say(guided, "About the tax return: the deadline is Friday")
    assert len(current_facts(guided)) == 2


def test_an_edit_of_a_version_that_is_no_longer_current_is_refused(local):
    first = local.remember("A seat costs $40")
    local.remember("A seat costs $55", supersedes=first.slug)
    for edit in (
        lambda: local.retract(first.slug, version=1),
        lambda: local.correct(first.slug, "$4", version=1),
    ):
        with pytest.raises(ChangedError, match="version 2 is current"):
            edit()
    assert current_facts(local) == ["A seat costs $55"]


def test_restoring_undoes_a_correction(local):
    slug = local.remember("A seat costs $40").slug
    local.correct(slug, "A seat costs $4")
    local.restore(slug, 1)
    assert current_facts(local) == ["A seat costs $40"]


def test_a_conflict_survives_a_correction_and_its_rejected_side_was_never_true(guided, told):
    say(guided, told.finds("A seat costs $40", topic="price"), day(-9))
    told.judges("A seat costs $45", "conflicts", "$40")
    say(guided, told.finds("A seat costs $45", topic="rate"), day(-5))
    guided.correct("facts/rate", "A seat costs $46")
    [conflict] = guided.conflicts()
    assert {conflict.first.summary, conflict.second.summary} == {"A seat costs $40", "A seat costs $46"}
    guided.settle("facts/price", "facts/rate")
    assert facts(guided, as_of=day(-2)) == ["A seat costs $40"]


def test_validity_that_ends_before_it_starts_is_refused(local):
    with pytest.raises(InvalidInputError, match="valid_to must be later"):
        local.remember("A seat costs $40", valid_from="2026-03-02", valid_to="2026-03-01")


@pytest.mark.parametrize(
    ("rewritten", "is_kept"),
    [
        ("The team's database is Postgres", True),
        ("The team's database is Oracle", False),
        ("The team's database is not Postgres", False),
    ],
)
def test_a_verdict_may_complete_a_fact_but_not_change_it(guided, told, rewritten, is_kept):
    say(guided, told.finds("The team's database is MySQL", topic="database"), day(-2))
    told.judges("It is Postgres", "supersedes", "MySQL", text=rewritten)
    say(guided, told.finds("It is Postgres", topic="database"))
    assert current_facts(guided) == [rewritten if is_kept else "It is Postgres"]


def test_an_announced_change_that_is_called_off_leaves_the_old_value_for_good(announced, told):
    told.judges("The rise to $55 is off", "supersedes", "$55", dropped="$55")
    say(announced, told.finds("The rise to $55 is off"), day(-5))
    assert summaries(announced.search("costs", types=["fact"], as_of=day(60))) == ["A seat costs $40"]


def test_another_figure_for_an_announced_change_starts_when_that_would_have(announced, told):
    told.judges("A seat costs $60", "supersedes", "$55")
    say(announced, told.finds("A seat costs $60", topic="price"), day(-5))
    assert [facts(announced, as_of=day(offset)) for offset in (0, 30)] == [
        ["A seat costs $40"],
        ["A seat costs $60"],
    ]


def test_what_depends_on_a_replaced_fact_can_be_replaced_with_it(guided, told):
    say(
        guided,
        told.finds("My manager is Corwin", topic="manager", about=["people/User", "people/Corwin"]),
        day(-9),
    )
    say(guided, told.finds("Payments rotation needs a nod from Corwin", about=["people/Corwin"]), day(-8))
    told.judges("My manager is Sunniva", "supersedes", "Corwin")
    say(guided, told.finds("My manager is Sunniva", topic="manager", about=["people/User", "people/Sunniva"]))
    assert current_facts(guided) == ["My manager is Sunniva"]


def test_a_decision_can_be_reversed_even_if_it_was_given_a_date(guided, told):
    say(
        guided,
        told.finds("We chose Northgate", kind="decision", topic="carrier", occurred_at=day(-9)),
        day(-9),
    )
    told.judges("We chose Vantorre", "supersedes", "Northgate")
    say(guided, told.finds("We chose Vantorre", kind="decision", topic="carrier"))
    assert current_facts(guided) == ["We chose Vantorre"]


@pytest.mark.parametrize(
    ("said", "rewritten", "stored"),
    [
        ("A seat is back at what it cost before Tuesday", "A seat costs $40", "A seat costs $40"),
        ("A seat is down from $55 to its old price", "A seat costs $40", "A seat costs $40"),
        ("A seat costs $60 from Tuesday", "A seat costs $60", "A seat costs $60 from Tuesday"),
        ("A seat is back at its old price", "A seat costs $35", "A seat is back at its old price"),
    ],
)
def test_a_return_to_an_old_value_is_spelt_out_from_the_history(guided, told, said, rewritten, stored):
    say(guided, told.finds("A seat costs $40", topic="price"), day(-90))
    told.judges("A seat costs $55", "supersedes", "$40")
    say(guided, told.finds("A seat costs $55", topic="price"), day(-60))
    told.judges(said, "supersedes", "$55", text=rewritten)
    say(guided, told.finds(said, topic="price"), day(-30))
    assert facts(guided) == [stored]
