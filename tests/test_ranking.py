"""The questions that memory is for, on small chats, with the built-in extractor and with a model."""

import pytest

from erstwhile.language.tone import tone_of
from erstwhile.retrieval.weights import RELEVANT_SCORE
from tests.support.stores import assistant, summaries, user

OTHER_MATTERS = [
    user("We decided to use Postgres for the backend."),
    assistant("Postgres is a solid choice. Shall I draft a schema?"),
    user("The office lease ends in June."),
    assistant("Noted. I can remind you in May."),
    user("Thanks, that's great!"),
]
PRICING_CHATS = {
    "an agenda": [
        [user("Let's talk about pricing."), user("We decided on $49 a seat.")],
        [user("Change of plan: $55 a seat.")],
    ],
    "a question about others": [
        [user("We decided that pricing is $49 a seat."), assistant("Got it, $49 a seat.")],
        [
            user("What is our competitors' pricing like?"),
            assistant("Competitors' pricing runs from $30 to $70, and most price by the seat."),
            user("Change of plan: $55 a seat."),
        ],
    ],
    "the same question before": [
        [user("Let's go with $49 a seat for pricing.")],
        [user("What did we decide about pricing?"), assistant("You decided on $49 a seat for pricing.")],
        [user("Change of plan: $55 a seat."), assistant("Understood.")],
    ],
    "musing afterwards": [
        [user("Pricing: we agreed on $49 a seat.")],
        [user("We're going with $55 a seat instead.")],
        [user("Pricing is always hard."), assistant("Pricing is hard, yes. Want a pricing framework?")],
    ],
    "a meeting": [
        [
            user("Next up, pricing. Any thoughts on pricing?", name="Ann"),
            user("Let's go with $49 a seat.", name="Bo"),
            user("Sounds good.", name="Ann"),
        ],
        [user("Can we revisit pricing?", name="Ann"), user("Change of plan: $55 a seat.", name="Bo")],
    ],
}


def talk(memory, *sessions):
    for day, turns in enumerate(sessions, 1):
        dated = [turn | {"timestamp": f"2026-03-{day:02}T10:00:00Z"} for turn in turns]
        memory.ingest(dated, session_id=f"day-{day}")


@pytest.fixture(params=["built-in", "model"])
def either(request, open_memory):
    if request.param == "built-in":
        return request.getfixturevalue("local")
    model = request.getfixturevalue("model")
    model.knows("$49 a seat", "pricing", text="The price is $49 a seat.", kind="decision")
    model.knows("$55 a seat", "pricing", text="The price is $55 a seat.", kind="decision")
    model.knows("use Postgres", "database", text="The backend will use Postgres.", kind="decision")
    return request.getfixturevalue("memory")


@pytest.mark.parametrize("chat", PRICING_CHATS)
def test_the_current_decision_comes_first(either, chat):
    talk(either, *PRICING_CHATS[chat], OTHER_MATTERS)
    for question in ("What did we decide about pricing?", "what was our decision on the price?"):
        assert "$55" in either.query(question)[0].summary, question


@pytest.mark.parametrize("question", ["What did we think before about pricing?", "What did we think before?"])
def test_history_shows_a_decision_beside_its_predecessor(either, question):
    noise = [user(f"I think pricing page {number} needs a better headline.") for number in range(12)]
    talk(
        either,
        [user("We decided that pricing is $49 a seat.")],
        [user("Change of plan: $55 a seat.")],
        noise,
        OTHER_MATTERS,
    )
    first_two = either.query(question, include_superseded=True)[:2]
    assert {hit.status: "$49" in hit.summary for hit in first_two} == {"superseded": True, "current": False}


