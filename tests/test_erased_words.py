"""An erased word is left in no place that can hold words, and other words are left alone."""

import io
import json

import pytest

from erstwhile import InvalidInputError, Memory, NotFoundError
from erstwhile.store.tables import Row
from erstwhile.upkeep.erasing.blanking import blanked
from erstwhile.upkeep.erasing.person_names import PersonNames
from tests.support.model import Reply
from tests.support.processes import erstwhile, erstwhile_json
from tests.support.stores import assistant, current_facts, files_holding, user


def fact(text, quote=None, topic="matter", **fields):
    return {"text": text, "quote": quote or text, "topic": topic, **fields}


@pytest.fixture
def tell(memory, model):
    """Stores a session, from which the model extracts these facts, each with its `verdict` on the last known."""

    def told(session, turns, *facts):
        def reply(request):
            data = request["data"]
            if request["prompt"] == "reconcile":
                verdicts = {each["text"]: each.get("verdict", {"relation": "new"}) for each in facts}
                return {
                    "verdicts": [
                        {"id": new["id"], "targets": new["candidates"][:1], **verdicts[new["text"]]}
                        for new in data["new"]
                    ]
                }
            return {
                "facts": [
                    each | {"evidence": [{"turn": turn["turn"], "quote": each["quote"]}]}
                    for each in facts
                    for turn in [next(turn for turn in data["turns"] if each["quote"] in turn["text"])]
                ]
            }

        model.intercept = reply
        for turn in turns:
            options = {"speaker": turn.get("name"), "metadata": turn.get("metadata")}
            memory.add_turn(session, turn["role"], turn["content"], **options)
        assert memory.process().errors == []

    return told


@pytest.fixture
def left(memory, home, backend):
    """Which of these words any row, or any byte of an embedded store, still has."""

    def found(*words):
        assert memory.doctor() == []
        with memory._services.database.transaction() as connection:
            rows = [list(connection.execute(table.select())) for table in Row.metadata.sorted_tables]
        everything = json.dumps([[list(row) for row in table] for table in rows], default=repr).lower()
        return [w for w in words if w in everything or (not backend and files_holding(home, w))]

    return found


def said(memory, session):
    return [turn.content for turn in memory.turns(session)]


def test_a_page_takes_its_word_out_of_turns_metadata_labels_entities_and_rejections(memory, tell, left):
    tell(
        "a",
        [
            user("Can you email Vantongeren? The invoice is late."),
            user("My doctor is Vantongeren.", metadata={"room": 4}),
            assistant("Noted.", metadata={"log": [{"prompt": "My doctor is Vantongeren."}]}),
            user("So I am moving to Leeds."),
        ],
        fact(
            "The user's doctor is Vantongeren.",
            "My doctor is Vantongeren",
            "doctor",
            about=["people/Vantongeren"],
        ),
        fact(
            "The user is moving to Leeds.",
            "I am moving to Leeds",
            "move near Vantongeren",
            rationale="To be near doctor Vantongeren",
            context="Vantongeren's practice",
            about=["topics/Vantongeren visits"],
        ),
        fact("Vantongeren charges $900.", "The invoice is late"),
    )
    tell("b", [assistant("As I recall, your doctor is Vantongeren. Anything else?")])
    assert memory.status().rejected == 1
    memory.erase(namespace=None, slug="facts/doctor")
    assert left("vantongeren") == []
    assert current_facts(memory) == ["The user is moving to Leeds."]
    assert said(memory, "a")[0] == "Can you email [erased]? The invoice is late."
    assert (memory.turns("a")[1].metadata, memory.status().rejected) == ({"room": 4}, 0)


def test_a_small_number_goes_only_where_it_restates_the_fact(memory, tell):
    turns = [
        user("We have 2 dogs. Call me at 2."),
        assistant("Got it, 2! Room 2 is free."),
        user("Both 2 dogs?"),
    ]
    tell("a", turns, fact("We have 2 dogs", topic="pets"))
    memory.erase(namespace=None, slug="facts/pets")
    assert said(memory, "a") == [
        "[erased]. Call me at 2.",
        "Got it, [erased]! Room 2 is free.",
        "Both [erased]?",
    ]


def test_a_fact_that_only_the_erased_session_bore_out_falls_back_on_its_other_quote(memory, tell, left):
    for session, text in (
        ("a", "I take 40 mg of Quetiazol every night."),
        ("b", "I take my pill every night."),
    ):
        tell(session, [user(text)], fact(text, topic="quetiazol dose", verdict={"relation": "duplicate"}))
    tell("c", [user("Is Quetiazol sold here?")])
    memory.erase(namespace=None, session_id="a")
    assert current_facts(memory) == ["I take my pill every night."]
    memory.erase(namespace=None, session_id="c")
    assert left("quetiazol", "40 mg") == []


