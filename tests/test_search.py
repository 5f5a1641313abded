import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import InvalidInputError, Memory
from erstwhile.core import limits
from erstwhile.core.text import estimate_tokens
from tests.support.stores import assistant, say, summaries, user

STORED = {
    "ticket": "Ticket OPS-0042 is about the outage.",
    "other-ticket": "Ticket OPS-0043 is about billing.",
    "file": "The bug is in src/api/auth.py near the top.",
    "release": "We pinned release 2.4.10 for now.",
    "other-release": "We dropped release 2.4.1 and 4.10.",
    "budget": "The budget is 75,000 dollars.",
    "chinese": "我们决定下周迁移数据库",
    "russian": "Мы перенесли серверы в Казань.",
    "cafe": "We meet at the Café Zoë.",
    "maths": "Wrap block formulas in $$ signs.",
    "shipping": "The team is shipping the kubernetes migration.",
    "phrase": "Keep the red team small.",
    "other-phrase": "The team is red, very red, a team in red.",
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("filled")) as memory:
        for name, text in STORED.items():
            memory.remember(text, slug=f"facts/n{list(STORED).index(name)}")
        memory.put("notes/plan", "# Plan\n\nA paragraph.\n\n## More\n\nAnother one.")
        memory.ingest([user("How was it?", name="Ann"), assistant("Fine, on 3 May.")])
        yield memory


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("OPS-0042", "ticket"),
        ("src/api/auth.py", "file"),
        ("auth.py", "file"),
        ("2.4.10", "release"),
        ("75000", "budget"),
        ("迁移", "chinese"),
        ("сервер", "russian"),
        ("cafe zoe", "cafe"),
        ("$$", "maths"),
        ("ships", "shipping"),
        ("kuber", "shipping"),
        ("kuberentes", "shipping"),
        ("kubernetes xylophone", "shipping"),
        ('"red team"', "phrase"),
    ],
)
def test_what_was_stored_is_found_however_it_is_typed(filled, query, wanted):
    assert [find(query)[0].summary for find in (filled.query, filled.search)] == [STORED[wanted]] * 2


_PIECES = [
    "what's \"next",
    "AND",
    "(",
    "NEAR/",
    "*",
    "%",
    "\\",
    "[[",
    "]]",
    "@1",
    "#",
    "31 Feb 2020",
    "sessions/",
]


@settings(max_examples=300)
@given(
    st.lists(st.one_of(st.sampled_from(_PIECES), st.text(st.characters(), max_size=12)), max_size=5).map(
        "".join
    )
)
def test_no_query_string_raises(filled, text):
    for results in (filled.query(text, short_query=text), filled.search(text), filled.grep(text, glob=text)):
        assert not results.degraded
    assert len(filled.query(text, mode="research", limit=3)) <= 3


def test_meaning_finds_what_shares_no_word(memory):
    memory.remember("Our puppy needs a vaccination.")
    memory.remember("The invoice is overdue.")
    assert memory.search("dog vet") == []
    for mode in ("hybrid", "semantic", "research"):
        assert memory.query("dog vet", mode=mode)[0].summary == "Our puppy needs a vaccination."


@pytest.mark.parametrize("text", ["people/alice", "[[people/alice]]", "[[people/alice|Alice]]"])
def test_a_slug_fetches_its_page_alone(memory, text):
    memory.put("people/alice", "Knows fintech.")
    memory.put("people/bob", "Works with people/alice.")
    assert [hit.slug for hit in memory.query(text)] == ["people/alice"]


@pytest.mark.parametrize("strategy", ["union", "rrf"])
def test_explain_adds_up_to_the_score(filled, strategy):
    with Memory(filled.home, search_merge_strategy=strategy) as memory:
        hit = memory.query("the outage ticket", explain=True)[0]
    assert hit.summary == STORED["ticket"]
    assert len(hit.explain) >= 2
    assert sum(hit.explain.values()) == pytest.approx(hit.score, abs=0.001)


def test_the_agents_fields_steer_the_search(filled):
    assert filled.query("how much?", short_query="outage ticket")[0].summary == STORED["ticket"]
    assert (
        filled.query("how much?", expected_answer="There is money to spend.")[0].summary == STORED["budget"]
    )


def test_the_cross_encoder_reorders_on_request(filled):
    results = filled.query("where do we meet?", rerank=True, explain=True)
    assert (results[0].summary, results.degraded) == (STORED["cafe"], False)
    assert results[0].explain["rerank"] > 0


def test_filters_apply_before_the_cut(memory):
    memory.ingest([user(f"Quarterly review {number}?") for number in range(2000)], session_id="noise")
    memory.remember("The yearly appraisal and review is long.", kind="decision", timestamp="2020-05-05")
    memory.put("people/ann", "---\ntags: [hr]\n---\nAnn leads the staff appraisal and review.")
    filters = {
        "The yearly": [
            {"kind": "decision"},
            {"types": ["fact"]},
            {"until": "2020-05-05"},
            {"as_of": "2021-01-01"},
        ],
        "Ann leads": [{"wing": "people"}, {"tags": ["hr"]}, {"types": ["note"], "since": "2021-01-01"}],
    }
    for start, choices in filters.items():
        for options in choices:
            for results in (
                memory.search("quarterly review", **options),
                memory.query("quarterly review", mode="semantic", **options),
            ):
                assert [summary[: len(start)] for summary in summaries(results)] == [start], options
    memory.remember("A review of our own.", namespace="small")
    assert len(memory.query("quarterly review", namespace="small")) == 1


