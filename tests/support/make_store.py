"""Saves a small store of the current format as a fixture. Never run it for a released format."""

import json
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from erstwhile import Memory
from erstwhile.extractors.builtin import BuiltinExtractor
from erstwhile.store.schema import FORMAT
from tests.support.stores import say


class Careless(BuiltinExtractor):
    """Also proposes a fact that nobody stated, which is rejected."""

    def extract(self, window, meter):
        facts = list(super().extract(window, meter))
        return facts + [
            replace(fact, text="Seats cost $400.", lifted=False) for fact in facts if "$40" in fact.text
        ]


def fill(memory):
    """Something of everything that a store holds."""
    acme = {"namespace": "acme"}
    say(memory, "We'll charge $40 a seat.", "2026-01-12T10:00+01:00", speaker="Maya", **acme)
    say(memory, "Change of plan: $55 a seat.", "2026-03-09", speaker="Maya", **acme)
    for text, fields in {
        "Dana is the CFO.": {"about": ["people/Dana Whitfield", "companies/Acme"]},
        "Dee works from Lisbon.": {
            "about": "people/Dee",
            "valid_from": "2026-02-01",
            "valid_to": "2026-06-30",
        },
        "The office moves to Leeds.": {"about": "places/Leeds", "valid_from": "2099-01-01"},
        "Dana visited the warehouse.": {"about": "Dana", "occurred_at": "2026-01-05"},
        "Send the proposal.": {"owner": "Maya", "due": "2026-02-13", "slug": "actions/proposal"},
        "Book the audit.": {"owner": "Dana", "due": "2026-04-01"},
    }.items():
        memory.remember(text, timestamp="2026-01-20", **fields, **acme)
    memory.close_action("actions/proposal", **acme)
    memory.merge("people/dana-whitfield", "people/dee", **acme)
    memory.alias("people/dana-whitfield", "Whitters", **acme)
    memory.configure(instructions="Leave out small talk.", daily_tokens=50_000, **acme)
    memory.correct(memory.remember("Lunch is at one.").slug, "Lunch is at noon.")
    for hobby in ("bees", "goats"):
        memory.put("people/ann", f"---\ntags: [staff]\n---\nAnn keeps {hobby}.")
    memory.create_key(**acme)
    memory.process()
    memory.add_turn("open", "user", "This turn awaits extraction.", metadata={"room": 4})


def main():
    target = Path(__file__).parents[1] / "data" / "stores" / f"{FORMAT}.zip"
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        folder = Path(scratch)
        with Memory(folder / "home", extractor=Careless()) as memory:
            fill(memory)
            memory.export(folder / "export.jsonl", all_namespaces=True)
            held = {
                name: memory.list_pages(namespace=name, include_superseded=True)
                for name in ("acme", "@global")
            }
        pages = {name: [page.model_dump(mode="json") for page in each] for name, each in held.items()}
        (folder / "pages.json").write_text(json.dumps(pages))
        for name in ("home/erstwhile.db", "export.jsonl", "pages.json"):
            archive.write(folder / name, name)


if __name__ == "__main__":
    main()
