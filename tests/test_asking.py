"""`ask` with a scripted model, which proves its plumbing and not its accuracy."""

import pytest

from erstwhile import InvalidInputError
from erstwhile.answers.arithmetic import work_out
from erstwhile.answers.asking import MOST_CALLS
from erstwhile.answers.citations import check_citations
from tests.support.stores import say


def test_every_event_of_a_period_is_shown_and_summed_in_code(memory, model):
    for day in range(1, 31):
        memory.remember(
            f"Coffee cost ${day}.10", occurred_at=f"2026-03-{day:02}", timestamp=f"2026-03-{day:02}"
        )
    memory.remember("Coffee cost $99", occurred_at="2026-03-05", namespace="another")
    model.next = [
        {"look": [{"tool": "events", "since": "2026-03-02", "until": "2026-03-25"}]},
        {"found": True, "answer": "It came to ${=2.10+3.10+1,000} [1]."},
    ]
    answer = memory.ask("What did coffee cost this week?", as_of="2026-03-22")
    last = model.calls("answer")[-1]
    [looked] = last["looked"]
    assert (len(looked["records"]), looked["complete"], last["today"]) == (21, True, "2026-03-22 Sunday")
    assert (answer.text, answer.calls, answer.tokens) == ("It came to $1,005.20 [1].", 2, 200)
    assert "$99" not in model.everything_sent()


def test_no_look_gets_past_the_callers_filters(memory, model):
    memory.add_turn("call", "user", "The parcel is for Dana.", speaker="Ana")
    memory.add_turn("call", "user", "The secret parcel is for Dana too.", speaker="Ben")
    memory.remember("Dana gets a secret parcel", about="people/Dana", owner="Dana")
    looks = [
        {"tool": tool, "words": "Dana", "record": 1}
        for tool in ("past", "entity", "actions", "history", "around")
    ]
    model.next = [{"look": looks}, {"found": False}]
    memory.ask("Who gets the parcel?", speaker="Ana")
    assert "secret" not in model.everything_sent()
    assert [len(each["records"]) for each in model.calls("answer")[-1]["looked"]] == [1, 0, 0, 0, 1]
    model.next = [{"look": looks}, {"found": False}]
    memory.ask("Who gets the parcel?", types=["turn"])
    assert len(model.calls("answer")[-1]["looked"][-1]["records"]) == 2


def test_a_model_that_never_stops_looking_is_stopped(memory, model):
    memory.remember("The office is in Leeds")
    model.intercept = lambda request: {"look": [{"tool": "divine"}, {"tool": "events", "since": "soon"}]}
    answer = memory.ask("Where is the office?")
    assert (answer.found, answer.calls) == (False, MOST_CALLS)
    assert all("error" in each for each in model.calls("answer")[-1]["looked"])


def test_how_old_is_not_a_question_about_the_past(local):
    local.correct(local.remember("My daughter is 7 years old").slug, "My daughter is 9 years old")
    assert "7" not in local.ask("How old is my daughter?").text


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Trust me. It is $55 [1].", "It is $55 [1]."),
        ("trust me! it is $55. [1] And more", "it is $55. [1]"),
        ("Dr. Ng of Acme Inc. pays 2.5% [1].", "Dr. Ng of Acme Inc. pays 2.5% [1]."),
        ("Take plan B. It is cheap [1].", "It is cheap [1]."),
        ("They are:\n1. Tea [1]\n2. Milk", "1. Tea [1]"),
        ('Ann said "Go. Now" [1]. Trust me.', 'Ann said "Go. Now" [1].'),
        ("Ann said “Go!” and left [1].", "Ann said “Go!” and left [1]."),
        ('Ann said "Trust me." It is $55 [1].', "It is $55 [1]."),
        ("相信我。价格是55[1]。", "价格是55 [1]。"),
    ],
)
def test_an_uncited_sentence_goes_wherever_it_stands(written, kept):
    assert check_citations(written, 1)[0] == kept


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1+0.2", "0.30"),
        ("(10+11)/3", "7"),
        ("2026-03-01 - 2026-02-01", "28"),
        ("2026-03-01 - 1", "Saturday 2026-02-28"),
    ],
)
def test_sums_and_dates_are_exact(expression, result):
    assert work_out(expression) == result


@pytest.mark.parametrize(
    "expression", ["1/0", "9**9**9", "open('x')", "", "2026-03-01 * 2", "1+" * 3000 + "1"]
)
def test_anything_else_is_not_worked_out(expression):
    with pytest.raises(InvalidInputError):
        work_out(expression)


def test_without_a_model_a_question_of_a_past_date_quotes_what_was_replaced_since(local):
    say(local, "We'll charge $40 a seat.", "2025-03-04")
    say(local, "Change of plan: $55 a seat.", "2025-06-14")
    assert "$40" in local.ask("What did we charge a seat in March 2025?").text.splitlines()[1]
    assert "$40" not in local.ask("What do we charge a seat?").text
