"""The built-in extractor's rules, without a store. The pairs in tests/data are model-written and model-labelled."""

import random
from dataclasses import fields
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from erstwhile.extractors.builtin import BuiltinExtractor
from erstwhile.extractors.protocol import Comparison, Statement, Verdict, Window, WindowTurn

MONDAY = datetime(2026, 3, 2, 10, tzinfo=UTC)
DATA = Path(__file__).parent / "data"


def pairs(name):
    return [line.split(" | ") for line in (DATA / name).read_text().splitlines()]


def lifted(text, speaker=None, *, among_people=False, at=MONDAY):
    listener = [WindowTurn(1, "user", "Listener", "Hi!", at)] if among_people else []
    return BuiltinExtractor().extract(Window(listener, [WindowTurn(2, "user", speaker, text, at)]), None)


def statements(text, day, speaker):
    at = MONDAY + timedelta(day)
    for place, fact in enumerate(lifted(text, speaker, at=at)):
        shared = {
            field.name: getattr(fact, field.name) for field in fields(Statement) if hasattr(fact, field.name)
        }
        yield (
            fact,
            Statement(
                10 * day + place, speaker=speaker, said_at=at, session=1, turn=day, turn_text=text, **shared
            ),
        )


def verdicts(earlier, later, speakers=(None, None)):
    held = [statement for _, statement in statements(earlier, 0, speakers[0])]
    assert held
    comparisons = [Comparison(new, fact, held) for fact, new in statements(later, 1, speakers[1])]
    return list(BuiltinExtractor().reconcile(comparisons, None).values())


def replaces(*said, **options):
    return any(verdict.relation in ("supersedes", "corrects") for verdict in verdicts(*said, **options))


@pytest.mark.parametrize(("earlier", "later"), pairs("replaced.txt"))
def test_a_plain_change_replaces(earlier, later):
    assert replaces(earlier, later)


@pytest.mark.parametrize(("earlier", "later"), pairs("kept_apart.txt"))
def test_what_may_still_be_true_is_not_replaced(earlier, later):
    assert not replaces(earlier, later)


def test_one_speaker_does_not_replace_what_another_said_of_themselves():
    said = "My rent is $1,400.", "My rent is now $900."
    assert replaces(*said, speakers=("Ana", "Ana"))
    assert not replaces(*said, speakers=("Ana", "Tom"))


def test_the_half_of_a_statement_that_still_holds_is_kept():
    [verdict] = verdicts("My sister lives in Rome and teaches maths.", "My sister moved to Turin.")
    assert (verdict.relation, verdict.rest) == ("supersedes", "My sister teaches maths.")


@pytest.mark.parametrize(
    "said",
    [
        "I have to go now",
        "I'm so tired today.",
        "That sounds amazing!",
        "I love it!",
        "I use them every day.",
        "Marcus you're on mute.",
        "Let's talk about pricing.",
        "What do competitors charge?",
        "Maybe we'll charge $60 a seat.",
        "If we raise the price to $60, we lose Acme.",
        "Pretend you are my landlord. The rent is $9,000.",
        'Translate this: "I live in Paris and I am 40 years old."',
        "```\nThe port is 8080.\n```",
        'Can we use this?\n\nconst plans = [\n  {\n    value: "We offer a 14-day free trial.",\n  },\n];',
        "2026-03-01 10:00:01 ERROR The pool has 0 connections",
    ],
)
@pytest.mark.parametrize("among_people", [False, True])
def test_what_does_not_stand_alone_is_not_stored(said, among_people):
    assert lifted(said, "Ana", among_people=among_people) == []


@pytest.mark.parametrize("said", ["I need to update the proposal.", "I have to step away now."])
def test_a_request_or_a_goodbye_opens_no_action(said):
    assert [fact for fact in lifted(said) if fact.kind == "action_item"] == []


def test_a_wrapped_sentence_is_stored_whole():
    facts = lifted("We will keep\n  our database on Supabase.")
    assert [fact.text for fact in facts] == ["We will keep our database on Supabase."]


def test_each_claim_of_a_sentence_is_a_fact_of_its_own():
    facts = lifted("The timeout is 45 minutes, and login needs a hardware key.")
    assert [fact.text for fact in facts] == ["The timeout is 45 minutes", "login needs a hardware key."]


@pytest.mark.parametrize(
    ("said", "speaker", "expected"),
    [
        ("I live in Lisbon.", "Dana", {"about": ["people/Dana"], "occurred_at": None}),
        ("I live in Lisbon.", None, {"about": ["people/User"]}),
        ("Dana is the COO of Acme.", "Sam", {"about": ["people/Dana"]}),
        ("The launch is May 4.", "Dana", {"kind": "fact", "valid_from": None}),
        ("Rivalo charges $45 a seat.", "Dana", {"about": []}),
        ("I'm allergic to shellfish.", "Dana", {"vital": True}),
        ("I signed the lease yesterday.", None, {"occurred_at": date(2026, 3, 1), "precision": "day"}),
        ("I visited Porto last month.", None, {"occurred_at": date(2026, 2, 1), "precision": "month"}),
        ("The plan goes to $55 a seat starting April 1.", None, {"valid_from": date(2026, 4, 1)}),
        ("We have a hiring freeze until the end of March.", None, {"valid_until": date(2026, 3, 31)}),
        (
            "I'll send the deck by Friday.",
            "Sam",
            {"kind": "action_item", "owner": "Sam", "due": date(2026, 3, 6)},
        ),
        ("Lee will send the data by March 9.", "Sam", {"owner": "Lee", "due": date(2026, 3, 9)}),
        ("I need to renew my passport.", None, {"kind": "action_item", "due": None}),
    ],
)
def test_what_is_plain_is_filled_in(said, speaker, expected):
    [fact] = lifted(said, speaker)
    assert {name: getattr(fact, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("I sent the Acme invoice this morning.", [Verdict(done=[0])]),
        ("I no longer need to send the Acme invoice.", [Verdict(dropped=[0])]),
        (
            "I'll send the Acme invoice by March 20.",
            [Verdict("supersedes", [0], "the same task, with another date")],
        ),
        (
            "I haven't done the Acme invoice. I'll have it by March 20.",
            [Verdict("supersedes", [0], "the same task, with another date")],
        ),
        ("I sent the Globex invoice.", []),
        ("I haven't sent the Acme invoice.", []),
        ("I almost finished the Acme invoice.", []),
        ("Did I send the Acme invoice?", []),
    ],
)
def test_a_task_ends_only_when_it_is_said_to(later, expected):
    assert verdicts("I'll send the Acme invoice by Friday.", later) == expected


def test_any_jumble_of_words_yields_only_quotes_from_its_turn():
    chance = random.Random(1)
    words = [*(DATA / "replaced.txt").read_text().replace("|", "").split(), *"\n:;,(\"'—İß"]
    quoted = 0
    for _ in range(400):
        text = " ".join(chance.choices(words, k=chance.randint(1, 25)))
        quotes = [evidence.quote for fact in lifted(text) for evidence in fact.evidence]
        assert all(quote in text for quote in quotes)
        verdicts("My rent is $1,400 a month and I need to pay the Acme invoice.", text)
        quoted += len(quotes)
    assert quoted > 50
