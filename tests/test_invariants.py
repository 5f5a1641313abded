"""Any order of operations leaves one current version at most, loses none, and crosses no namespace."""

import io
import tempfile
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from erstwhile import InvalidInputError, Memory, NotFoundError

MARKERS = {"acme": "aardvark", "Acme": "buffalo"}
namespaces = st.sampled_from(list(MARKERS))
values = st.integers(1, 3)
topics = st.sampled_from(["price", "limit"])
days = st.integers(1, 6).map(lambda day: f"2026-01-0{day}")
picks = st.integers(0, 20)


def sentence(namespace, topic, value):
    return f"The {MARKERS[namespace]} {topic} is {value}"


def test_no_order_of_operations_breaks_the_rules(model, request, backend):
    for namespace in MARKERS:
        for topic in ("price", "limit"):
            for value, relation in enumerate(("supersedes", "corrects", "conflicts"), 1):
                model.knows(sentence(namespace, topic, value), topic, relation=relation)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            fresh = {"database_url": request.getfixturevalue("postgres").new_database()} if backend else {}
            self.folder = tempfile.TemporaryDirectory()
            self.memory = Memory(self.folder.name, **backend | fresh, **model.settings)
            self.seen = set()

        def teardown(self):
            problems = self.memory.doctor()
            if self.seen:
                exported = io.StringIO()
                self.memory.export(exported, all_namespaces=True)
                with tempfile.TemporaryDirectory() as folder, Memory(folder) as copy:
                    copy.import_(io.BytesIO(exported.getvalue().encode()), process=False)
                    for name in MARKERS:
                        assert copy.list_pages(namespace=name, include_superseded=True) == self.versions(name)
            self.memory.close()
            self.folder.cleanup()
            assert problems == []

        def versions(self, namespace):
            return self.memory.list_pages(namespace=namespace, include_superseded=True)

        def on_a_version(self, namespace, pick, change):
            if versions := self.versions(namespace):
                with suppress(InvalidInputError, NotFoundError):
                    change(versions[pick % len(versions)])

        @rule(namespace=namespaces, topic=topics, value=values, day=days)
        def say(self, namespace, topic, value, day):
            self.memory.add_turn(
                day, "user", sentence(namespace, topic, value), timestamp=day, namespace=namespace
            )
            assert self.memory.process().errors == []

        @rule(namespace=namespaces, topic=topics, value=values, day=days)
        def remember(self, namespace, topic, value, day):
            text = sentence(namespace, topic, value)
            self.memory.remember(text, slug=f"facts/{topic}", timestamp=day, namespace=namespace)

        @rule(namespace=namespaces, pick=picks, value=values)
        def correct(self, namespace, pick, value):
            text = sentence(namespace, "price", value)
            self.on_a_version(
                namespace, pick, lambda v: self.memory.correct(v.slug, text, namespace=namespace)
            )

        @rule(namespace=namespaces, pick=picks)
        def retract(self, namespace, pick):
            self.on_a_version(namespace, pick, lambda v: self.memory.retract(v.slug, namespace=namespace))

        @rule(namespace=namespaces, pick=picks)
        def restore(self, namespace, pick):
            self.on_a_version(
                namespace, pick, lambda v: self.memory.restore(v.slug, v.version, namespace=namespace)
            )

        @rule(namespace=namespaces)
        def settle(self, namespace):
            for conflict in self.memory.conflicts(namespace=namespace)[:1]:
                self.memory.settle(conflict.first.slug, conflict.second.slug, namespace=namespace)

        @rule(namespace=namespaces)
        def extract_again(self, namespace):
            assert self.memory.process(namespace=namespace, again=True).errors == []

        @invariant()
        def the_rules_hold(self):
            held = set()
            for namespace, marker in MARKERS.items():
                versions = self.versions(namespace)
                current = [version.slug for version in versions if version.status == "current"]
                assert len(current) == len(set(current))
                hits = self.memory.search("aardvark buffalo", namespace=namespace, include_superseded=True)
                for entry in (*versions, *hits):
                    assert entry.sources
                    assert all(marker in text for text in (entry.summary, *(s.quote for s in entry.sources)))
                held |= {(namespace, v.slug, v.version, v.content) for v in versions}
            assert self.seen <= held
            self.seen = held

    budget = settings(max_examples=5 if backend else 25, stateful_step_count=25)
    run_state_machine_as_test(Machine, settings=budget)