def test_a_predecessor_that_shares_no_word_with_the_query_still_follows_its_hit(local):
    local.remember("Invoices go out by post", slug="facts/old", timestamp="2025-01-01")
    local.remember("Customers download bills from the portal", slug="facts/old", timestamp="2025-06-01")
    for number in range(12):
        local.remember(f"The portal has a page for report {number}")
    found = local.query("download from the portal", include_superseded=True, explain=True)
    assert summaries(found)[:2] == ["Customers download bills from the portal", "Invoices go out by post"]
    assert sum(found[1].explain.values()) == pytest.approx(found[1].score, abs=0.002)
    assert "Invoices go out by post" not in summaries(local.query("download from the portal"))
    assert "Invoices go out by post" not in summaries(
        local.query("download from the portal", include_superseded=True, since="2025-03-01")
    )


@pytest.mark.parametrize("question", ["Who is Dana?", "What do we know about Dana?", "dana"])
def test_what_is_known_of_someone_comes_before_what_they_said(either, model, question):
    said = ["Rivalo charges $45 a seat.", "We host on AWS in Frankfurt.", "The office lease ends in June."]
    for text in (*said, "Dana is the COO of Acme."):
        model.knows(text, text)
    talk(either, [user(text, name="Dana") for text in said], [user("Dana is the COO of Acme.", name="Sam")])
    assert either.query(question)[0].summary == "Dana is the COO of Acme."


def test_a_fact_is_found_by_its_subject_without_the_name(local):
    local.remember("She spent ten years in fintech", about=["people/Dana Whitfield"])
    local.remember("Dan is a whiz at field work", about=["people/Dan Roe"])
    assert local.query("Who is Dana?")[0].summary == "She spent ten years in fintech"


def test_a_second_hop_follows_whom_the_best_fact_names(local):
    local.remember("Dana reports to Priya", about=["people/Dana", "people/Priya"])
    local.remember("Priya lives in Leeds", about=["people/Priya"], timestamp="2025-01-01")
    for name in ("Dina", "Donna", "Tom", "Dane"):
        local.remember(f"{name} lives in a flat", about=[f"people/{name}"])
    found = summaries(local.query("Where does the person whom Dana reports to live?"))
    assert set(found[:2]) == {"Dana reports to Priya", "Priya lives in Leeds"}


def test_questions_and_small_talk_leave_the_places_to_statements(either):
    asked = [user(f"{opening} the launch?") for opening in ("When is", "How is", "Who runs", "What about")]
    chatter = [*asked, user("Let's talk about the launch."), user("Thanks, sounds good!")]
    told = [
        "Marketing wants a press embargo until the launch, and has briefed two agencies.",
        "Legal has to sign off the terms before any launch.",
        "Our launch venue holds 200 guests.",
    ]
    talk(either, chatter, chatter, [user(text) for text in told], chatter)
    assert {hit.sources[0].quote for hit in either.query("launch", limit=3)} == set(told)


def test_of_two_current_facts_on_one_matter_the_newer_is_first(local):
    local.remember("The team size is 12 people", slug="facts/a", timestamp="2025-01-01")
    local.remember(
        "Counting the contractors in Porto, team size is 15", slug="facts/b", timestamp="2025-06-01"
    )
    local.remember("The team room is on floor 3", slug="facts/c", timestamp="2025-09-01")
    assert [hit.slug for hit in local.query("What is the team size?")] == ["facts/b", "facts/a", "facts/c"]
    assert local.query("team size of 12")[0].slug == "facts/a"


def test_a_new_figure_told_in_passing_comes_before_the_old(local):
    talk(
        local,
        [user("I go to the gym 3 times a week."), assistant("Nice routine.")],
        [user("Any tips for sore legs? I'm up to 5 gym sessions a week.")],
        OTHER_MATTERS,
    )
    assert "5 gym sessions" in local.query("How often do I go to the gym?")[0].summary


def test_a_later_figure_of_someone_else_is_not_taken_for_news(local):
    talk(local, [user("My rent is $1,200 a month.")], [user("My sister's rent is $900 a month.")])
    assert "$1,200" in local.query("How much is my rent?")[0].summary


