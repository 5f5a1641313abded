"""Saves a small store of the current format as a fixture. Run it once for each new format."""

import json
import tempfile
import zipfile
from pathlib import Path

from erstwhile import Memory
from erstwhile.store.schema import FORMAT
from tests.support.stores import say


def main():
    target = Path(__file__).parents[1] / "data" / "stores" / f"{FORMAT}.zip"
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive,
    ):
        folder = Path(scratch)
        with Memory(folder / "home") as memory:
            say(
                memory, "We'll charge $40 a seat.", "2026-01-12T10:00+01:00", namespace="acme", speaker="Maya"
            )
            say(memory, "Change of plan: $55 a seat.", "2026-03-09", namespace="acme", speaker="Maya")
            memory.correct(memory.remember("Lunch is at one.").slug, "Lunch is at noon.")
            for hobby in ("bees", "goats"):
                memory.put("people/ann", f"---\ntags: [staff]\n---\nAnn keeps {hobby}.")
            memory.create_key(namespace="acme")
            memory.process()
            memory.add_turn("open", "user", "This turn awaits extraction.", metadata={"room": 4})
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