def test_a_session_takes_its_words_out_of_reasons_names_and_outdated_passages(memory, tell, left):
    old = "Our accountant is Ida Grimaldus"
    tell(
        "a",
        [user(f"{old}. We sail in May.", name="Ottoline")],
        fact(old, about=["people/Ida Grimaldus = Grimaldus"]),
    )
    rival = {"relation": "conflicts", "reason": "it was Grimaldus"}
    tell(
        "b", [user("Our accountant is Peters.")], fact("Our accountant is Peters", topic="tax", verdict=rival)
    )
    tell(
        "c",
        [user("Ida plays the oboe.")],
        fact("Ida plays the oboe", topic="oboe", about=["people/Ida Grimaldus", "people/Ida"]),
    )
    memory.retract("facts/matter")
    assert memory.erase(namespace=None, session_id="a").entities == 1
    assert left("grimaldus", "ottoline", "sail") == []
    assert "oboe" in memory.get("people/ida").content


def test_an_action_closed_by_hand_goes_with_the_session_that_set_it(memory, tell, left):
    tell("a", [user("I will ship the xylograph.")], fact("I will ship the xylograph", kind="action_item"))
    memory.close_action("actions/matter")
    memory.erase(namespace=None, session_id="a")
    assert left("xylograph") == []


def test_a_page_leaves_the_remainder_of_a_turn_with_outdated_words(memory, tell, left):
    turn = user("We charge $40 a seat. My doctor is Vantongeren. Chase OPS-0042.")
    tell(
        "a",
        [turn],
        fact("We charge $40 a seat", topic="price"),
        fact("My doctor is Vantongeren", topic="doctor"),
    )
    memory.retract("facts/price")
    memory.erase(namespace=None, slug="facts/doctor")
    assert left("vantongeren") == []
    assert memory.search("OPS-0042")


def test_a_page_leaves_the_metadata_of_imported_facts(memory, left):
    metadata = {"prompt": "The hint is Xylophonia", "tag": "hint"}
    dump = [{"memory": "The hint is Xylophonia"}, {"memory": "Lunch is at noon", "metadata": metadata}]
    memory.import_(io.BytesIO(json.dumps(dump).encode()))
    memory.erase(namespace=None, slug=memory.search("Xylophonia")[0].slug)
    assert (left("xylophonia"), memory.list_pages()[0].metadata["tag"]) == ([], "hint")


def test_a_name_leaves_the_providers_refusal_that_repeated_it(memory, model, left):
    model.intercept = lambda request: Reply("Flagged: Ottoline", status=400)
    memory.add_turn("a", "user", "Ottoline is here.", speaker="Ann")
    memory.process()
    memory.erase(namespace=None, person="Ottoline")
    assert (left("ottoline"), len(memory.status().failures)) == ([], 1)


@pytest.fixture
def team(memory, tell):
    dana, marcus = {"name": "Dana Whitfield"}, {"name": "Marcus Oyelaran"}
    meeting = [
        user("I was at the hospital on Monday.", **dana),
        user(
            "Dana has a peanut allergy. I prefer green tea.",
            **marcus,
            metadata={"to": "dwhitfield@acme.test"},
        ),
        user("I will send Dana the deck.", **marcus),
        assistant("Noted: no peanuts for Ms Whitfield."),
    ]
    about = ["people/Dana Whitfield"]
    tell(
        "sync-with-dana",
        meeting,
        fact("Dana Whitfield was at the hospital.", "I was at the hospital", "health", about=about),
        fact("Dana has a peanut allergy", topic="allergy", about=about),
        fact(
            "Marcus Oyelaran prefers green tea.",
            "I prefer green tea",
            "tea",
            about=["people/Marcus Oyelaran"],
        ),
        fact(
            "Marcus Oyelaran will send Dana the deck.",
            "I will send Dana the deck",
            "deck for Dana",
            kind="action_item",
            owner="Marcus Oyelaran",
            about=about,
        ),
    )
    tell("private", [user("My scan is tomorrow.", name="Dee Wren"), assistant("Good luck with the scan.")])
    memory.merge("Dana Whitfield", "Dee Wren")
    memory.alias("people/dana-whitfield", "Whitters")
    memory.put("people/dana-whitfield", "Keeps ferrets.")
    memory.put(
        "minutes/whitters-review", "---\ntags: [dana]\n---\n# Review\nAsk [[people/dana-whitfield]] about Q3."
    )
    memory.remember("Marcus thanked Whitters.", about="Marcus", source="mail from Dana")
    memory.configure(instructions="Leave out Dana's health.")
    return meeting


