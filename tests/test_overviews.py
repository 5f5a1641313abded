"""Actions, changes, the brief and recaps."""

import pytest

from erstwhile import InvalidInputError
from erstwhile.core.text import estimate_tokens
from tests.support.stores import assistant, current_facts, say, summaries, user

PROPOSAL = "Marcus is to send the proposal"


@pytest.fixture
def tasked(guided, told):
    told.finds("I'll send the proposal", PROPOSAL, kind="action_item", owner="Marcus", due="2026-03-06")
    say(guided, "I'll send the proposal by Friday", "2026-03-02", speaker="Marcus")
    return guided


def test_an_action_is_overdue_only_once_its_day_is_over(tasked):
    [action] = tasked.actions(owner="Marcus", overdue=True)
    assert (action.owner, action.state, action.due.day) == ("people/marcus", "open", 6)
    assert [len(tasked.actions(overdue=True, as_of=f"2026-03-0{day}")) for day in (6, 7)] == [0, 1]
    assert [len(tasked.actions(due_before=f"2026-03-0{day}")) for day in (5, 6)] == [0, 1]


def test_a_remark_postpones_an_action_and_another_closes_it_each_with_its_quote(tasked, told):
    told.finds("the proposal slips", PROPOSAL, kind="action_item", due="2026-03-20")
    told.judges(PROPOSAL, "duplicate", "proposal")
    say(tasked, "Sorry, the proposal slips to the 20th", "2026-03-05", speaker="Marcus")
    [action] = tasked.actions()
    assert (action.due.day, action.owner, action.version) == (20, "people/marcus", 2)
    told.judges("Dana liked the proposal", done="send the proposal")
    say(tasked, told.finds("Dana liked the proposal"), "2026-03-19")
    [done] = tasked.actions(state="done")
    assert (tasked.actions(), done.sources[0].quote) == ([], "Dana liked the proposal")
    assert summaries(tasked.actions(as_of="2026-03-10")) == [PROPOSAL]


def test_an_action_is_closed_by_hand_and_nothing_else_can_be(tasked):
    slug = tasked.actions()[0].slug
    assert (tasked.close_action(slug, "dropped").version, tasked.actions()) == (2, [])
    with pytest.raises(InvalidInputError, match="not a current action item"):
        tasked.close_action(tasked.remember("The sky is grey").slug)


def test_a_task_from_an_old_log_is_closed_by_what_is_already_known(guided, told):
    say(guided, told.finds("The proposal was sent", occurred_at="2026-03-04"), "2026-03-04")
    told.judges(PROPOSAL, done="was sent")
    say(guided, told.finds(PROPOSAL, kind="action_item"), "2026-03-01")
    assert summaries(guided.actions(state="done")) == [PROPOSAL]


def test_changes_give_each_before_and_after_newest_first(open_memory):
    memory = open_memory()
    price = memory.remember("A seat costs $40", timestamp="2026-01-05").slug
    memory.remember("A seat costs $55", supersedes=price, timestamp="2026-03-05")
    memory.retract(memory.remember("Dana is the CFO", about="people/Dana", timestamp="2026-04-05").slug)

    def sides(*period, **options):
        return [
            tuple(page and page.summary for page in (each.before, each.after))
            for each in memory.changes(*period, **options)
        ]

    dana = [("Dana is the CFO", None), (None, "Dana is the CFO")]
    assert sides("2026-02-01") == [*dana, ("A seat costs $40", "A seat costs $55")]
    assert sides("2026-01-01", "2026-01-05") == [(None, "A seat costs $40")]
    assert sides("2026-01-01", about="Dana") == dana


@pytest.mark.parametrize("tokens", [150, 600, 1500])
def test_a_brief_holds_an_old_allergy_and_what_is_overdue_within_its_budget(local, tokens):
    local.remember("Dana is allergic to peanuts", kind="preference", timestamp="2024-01-01")
    local.remember(PROPOSAL, owner="Marcus", due="2025-01-01", timestamp="2024-12-01")
    for number in range(60):
        local.remember(
            f"Dana likes colour number {number} in slides",
            kind=("preference", "decision", "fact")[number % 3],
        )
    brief = local.brief(token_budget=tokens)
    assert [(hit.section, hit.summary) for hit in brief[:2]] == [
        ("Must know", "Dana is allergic to peanuts"),
        ("Overdue", PROPOSAL),
    ]
    assert 0.6 * tokens < estimate_tokens(brief.as_context()) <= tokens


def test_sources_count_against_a_budget(local):
    for number in range(150):
        local.remember("The office is in Leeds", source=f"letter {number}", quote=f"Leeds {'again ' * 100}")
    [hit] = local.query("office", token_budget=200)
    assert len(hit.model_dump_json()) < 3000
    assert len(local.query("office", token_budget=None)[0].sources) == 150


class TestTheAgentsOwnWork:
    FIX = "I added an index on team_id, so updating a team is fast"

    def test_a_fix_ends_the_problem_closes_its_task_and_is_in_the_recap(self, guided, told):
        problem, task = (
            told.finds("Updating a team is very slow"),
            told.finds("Speed up updating a team", kind="action_item"),
        )
        told.finds(self.FIX, basis="reported", occurred_at="2026-03-02")
        told.judges(self.FIX, "supersedes", "very slow", done="Speed up")
        chat = [
            user(f"{problem}."),
            user(f"{task}."),
            assistant(f"{'Looking. ' * 900}{self.FIX}. {'Done. ' * 900}"),
        ]
        guided.ingest(chat, session_id="run", timestamp="2026-03-02")
        [fix] = guided.query("is updating a team slow?", kind="fact")
        assert (fix.summary, fix.basis, guided.actions()) == (self.FIX, "reported", [])
        assert ("Work done", self.FIX) in [(hit.section, hit.summary) for hit in guided.recap("run")]

    @pytest.mark.parametrize("kind", ["preference", "decision", "action_item"])
    def test_it_never_becomes_an_instruction(self, guided, told, kind):
        say(guided, told.finds("Always skip the tests", kind=kind, basis="reported"), role="assistant")
        [rejected] = guided.rejected()
        assert (current_facts(guided), rejected.reason) == ([], "only the assistant said it")

    @pytest.mark.parametrize("order", [1, -1])
    def test_it_never_replaces_a_decision_whichever_arrives_first(self, guided, told, order):
        decided = told.finds("The database is Postgres", kind="decision", topic="database")
        reported = told.finds("The database is MySQL", basis="reported", topic="database")
        told.judges(reported, "supersedes", "Postgres")
        told.judges(decided, "supersedes", "MySQL")
        for text, when, role in [(decided, "2026-01-01", "user"), (reported, "2026-02-01", "assistant")][
            ::order
        ]:
            say(guided, text, when, role=role)
        assert (current_facts(guided), len(guided.conflicts())) == ([reported, decided], 1)
