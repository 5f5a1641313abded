"""Who and what facts are about."""

import pytest

from erstwhile import InvalidInputError, NotFoundError
from tests.support.stores import say, summaries


@pytest.fixture
def client(open_memory):
    memory = open_memory()
    memory.remember(
        "Dana is Acme's CFO", about=["people/Dana Whitfield", "companies/Acme"], timestamp="2026-01-05"
    )
    memory.remember("Dana spent ten years in fintech", about=["Dana"])
    memory.remember("Dana flew to Lisbon", about=["Dana"], occurred_at="2026-02-01")
    memory.remember("Daniel runs the warehouse", about=["people/Daniel Pryce"])
    memory.remember("Daniel keeps bees", about=["people/Daniel Okoro"])
    return memory


def test_a_persons_page_is_compiled_from_cited_facts_and_follows_them(client):
    page = client.get("people/dana-whitfield")
    assert (page.type, page.title, page.links) == ("entity", "Dana Whitfield", ["companies/acme"])
    assert [(entry.date, entry.text) for entry in page.timeline] == [("2026-02-01", "Dana flew to Lisbon")]
    [job] = client.list_pages(about="Acme")
    assert f"[[{job.slug}]]" in page.content
    client.remember("Dana is Acme's CEO", supersedes=job.slug)
    assert "CFO" not in client.get("people/dana-whitfield").content
    assert "CFO" in client.get("people/dana-whitfield", as_of="2026-03-01").content


def test_a_note_at_the_slug_is_kept_and_comes_first(client):
    client.put("people/dana-whitfield", "Met at the fair.")
    client.put("notes/call", "Spoke with [[people/dana-whitfield]].")
    page = client.get("people/dana-whitfield")
    assert (page.content.startswith("Met at the fair."), "fintech" in page.content) == (True, True)
    assert "notes/call" in page.backlinks


def test_people_are_found_by_their_facts_only_when_asked_for(client):
    hit = client.query("who knows about fintech?", wing="people")[0]
    assert (hit.type, hit.title, hit.sources[0].quote) == (
        "entity",
        "Dana Whitfield",
        "Dana spent ten years in fintech",
    )
    assert client.query("Acme", types=["entity"])[0].slug == "companies/acme"
    assert {hit.type for hit in client.query("who knows about fintech?")} == {"fact"}


def test_an_ambiguous_name_lists_the_candidates_and_an_unknown_one_matches_nothing(client):
    with pytest.raises(InvalidInputError, match=r"daniel-pryce.*daniel-okoro"):
        client.query("bees", about="Daniel")
    assert client.query("bees", about="Zelda") == client.list_pages(about="Zelda") == []
    with pytest.raises(NotFoundError):
        client.get("people/dana-whitfield", namespace="another")


def test_a_merge_can_be_undone(client):
    client.alias("Daniel Okoro", "Dee")
    merged = client.merge("Daniel Pryce", "Daniel Okoro")
    assert (merged.facts, sorted(merged.aliases)) == (2, ["Daniel Okoro", "Dee"])
    assert client.get("people/daniel-okoro").slug == "people/daniel-pryce"
    client.unmerge("people/daniel-okoro")
    assert summaries(client.list_pages(about="Dee")) == ["Daniel keeps bees"]
    assert len(client.entities("people")) == 3


def test_an_unsure_first_name_and_an_invented_person_are_left_unlinked(guided, told):
    for name in ("Daniel Pryce", "Daniel Okoro"):
        guided.remember(f"{name} works here", about=[f"people/{name}"])
    say(
        guided,
        told.finds("Daniel plays the oboe", about=["people/Daniel", "people/Zelda Marsh", "topics/Music"]),
    )
    assert guided.search("oboe")[0].about == ["topics/music"]


def test_the_extractor_is_shown_known_subjects_and_the_namespaces_instructions(guided, told):
    guided.remember("Ines marries Paulo in June", about=["projects/Ines's wedding"])
    guided.configure(instructions="Leave out prices.")
    say(guided, "Cut the guest list to 96.")
    say(guided, "Hello.", namespace="another")
    assert [(window.subjects, window.instructions) for window in told.windows] == [
        ({"projects/Ines's wedding": "Ines marries Paulo in June"}, "Leave out prices."),
        ({}, None),
    ]


def test_news_is_credited_to_whoever_told_it_and_a_proposal_to_whoever_accepted_it(guided, told):
    told.finds("Congratulations", "Ana is moving to Porto", also=["I'm moving to Porto"])
    told.finds(
        "Yes, do that", "The team uses Postgres", kind="decision", also=["the team could use Postgres"]
    )
    for role, speaker, text in [
        ("user", "Ana", "I'm moving to Porto"),
        ("user", "Ben", "Congratulations"),
        ("assistant", None, "I think the team could use Postgres."),
        ("user", "Ben", "Yes, do that"),
    ]:
        guided.add_turn("call", role, text, speaker=speaker, metadata={"channel": speaker})
    guided.process()
    assert [(page.speaker, page.basis) for page in guided.list_pages()] == [
        ("Ben", "accepted"),
        ("Ana", "stated"),
    ]
    assert summaries(guided.list_pages(speaker="Ana")) == ["Ana is moving to Porto"]


@pytest.mark.parametrize(
    "wanted",
    [{"speaker": "Ana"}, {"session_id": "one"}, {"metadata": {"channel": "sms"}}, {"known_at": "2026-01-09"}],
)
def test_each_filter_narrows_facts_and_turns_alike(guided, told, wanted):
    for session, speaker, channel, when in (
        ("one", "Ana Silva", "sms", "2026-01-05"),
        ("two", "Ben", "mail", "2026-02-05"),
    ):
        text = told.finds(f"The parcel came by {channel}")
        say(guided, text, when, session=session, speaker=speaker, metadata={"channel": channel})
    for find in (guided.query, guided.search, guided.grep):
        for types in (["fact"], ["turn"]):
            assert summaries(find("parcel", types=types, **wanted)) == ["The parcel came by sms"]
    assert [page.metadata for page in guided.list_pages(**wanted)] == [{"channel": "sms"}]


def test_a_figure_is_credited_to_whoever_gave_it(guided, told):
    told.finds("raised it to 70", "The upload limit is 70", also=["any news on the upload limit"])
    guided.add_turn("call", "user", "any news on the upload limit", speaker="Ana")
    say(guided, "raised it to 70", session="call", speaker="Ben")
    assert [page.speaker for page in guided.list_pages()] == ["Ben"]


def test_an_answer_is_credited_to_whoever_gave_it_and_not_to_whoever_asked(guided, told):
    told.finds("Oh, in June", "The dashcam quote comes in June", also=["When does the dashcam quote come?"])
    guided.add_turn("call", "user", "When does the dashcam quote come?", speaker="Ana")
    say(guided, "Oh, in June, it comes then", session="call", speaker="Ben")
    assert [page.speaker for page in guided.list_pages()] == ["Ben"]


def test_get_by_a_name_suggests_the_slug(local):
    local.remember("Dana is Acme's CFO", about=["people/Dana Whitfield"])
    with pytest.raises(NotFoundError, match="Did you mean people/dana-whitfield"):
        local.get("Dana")