def test_a_person_goes_with_their_turns_facts_and_every_name(memory, team, left):
    traces = ("dana", "whitfield", "whitters", "wren", "hospital", "peanut", "scan", "ferret")
    plan = memory.erase(namespace=None, person="Dana", dry_run=True)
    assert left(*traces) == list(traces)
    assert memory.erase(namespace=None, person="Dana") == plan.model_copy(update={"dry_run": False})
    assert (plan.sessions, plan.turns, plan.pages, plan.entities, plan.warnings) == (1, 3, 3, 2, [])
    assert left(*traces) == []
    assert current_facts(memory) == [
        "Marcus Oyelaran prefers green tea.",
        "Marcus Oyelaran will send [erased] the deck.",
        "Marcus thanked [erased].",
    ]
    [session] = memory.sessions()
    assert [turn.speaker for turn in memory.turns(session.session_id)] == ["Marcus Oyelaran"] * 2 + [None]
    assert "Q3" in memory.search("Q3")[0].summary
    assert [action.owner for action in memory.actions()] == ["people/marcus-oyelaran"]


def test_an_entitys_slug_erases_its_note_and_otherwise_says_what_to_do(memory, team):
    assert memory.erase(namespace=None, slug="people/dana-whitfield").pages == 1
    with pytest.raises(InvalidInputError, match="erase person='people/dana-whitfield'"):
        memory.erase(namespace=None, slug="people/dana-whitfield")
    assert "peanut" in memory.get("people/dana-whitfield").content


def test_a_namesake_is_never_guessed_at_and_keeps_their_name(local):
    local.add_turn("a", "user", "I am leaving.", speaker="Daniel Okoro")
    local.add_turn("a", "user", "Bye, Daniel.", speaker="Ann")
    local.add_turn("b", "user", "I am staying.", speaker="Daniel Pryce")
    local.add_turn("b", "user", "Thanks, Daniel. Daniel Okoro has left.", speaker="Ann")
    for _ in ("before extraction", "after it"):
        with pytest.raises(InvalidInputError, match=r"ambiguous.*Okoro.*Pryce"):
            local.erase(namespace=None, person="Daniel")
        local.process()
    assert "Daniel Pryce" in local.erase(namespace=None, person="Daniel Okoro").warnings[0]
    assert said(local, "a") == ["Bye, [erased]."]
    assert said(local, "b") == ["I am staying.", "Thanks, Daniel. [erased] has left."]


def test_somebody_with_no_entity_is_erased_and_the_same_transcript_doesnt_bring_them_back(local, home):
    transcript = [user("I was at the hospital.", name="Dana Whitfield"), user("Get well, Dana.", name="Ann")]
    local.ingest(transcript, session_id="call", process=False)
    local.remember("Lunch is at noon.", about="companies/Acme")
    for person, error in (("Nobody", NotFoundError), ("Acme", InvalidInputError), ("", InvalidInputError)):
        with pytest.raises(error):
            local.erase(namespace=None, person=person)
    assert "Would erase 1 turn" in erstwhile("erase", "--person", "dana", "--dry-run").stdout
    assert erstwhile_json("erase", "--person", "dana", "--yes")["redacted_turns"] == 1
    with Memory() as memory:
        assert not memory.ingest(transcript, session_id="call").errors
        assert (said(memory, "call"), memory.doctor()) == (["Get well, [erased]."], [])
    assert files_holding(home, "dana") == files_holding(home, "hospital") == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "Will Smith",
            "Will you tell Will? He will come, will.smith said.",
            "Will you tell #? He will come, #.# said.",
        ),
        ("May Chen", "May is away in May, until May 3.", "# is away in May, until May 3."),
        ("Zoë Ng", "ZOE's note, zoe@x.test, and Zoey", "#'s note, #, and Zoey"),
        ("Dana Whitfield (Acme)", "Acme's DanaW, the Whitfields, a bandana", "Acme's #, the #, a bandana"),
        ("Анна Петрова", "Скажи Анне и Петровой про ванну", "Скажи # и # про ванну"),
        ("田中", "明日は田中さんが来る", "明日は#さんが来る"),
        ("Speaker 2", "Speaker 2 has 2 speakers", "# has 2 speakers"),
    ],
)
def test_a_name_is_found_in_its_forms_and_a_word_is_left(name, text, expected):
    assert blanked(text, PersonNames([name], [], []).spans(text), mark="#") == expected
