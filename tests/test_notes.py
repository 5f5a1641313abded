import shutil
import threading
import unicodedata

import pytest

from erstwhile import InvalidInputError
from tests.support.processes import eventually
from tests.support.stores import summaries, timeline

ALICE = """---
title: Alice Marsh
aliases: [Ali]
tags: [fintech]
wing: contacts
---
Alice knows payments, and works with [[people/bob|Bob]]. #клиент

## Hobbies

She keeps bees.

```
#not-a-tag [[not-a-link]]
```

## Timeline

- 2026-01-05: Met at the fair.
"""


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "vault" / "people").mkdir(parents=True)
    (tmp_path / "vault" / "people" / "alice.md").write_text(ALICE)
    return tmp_path / "vault"


def test_front_matter_links_tags_and_timeline_are_read(memory, vault):
    assert memory.add_collection("notes", vault).added == 1
    page = memory.get("people/alice")
    assert (page.title, page.aliases, page.wing, page.links) == (
        "Alice Marsh",
        ["Ali"],
        "contacts",
        ["people/bob"],
    )
    assert page.tags == ["fintech", "клиент"]
    assert [(entry.date, entry.text) for entry in page.timeline] == [("2026-01-05", "Met at the fair.")]
    [hit] = memory.query("who keeps bees?", collection="notes")
    assert (hit.sources[0].path, hit.sources[0].heading) == ("people/alice.md", "Hobbies")
    assert "bees" in "".join(ALICE.splitlines()[hit.sources[0].line - 1 :][:3])


def test_sync_embeds_only_what_changed_and_keeps_history(memory, vault):
    memory.add_collection("notes", vault)
    assert (memory.sync().unchanged, memory.sync().embedded) == (1, 0)
    (vault / "people" / "alice.md").write_text(ALICE.replace("bees", "goats"))
    report = memory.sync()
    assert (report.changed, report.embedded) == (1, 1)
    assert memory.search("bees") == []
    (vault / "people" / "alice.md").unlink()
    assert memory.sync().removed == 1
    assert [status for _, status in timeline(memory, "people/alice")] == ["superseded"] * 2
    assert memory.search("bees", include_superseded=True)[0].version == 1


@pytest.mark.parametrize(
    "matter", ["title:", "tags: {a: [", "aliases: [1, null, [2]]", "slug: ../up", "- a", "wing: 2026-13-45"]
)
def test_broken_front_matter_fails_nothing(local, vault, matter):
    (vault / "odd.md").write_text(f"---\n{matter}\n---\nZebras graze.")
    assert local.add_collection("notes", vault).failed_files == []
    assert local.search("zebras")[0].slug == "odd"


def test_paths_are_composed_and_links_stay_inside(local, vault, tmp_path):
    (vault / unicodedata.normalize("NFD", "Café.md")).write_text("Espresso")
    (tmp_path / "secret.md").write_text("Walrus")
    (vault / "link.md").symlink_to(tmp_path / "secret.md")
    (vault / "up").symlink_to(tmp_path)
    local.add_collection("notes", vault)
    assert local.search("espresso")[0].sources[0].path == "Café.md"
    assert local.search("walrus") == []


def test_a_missing_folder_removes_no_notes(local, vault):
    local.add_collection("notes", vault)
    shutil.rmtree(vault)
    assert "left as it is" in local.sync().failed_files[0]
    assert local.get("people/alice").status == "current"


@pytest.mark.parametrize(("chunk_by", "together"), [("heading", True), ("paragraph", False), ("size", True)])
def test_chunking_follows_the_setting(local, vault, chunk_by, together):
    (vault / "zoo.md").write_text(f"# Zoo\n\n{'Lions roar loudly. ' * 8}\n\n{'Otters swim quickly. ' * 8}")
    local.add_collection("notes", vault, chunk_by=chunk_by)
    assert ("Otters" in local.search("lions")[0].summary) == together


def test_an_alias_finds_its_page_and_length_gives_no_advantage(memory):
    memory.put("Plugins/Bookmarks", "---\naliases: [Plugins/Starred]\n---\nKeep shortcuts to files.")
    memory.put("Tides", "# Tides\n\nThe moon causes tides.")
    memory.put(
        "Almanac",
        "".join(f"## Day {day}\n\nWeather, crops, fairs, starred days and tides.\n\n" for day in range(60)),
    )
    assert [memory.query(text)[0].slug for text in ("starred", "what causes tides?")] == [
        "Plugins/Bookmarks",
        "Tides",
    ]


def test_put_and_ingest_store_notes(memory, vault):
    assert memory.ingest(vault / "people" / "alice.md").notes == 1
    assert [memory.put("plan", text).version for text in ("One", "One", "Two")] == [1, 1, 2]
    assert memory.restore("plan", 1).content == "One"
    with pytest.raises(InvalidInputError, match="is a fact"):
        memory.put(memory.remember("We use Rust.").slug, "Text")


def test_watching_picks_up_changes(local, vault):
    local.add_collection("notes", vault)
    stop, reports = threading.Event(), []
    watcher = threading.Thread(target=local.watch, args=(stop,), kwargs={"on_sync": reports.append})
    watcher.start()
    try:
        eventually(lambda: reports)
        (vault / "new.md").write_text("Narwhals sing.")
        assert summaries(eventually(lambda: local.search("narwhals"))) == ["Narwhals sing."]
    finally:
        stop.set()
        watcher.join()
