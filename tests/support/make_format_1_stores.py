"""Saves a well-used store of format 1, on SQLite and on PostgreSQL. Run it with commit ef89bef installed."""

import json
import subprocess
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from erstwhile import Memory
from tests.support.model import ScriptedModel
from tests.support.servers import ChromaServer, Postgres
from tests.support.stores import say

TARGET = Path(__file__).parents[1] / "data" / "stores" / "0001-used.zip"
ACME = {"namespace": "acme"}
SAID = [  # When, who, the words, their topic, and what the model made of them.
    ("2026-01-12T10:00+01:00", "Maya Lind", "We'll charge $40 a seat", "price", {"kind": "decision"}),
    ("2026-01-13", "Dana Whitfield", "Dana Whitfield is the CFO of Acme", "cfo", {}),
    (
        "2026-01-14",
        "Maya Lind",
        "I will send the proposal by 13 February",
        "proposal",
        {"kind": "action_item"},
    ),
    ("2026-01-15", "Dana Whitfield", "I am allergic to peanuts", "allergy", {"kind": "preference"}),
    ("2026-01-16", "Maya Lind", "The launch is in Oslo", "launch", {}),
    ("2026-01-17", "Dana Whitfield", "The launch is in Bergen", "launch", {"relation": "conflicts"}),
    ("2026-01-18", "Maya Lind", "The audit takes 3 weeks", "audit", {}),
    ("2026-01-19", "Dana Whitfield", "The audit takes 5 weeks", "audit", {"relation": "conflicts"}),
    ("2026-01-20", "Maya Lind", "The team has 11 engineers", "team", {}),
    ("2026-01-21", "Maya Lind", "The warehouse is rented", "warehouse", {}),
    ("2026-01-22", "Maya Lind", "Backups go to tape", "backups", {}),
    ("2026-01-23", "Maya Lind", "Logs go to the cloud", "backups", {}),
    ("2026-01-24", "Maya Lind", "Our notary is Grimaldus", "notary", {}),
    ("2026-03-09", "Maya Lind", "We'll charge $55 a seat", "price", {"kind": "decision"}),
    ("2062-01-01", "Maya Lind", "東京の事務所は渋谷にあります", "tokyo", {}),
]


def fill(home, model, **servers):
    with Memory(home, **servers, **model.settings) as memory:
        for number, (when, speaker, words, topic, judged) in enumerate(SAID):
            text = f"{model.knows(words, topic, **judged)}. Can you chase OPS-{number:04}?"
            say(memory, text, when, speaker=speaker, metadata={"room": number}, **ACME)
        memory.settle("facts/audit", "facts/audit-2", **ACME)
        memory.correct("facts/team", "The team has 12 engineers.", **ACME)
        memory.retract("facts/warehouse", **ACME)
        memory.restore("facts/backups", 1, **ACME)
        memory.erase(slug="facts/notary", **ACME)
    with Memory(home, **servers) as memory:
        say(memory, "I prefer green tea.", "2026-02-01")
        say(memory, "We decided to use Rust.", "2026-02-02")
        memory.remember("Lunch is at noon.", source="the canteen", timestamp="2026-02-03")
        for hobby in ("bees", "goats"):
            memory.put("people/ann", f"---\ntags: [staff]\n---\nAnn keeps {hobby}.")
        memory.process()
        memory.add_turn("open", "user", "This turn awaits extraction.")
        memory.export(home / "export.jsonl", all_namespaces=True)
        return {"key": memory.create_key(**ACME).secret, "held": held_by(memory)}


def held_by(memory):
    def of(**scope):
        sessions = [session.session_id for session in memory.sessions(**scope)]
        return {
            "pages": memory.list_pages(include_superseded=True, **scope),
            "in January": memory.list_pages(as_of="2026-01-31", **scope),
            "turns": [turn for session in sorted(sessions) for turn in memory.turns(session, **scope)],
            "conflicts": [conflict.first for conflict in memory.conflicts(**scope)],
        }

    return {
        f"{what} of {name}": [each.model_dump(mode="json") for each in found]
        for name in ("acme", "@global")
        for what, found in of(namespace=name).items()
    }


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Postgres()) as postgres,
        closing(ChromaServer(Path(scratch) / "chroma")) as chroma,
        zipfile.ZipFile(TARGET, "x", zipfile.ZIP_DEFLATED) as archive,
    ):
        url = postgres.new_database()
        for name, servers in {
            "embedded": {},
            "servers": {"database_url": url, "chroma_url": chroma.url},
        }.items():
            (home := Path(scratch) / name).mkdir()
            with closing(ScriptedModel()) as model:
                archive.writestr(f"{name}/expected.json", json.dumps(fill(home, model, **servers)))
            for file in (*home.glob("*.db"), home / "export.jsonl"):
                archive.write(file, file.relative_to(scratch))
        command = ["pg_dump", "--inserts", "--no-owner", url]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        archive.writestr(
            "servers/dump.sql", "".join(line for line in dump.splitlines(True) if line[0] != "\\")
        )


if __name__ == "__main__":
    main()
