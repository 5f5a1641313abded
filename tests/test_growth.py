"""What is read doesn't grow with the namespace. It is counted in SQLite's steps, which no clock can disturb."""

from contextlib import contextmanager

import sqlalchemy as sa

from erstwhile import Memory
from erstwhile.history.claims import fact_digest
from erstwhile.store import entities, pages
from erstwhile.store.page_tables import Cite
from erstwhile.store.pages import Version

KINDS = ("fact", "fact", "preference", "decision", "action_item")
READS = {
    "brief": lambda memory: memory.brief(),
    "a brief about someone": lambda memory: memory.brief(about="Dana"),
    "a fact": lambda memory: memory.get("filler/1"),
    "a person": lambda memory: memory.get("people/dana"),
    "a person's facts": lambda memory: memory.list_pages(about="Dana", newest_first=True, limit=5),
    "actions": lambda memory: memory.actions(limit=2, about="Dana"),
    "the last session": lambda memory: memory.last_session(),
    "a local date": lambda memory: memory.local_days().local(memory.get("filler/1").valid_from),
}


def add_facts(memory, numbers):
    """Each cites a turn of its own. They are written directly, since extracting thousands takes a minute."""
    said = [
        {"role": "user", "content": f"Item {n} is in stock.", "session_id": f"s{n // 10}"} for n in numbers
    ]
    memory.ingest(said, process=False)
    with memory._writing(None) as tx:
        dana = entities.by_slug(tx, "people/dana")
        for number in numbers:
            text, kind = f"Item {number} is in stock.", KINDS[number % len(KINDS)]
            page = pages.add_page(tx, f"filler/{number}", "fact")
            version = Version(page_id=page, number=1, content=text, digest=fact_digest(text), kind=kind)
            version = version.but(said_at=number, state="open" if kind == "action_item" else None)
            pages.add_version(tx, version)
            pages.add_cites(tx, version.id, [Cite(turn_id=number, quote=text)])
            entities.add_subjects(tx, version.id, [dana.id] * (number <= 20))


@contextmanager
def counting_steps(memory):
    steps, engine = [], memory._services.database.dialect.engine

    def watch(connection, cursor, *_):
        cursor.connection.set_progress_handler(lambda: steps.append(1), 10)

    sa.event.listen(engine, "before_cursor_execute", watch)
    yield steps
    sa.event.remove(engine, "before_cursor_execute", watch)


def test_reads_cost_the_same_with_four_times_the_facts():
    costs = []
    with Memory() as memory:
        memory.remember("Dana runs the warehouse.", about=["people/Dana"])
        for numbers in (range(1, 600), range(600, 2400)):
            add_facts(memory, numbers)
            costs.append({})
            for name, read in READS.items():
                with counting_steps(memory) as steps:
                    assert read(memory)
                costs[-1][name] = len(steps)
        assert memory.status().facts == memory.list_pages(limit=1).total == 2400
    small, large = costs
    assert {name: (small[name], large[name]) for name in READS if large[name] > 1.3 * small[name] + 5} == {}


def test_names_and_the_last_session_are_found_without_listing_everything(memory):
    assert memory.last_session() is None
    for session, day in (("late", "2026-03-09"), ("early", "2026-03-02")):
        memory.add_turn(session, "user", "Hello.", timestamp=day)
    for name in ("Dana Reyes", "Dee"):
        memory.remember(f"{name} runs the warehouse.", about=[f"people/{name}"])
    memory.merge("people/dana-reyes", "people/dee")
    assert memory.last_session().session_id == "late"
    assert memory.entity_names() == {"people/dana-reyes": "Dana Reyes"}
    assert [memory.entity("Dee")] == memory.entities()