def test_the_token_budget_cuts_the_last_summary(memory):
    for number in range(5):
        memory.remember(f"Report {number}: " + "the harvest was good and " * 20)
    results = memory.query("harvest report", token_budget=250)
    assert sum(estimate_tokens(summary) for summary in summaries(results)) <= 250
    assert [summary.endswith("…") for summary in summaries(results)] == [False, True]
    assert len(memory.query("harvest report", token_budget=None)) == 5


def test_a_turn_lifts_its_fact_and_is_not_listed_beside_it(memory, model):
    say(memory, model.knows("Gonna go with Hetzner", "host", text="The team hosts on Hetzner."))
    assert [hit.type for hit in memory.query("gonna go with Hetzner")] == ["fact"]
    assert [hit.type for hit in memory.query("Hetzner", types=["turn"])] == ["turn"]


def test_neighbours_speakers_and_dates_count_in_conversations(memory):
    for session, when, who, answer in (
        ("a", "2023-03-04", "Ann", "Dune."),
        ("b", "2023-08-09", "Bob", "Emma."),
    ):
        turns = [
            user("Which novel are you reading?", name="Cy"),
            user(answer, name=who),
            user("I went hiking.", name=who),
        ]
        memory.ingest([turn | {"timestamp": when} for turn in turns], session_id=session)
    found = summaries(memory.query("Which novel is Bob reading?"))
    assert found.index("Emma.") < found.index("Dune.")
    for query, session in (
        ("Did Ann go hiking?", "a"),
        ("Did Bob go hiking?", "b"),
        ("hiking in March 2023", "a"),
    ):
        assert memory.query(query)[0].sources[0].session_id == session


def test_grep_is_exact_and_cites_the_line(memory):
    memory.put("logs/2026-01", "# Log\n\nAll well.\nError E-1234 (disk).\n")
    memory.put("logs/2025-12", "error e-1234")
    [hit] = memory.grep("E-1234 (")
    assert (hit.summary, hit.sources[0].line) == ("Error E-1234 (disk).", 4)
    assert len(memory.grep(r"e-\d{4}", regex=True, ignore_case=True)) == 2
    assert [hit.slug for hit in memory.grep(glob="logs/2025-*")] == ["logs/2025-12"]


def test_a_bad_or_endless_pattern_is_refused(local, monkeypatch):
    local.remember("a" * 5000 + "!")
    monkeypatch.setattr(limits, "GREP_SECONDS", 0.2)
    for pattern, cause in (
        ("(", "not a valid"),
        ("(a|aa)+$", "took more than"),
        ("(a{9999}){9999}", "too large"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            local.grep(pattern, regex=True)


@pytest.mark.parametrize(
    "options", [{"limit": 0}, {"kind": "rumour"}, {"as_of": "soon"}, {"colour": 1}, {"mode": "x"}]
)
def test_a_bad_option_is_named(filled, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        filled.query("budget", **options)


class TestAsk:
    @pytest.fixture(autouse=True)
    def pricing(self, memory):
        for price in (40, 55):
            memory.remember(f"The seat price is ${price}.", slug="decisions/pricing")

    def test_only_sentences_that_cite_a_retrieved_record_survive(self, memory, model):
        model.next = [{"found": True, "answer": "It is $55 [1]. It will double [9]. Trust me."}]
        answer = memory.ask("What is the seat price?")
        assert (answer.text, [c.hit.version for c in answer.citations]) == ("It is $55 [1].", [2])
        assert "$40" not in model.everything_sent()

    def test_a_question_about_the_past_is_shown_history(self, memory, model):
        model.next = [{"found": True, "answer": "It was $40 [1]."}]
        answer = memory.ask("What was the seat price before?")
        assert (answer.text, answer.citations[0].hit.status) == ("It was $40 [1].", "superseded")

    def test_it_says_when_memory_holds_no_answer(self, memory, open_memory, model):
        model.next = [{"found": False}]
        for answer in (memory.ask("Who set the seat price?"), open_memory().ask("Who won the chess match?")):
            assert (answer.found, answer.citations) == (False, [])

    def test_without_a_model_it_gives_quotes_and_says_so(self, open_memory):
        answer = open_memory().ask("What is the seat price?")
        assert answer.text.startswith("No model is set")
        assert '"The seat price is $55." [1]' in answer.text


def test_a_copied_data_folder_answers_alike(filled, tmp_path):
    shutil.copytree(filled.home, tmp_path / "copy")
    with Memory(tmp_path / "copy") as copy:
        assert copy.query("where do we meet?") == filled.query("where do we meet?")


def test_a_persons_statement_outranks_the_assistants_echo(local):
    echo = "Postgres is a good choice for a database. Anything else about the database?"
    local.ingest([user("Our database is Postgres."), assistant(echo)])
    assert summaries(local.query("which database do we use?")) == ["Our database is Postgres.", echo]
