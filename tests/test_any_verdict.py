"""Whatever an extractor judges, in whatever order logs arrive, the store stays sound."""

import io
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from erstwhile import Evidence, InvalidInputError, Memory, ProposedFact, Verdict

TODAY = datetime.now(UTC).date()


class ErraticExtractor:
    uses_network = False

    def __init__(self, name, chance):
        self.name, self.chance = name, chance

    def extract(self, window, meter):
        return [self._fact(turn) for turn in window.turns if self.chance.random() < 0.9]

    def _fact(self, turn):
        pick = self.chance.choice
        dates = {
            name: turn.said_at.date() + timedelta(pick([-20, 0, 1, 15, 200]))
            for name in ("valid_from", "valid_until", "occurred_at", "due")
            if self.chance.random() < 0.2
        }
        return ProposedFact(
            turn.content.partition(".")[0],
            pick(["fact", "fact", "decision", "action_item"]),
            pick(["price", "rate"]),
            [Evidence(turn.number, turn.content.partition(".")[0])],
            about=[pick(["people/Ana", "topics/Seats"])],
            state=pick([None, None, "done"]),
            basis="reported" if turn.role == "assistant" else None,
            **dates,
        )

    def reconcile(self, comparisons, meter):
        def some(comparison, most):
            ids = [each.id for each in comparison.candidates]
            return self.chance.sample(ids, min(len(ids), self.chance.choice(most)))

        relations = ["new", "duplicate", "refines", "supersedes", "supersedes", "corrects", "conflicts"]
        return {
            each.new.id: Verdict(
                self.chance.choice(relations),
                some(each, [1, 1, 2]),
                done=some(each, [0, 0, 1]),
                dropped=some(each, [0, 0, 1]),
            )
            for each in comparisons
        }


def edit_by_hand(memory, chance):
    if pages := memory.list_pages(include_superseded=True):
        page = chance.choice(pages)
        edits = [
            lambda: memory.retract(page.slug),
            lambda: memory.correct(page.slug, "A seat costs $1"),
            lambda: memory.restore(page.slug, page.version),
            lambda: memory.close_action(page.slug),
        ]
        with suppress(InvalidInputError):
            chance.choice(edits)()


def seen(memory, **view):
    listed = {(page.slug, page.version) for page in memory.list_pages(include_relocated=False, **view)}
    found = memory.search("seat", types=["fact"], limit=500, token_budget=None, **view)
    assert {(hit.slug, hit.version) for hit in found} == listed, view
    return listed


@pytest.mark.parametrize("seed", range(3))
def test_the_store_stays_sound_and_every_view_agrees(home, seed):
    chance = random.Random(seed)
    for name in ("builtin", "erratic"):
        with Memory(extractor=ErraticExtractor(name, chance)) as memory:
            assert memory.process(again=True).errors == []
            for step in range(10):
                for _ in range(chance.choice([1, 1, 3])):
                    text = f"A seat costs ${chance.randint(2, 6)}0. Ticket OPS-{step} is with Ana."
                    when = TODAY - timedelta(chance.randint(0, 60))
                    role = chance.choice(["user", "user", "user", "assistant"])
                    memory.add_turn(f"{name}-{step}", role, text, timestamp=when)
                assert memory.process().errors == []
                if chance.random() < 0.25:
                    edit_by_hand(memory, chance)
    views = [{}, {"include_superseded": True}]
    views += [{name: TODAY + timedelta(days)} for name in ("as_of", "known_at") for days in (-40, -10, 30)]
    with Memory() as memory:
        assert memory.doctor() == []
        before = [seen(memory, **view) for view in views]
        for view in views[2:5]:
            slugs = [slug for slug, _ in seen(memory, **view)]
            assert len(slugs) == len(set(slugs)), "Two versions of a page held at once."
        assert all(memory.search(f"OPS-{step}") for step in range(10))
        memory.export(exported := io.StringIO())
        memory.import_(io.BytesIO(exported.getvalue().encode()), namespace="copy", process=False)
        assert [seen(memory, namespace="copy", **view) for view in views] == before