def test_a_speaker_is_known_by_their_own_introduction_not_by_whom_they_introduce(local):
    said = ["I'm the CFO here.", "Priya is the new designer.", "We modelled eight seats.", "Correct."]
    talk(local, *([user(text, name="Dana")] for text in said))
    assert "CFO" in local.query("Who is Dana?")[0].summary


def test_assent_recalls_nothing_though_it_was_said_before(local):
    talk(local, [user("Go ahead with the Postgres migration."), user("Yes, go ahead.")])
    assert local.query("yes, go ahead", min_score=RELEVANT_SCORE) == []
    assert local.query("go ahead with the migration", min_score=RELEVANT_SCORE)


def test_who_knows_finds_the_person(local):
    local.remember("Mira handled customs declarations at Maersk for years", about=["people/Mira Voss"])
    local.remember("Jon knows everyone in the building", about=["people/Jon Aker"])
    local.remember("Ted maintains the Kubernetes clusters", about=["people/Ted Obi"])
    for topic, name in (("customs", "Mira Voss"), ("container orchestration", "Ted Obi")):
        assert local.query(f"who knows about {topic}?", wing="people")[0].title == name


def test_the_assistant_is_first_only_when_asked_what_it_said(local):
    own = "I'm after a new desk lamp, since my old one broke on Sunday."
    advice = "For a desk lamp, the BenQ ScreenBar saves space. A desk lamp should have a dimmer."
    talk(local, [user(own), assistant(advice)], OTHER_MATTERS)
    assert local.query("What happened to my desk lamp?")[0].sources[0].role == "user"
    for question in ("Which desk lamp did you recommend?", "Remind me which desk lamp saves space"):
        assert local.query(question)[0].summary == advice


def test_a_relative_date_counts_from_the_moment_asked_about(local):
    for day, dish in (("02", "risotto"), ("09", "ramen"), ("16", "paella")):
        local.ingest(
            [user(f"Cooked {dish} for dinner.", timestamp=f"2026-03-{day}T19:00:00Z")], session_id=day
        )
    for words, dish in (("two weeks ago", "risotto"), ("last week", "ramen"), ("yesterday", "paella")):
        assert dish in local.query(f"What did I cook {words}?", as_of="2026-03-17")[0].summary


def test_an_event_is_found_by_when_it_happened_not_when_it_was_told(local):
    local.remember("Flew to Lisbon", occurred_at="2025-02-10", timestamp="2025-09-01")
    local.remember("Flew to Oslo", occurred_at="2025-07-10", timestamp="2025-09-02")
    assert local.query("Where did I fly in February 2025?")[0].summary == "Flew to Lisbon"


@pytest.mark.parametrize("others", [0, 150])
def test_the_relevant_score_leaves_nothing_when_nothing_bears(local, others):
    local.remember("We deploy to Hetzner with Ansible")
    local.ingest(
        [user(f"Invoice {number} was paid by the client.") for number in range(others)] or OTHER_MATTERS
    )
    for prompt in ("write a haiku about autumn", "thanks, go ahead", "What is the capital of Peru?"):
        assert local.query(prompt, min_score=RELEVANT_SCORE) == [], prompt
    found = local.query("how do we deploy this?", min_score=RELEVANT_SCORE)
    assert summaries(found) == ["We deploy to Hetzner with Ansible"]
    assert 0 < found[0].score <= 1


@pytest.mark.parametrize(
    ("text", "tells"),
    [
        ("What is the price?", False),
        ("Hi! Can you help me, please?", False),
        ("Thanks, that's really helpful.", False),
        ("Let's talk about pricing.", False),
        ("¿Cuál es el precio?", False),
        ("Dune.", True),
        ("I moved to Leeds, can you find me a gym?", True),
        ("Did I mention that I paid $40?", True),
        ("Version 2.4 is out. Any questions?", True),
    ],
)
def test_a_turn_tells_something_unless_it_only_asks_or_chats(text, tells):
    assert tone_of(text).tells_nothing is not tells
