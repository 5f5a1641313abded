"""What the built-in extractor must always get right. benchmarks/revisions.py measures how often it does."""

import pytest

from tests.support.stores import assistant, current_facts, say, user


def test_a_plain_change_supersedes(local):
    say(local, "We'll charge $40 a seat.")
    say(local, "Change of plan: $55 a seat.")
    new, old = local.query("what did we decide about pricing?", include_superseded=True)
    assert ("$55" in new.summary, new.status, new.extractor) == (True, "current", "builtin")
    assert (old.summary, old.status, old.slug) == ("We'll charge $40 a seat.", "superseded", new.slug)


def test_a_change_replaces_what_a_wrong_clock_dated_in_the_future(local):
    say(local, "We'll charge $40 a seat.", "2062-03-01", session="first")
    say(local, "Change of plan: $55 a seat.", session="second")
    assert current_facts(local) == ["We'll charge $55 a seat."]


def test_going_back_restores_a_value_and_a_visit_does_not(local):
    say(local, "I live in Porto.", "2026-01-05")
    say(local, "I moved to Oslo.", "2026-02-05")
    say(local, "I visited Porto again.", "2026-03-05")
    assert "I moved to Oslo." in current_facts(local)
    say(local, "I moved back to Porto.", "2026-04-05")
    assert "I moved to Oslo." not in current_facts(local)


def test_a_clause_joined_for_its_subject_outlives_the_value(local):
    say(local, "Gran broke her hip and she's on Larch Ward.", "2026-03-02")
    say(local, "They moved Gran to Birch Ward.", "2026-03-09")
    assert current_facts(local) == ["Gran broke her hip", "They moved Gran to Birch Ward."]


def test_a_typo_is_retracted_and_a_move_supersedes(local):
    say(local, "I live in Porto.", "2026-01-01T10:00", session="call")
    say(local, "Typo, I meant Perth.", "2026-01-01T10:01", session="call")
    say(local, "I moved to Oslo.", "2026-06-01")
    versions = local.list_pages(include_superseded=True)
    status_fields = {
        city: v.status for v in versions for city in ("Porto", "Perth", "Oslo") if city in v.content
    }
    assert status_fields == {"Porto": "retracted", "Perth": "superseded", "Oslo": "current"}


@pytest.mark.parametrize(
    ("said", "revision", "current"),
    [
        ("We'll charge $40 a seat. The setup fee is $200.", "Change of plan: $55 a seat.", "$55 a seat|$200"),
        ("The deposit is $500. The rent is $1200.", "Sorry, I meant $600 for the deposit.", "$600|$1200"),
        ("I live in Porto. My manager is Sarah.", "Typo, I meant Perth.", "Porto|Sarah|meant Perth"),
    ],
)
def test_a_bare_revision_changes_only_the_statement_that_it_fits(local, said, revision, current):
    local.ingest([user(said), user(revision)])
    facts = current_facts(local)
    assert len(facts) == len(current.split("|"))
    assert all(value in " ".join(facts) for value in current.split("|"))


@pytest.mark.parametrize(
    "said",
    [
        ("Mara is Acme's finance lead.", "Mara also runs Acme's GitHub org."),
        ("I like tennis.", "My friend Tomas hates tennis."),
        ("Staging runs Python 3.12.", "Production runs Python 3.11."),
    ],
)
def test_compatible_statements_both_stay(local, said):
    for text in said:
        say(local, text)
    assert current_facts(local) == sorted(said)


def test_questions_and_suggestions_are_not_facts(local):
    local.ingest(
        [user("Should we use Kafka?"), assistant("You could use Kafka."), user("I'll think about it.")]
    )
    assert current_facts(local) == []


def test_a_relative_date_counts_from_the_turns_own_day(local):
    say(local, "I signed the lease yesterday.", "2023-05-24T00:30+09:00")
    [fact] = current_facts(local)
    assert "23 May 2023" in fact or "2023-05-23" in fact


def test_a_decision_keeps_its_reason(local):
    say(local, "We decided to host in Frankfurt because the clients are German.")
    [page] = local.list_pages(kind="decision")
    assert "clients are German" in page.rationale


@pytest.mark.parametrize(
    ("reply", "agreed"),
    [
        ("OK, the second one.", ["Agreed: Host it in Dublin"]),
        ("The latter.", ["Agreed: Host it in Dublin"]),
        ("The second one looks odd.", []),
        ("Sounds good. But not yet.", []),
    ],
)
def test_an_option_is_a_decision_only_once_it_is_chosen(local, reply, agreed):
    local.ingest([assistant("Two ways:\n1. Host it in Paris\n2. Host it in Dublin"), user(reply)])
    assert [fact for fact in current_facts(local) if fact.startswith("Agreed")] == agreed


def test_a_statement_inside_a_request_is_kept(local):
    say(local, "Send it to Ines Duarte, she's our tax lawyer.")
    assert current_facts(local) == ["Send it to Ines Duarte, she's our tax lawyer."]


def test_the_same_words_about_two_matters_stay_two_facts(local):
    say(local, "I'm renewing the lease on my flat. The deadline is Friday.", "2026-03-02")
    say(local, "I'm filing my tax return. The deadline is Friday.", "2026-03-03")
    say(local, "News on the tax return. The deadline moved to Monday.", "2026-03-04")
    deadlines = [fact for fact in current_facts(local) if "deadline" in fact]
    assert deadlines == ["The deadline is Friday.", "The deadline moved to Monday."]


def test_undoing_a_change_brings_back_the_value_before_it(local):
    say(local, "The session timeout is 45 minutes.", "2026-03-02")
    say(local, "We raised the session timeout to 90 minutes.", "2026-03-03")
    say(local, "We reverted the timeout change.", "2026-03-04")
    assert current_facts(local) == ["The session timeout is 45 minutes."]


def test_a_promise_is_an_open_action_until_it_is_kept(local):
    say(local, "I'll send the teardown by Friday.", "2026-01-12", speaker="Sam")
    [action] = local.actions(owner="Sam")
    assert "2026-01-16" in str(action.due)
    say(local, "I sent the teardown yesterday.", "2026-01-15", speaker="Sam")
    assert local.actions() == []


def test_expenses_add_up(local):
    say(local, "I just spent $6.23 on coffee.", "2026-03-02")
    say(local, "I just spent $4.10 on coffee.", "2026-03-03")
    say(local, "I just spent $4.10 on coffee.", "2026-03-04")
    assert len(current_facts(local)) == 3
