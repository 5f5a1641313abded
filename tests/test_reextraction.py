"""Extracting stored turns again."""

from tests.support.stores import current_facts, say, timeline, user


def test_extracting_again_adds_no_duplicates_and_keeps_corrections(open_memory, model):
    builtin = open_memory()
    builtin.ingest([user("Our office is in Lisbon."), user("My manager is Dana Whitlock.")])
    manager = builtin.search("manager", types=["fact"])[0].slug
    builtin.correct(manager, "My manager is Dana Whitlow.")
    model.knows("Our office is in Lisbon", "office", text="The user's office is in Lisbon.")
    model.knows("My manager is Dana Whitlock", "manager", text="The user's manager is Dana Whitlock.")
    better = open_memory(**model.settings)
    for _ in range(2):
        assert better.process(again=True).failed == 0
        assert current_facts(better) == ["My manager is Dana Whitlow.", "The user's office is in Lisbon."]
    assert len(timeline(better, manager)) == 2


def test_a_model_undoes_the_builtin_extractors_mistakes_but_not_a_persons_edits(open_memory, told):
    told.name = "builtin"
    texts = [
        "I walked 9,935 steps",
        "I spent $6.23 on coffee",
        "I have to go now",
        "My desk is oak",
        "My cat is grey",
    ]
    told.judges(texts[1], "supersedes", "steps")
    mistaken = open_memory(extractor=told)
    for day, text in enumerate(texts, 1):
        say(mistaken, told.finds(text, topic="day" if day < 3 else text), f"2026-01-0{day}")
    mistaken.correct(mistaken.search("cat")[0].slug, "My cat is black")
    desk = mistaken.search("desk")[0].slug
    assert texts[0] not in current_facts(mistaken)

    better = type(told)()
    for text in (*texts[:2], *texts[3:]):
        better.finds(text, text.replace("I ", "The user ").replace("My ", "The user's "))
    memory = open_memory(extractor=better)
    for _ in range(2):
        memory.process(again=True)
        assert current_facts(memory) == [
            "My cat is black",
            "The user spent $6.23 on coffee",
            "The user walked 9,935 steps",
            "The user's desk is oak",
        ]
    assert (memory.get(desk).content, memory.doctor()) == ("The user's desk is oak", [])
    assert memory.search("go now", types=["fact"], include_superseded=True) == []


def test_extracting_again_enriches_a_fact_without_duplicating_it(guided, told):
    say(guided, told.finds("Dana is to send the deck", kind="action_item"), "2026-01-05")
    told.facts.clear()
    told.finds("Dana is to send the deck", kind="action_item", owner="Dana", due="2026-01-09")
    guided.process(again=True)
    [action] = guided.list_pages(include_superseded=True)
    assert (action.owner, action.about, action.due.day) == ("people/dana", ["people/dana"], 9)
