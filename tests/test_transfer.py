import io
import threading

import pytest

from erstwhile import InvalidInputError, Memory
from tests.support.stores import current_facts, exported, say, summaries


def fill(memory, model):
    say(
        memory,
        model.knows("We use MySQL", "database"),
        "2026-01-01T09:00+02:00",
        namespace="acme",
        speaker="Ann",
    )
    say(memory, model.knows("We use Postgres", "database"), namespace="acme", metadata={"room": 4})
    say(memory, model.knows("We use Oracle", "database", relation="conflicts"), namespace="acme")
    memory.put("people/ann", "---\ntags: [staff]\n---\nAnn keeps bees.", namespace="acme")
    memory.correct(memory.remember("Lunch is at one.").slug, "Lunch is at noon.")
    memory.process()
    memory.add_turn("open", "user", "Not extracted yet", namespace="acme")


def test_an_embedded_store_moves_whole_to_either_back_end(open_memory, model, tmp_path):
    with Memory(tmp_path / "source", **model.settings) as source:
        fill(source, model)
        source.export(tmp_path / "all.jsonl", all_namespaces=True)
        target = open_memory()
        assert target.import_(tmp_path / "all.jsonl").versions == 6
        assert exported(target) == exported(source)
        options = {"namespace": "acme", "include_superseded": True}
        assert target.list_pages(**options) == source.list_pages(**options)
        assert summaries(target.query("database", **options)) == summaries(
            source.query("database", **options)
        )
    assert (target.status().pending, target.status().conflicts, target.doctor()) == (1, 1, [])
    assert target.import_(tmp_path / "all.jsonl").versions == 0


def test_one_namespace_is_exported_alone_and_can_be_renamed(memory, model):
    fill(memory, model)
    text = exported(memory, namespace="acme")
    assert "Lunch" not in text
    memory.import_(io.BytesIO(text.encode()), namespace="copy")
    assert current_facts(memory, "copy") == current_facts(memory, "acme")


def test_an_export_is_one_snapshot_while_others_write(memory, open_memory, model):
    fill(memory, model)
    before = exported(memory)

    class Busy(io.StringIO):
        def write(self, line):
            writer = threading.Thread(
                target=memory.add_turn, args=("open", "user", "More"), kwargs={"namespace": "acme"}
            )
            writer.start()
            writer.join()
            return super().write(line)

    memory.export(stream := Busy(), all_namespaces=True)
    assert stream.getvalue() == before != exported(memory)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.rsplit("\n", 2)[0] + "\n", "cut short"),
        (lambda text: text.replace('"version":2', '"version":99', 1), "newer Erstwhile"),
        (lambda text: text.replace('"quote":"We use MySQL"', '"quote":"Forged"'), "not in the turn"),
        (lambda text: text.replace('"slug":"people/ann"', '"slug":"../../ann"'), "not a relative path"),
    ],
)
def test_a_damaged_export_stores_nothing(memory, model, tmp_path, damage, cause):
    with Memory(tmp_path / "source", **model.settings) as source:
        fill(source, model)
        text = damage(exported(source))
    with pytest.raises(InvalidInputError, match=cause):
        memory.import_(io.BytesIO(text.encode()))
    assert memory.namespaces() == []


def test_the_vault_links_facts_to_their_turns_and_stays_in_its_folder(memory, model, tmp_path):
    fill(memory, model)
    memory.add_turn("../../escape", "user", "![](http://a.invalid/x.png) <img src=x>", namespace="..")
    memory.put("C:/con", "Note", namespace="..")
    vault = tmp_path / "out" / "vault"
    memory.export(vault, all_namespaces=True, markdown=True)
    assert all(file.is_relative_to(vault) for file in tmp_path.rglob("*.md"))
    page = (vault / "acme" / "facts" / "database.md").read_text()
    assert "(v1, superseded) We use MySQL" in page
    path, block = page.split("[[")[-1].split("|")[0].split("#")
    assert block in (vault / f"{path}.md").read_text()
    assert not any("<img" in file.read_text() or "![](" in file.read_text() for file in vault.rglob("*.md"))


def test_an_export_replaces_an_older_export_and_no_other_file(local, tmp_path):
    local.remember("Lunch is at noon.")
    assert [local.export(tmp_path / "backup.jsonl").pages for _ in range(2)] == [1, 1]
    (precious := tmp_path / "chat.json").write_text("[]")
    with pytest.raises(InvalidInputError, match="not an export"):
        local.export(precious)
    assert precious.read_text() == "[]"


def test_an_older_export_does_not_undo_an_erasure_and_says_why(local):
    say(local, "Good morning. I'm allergic to shellfish.")
    backup, [fact] = exported(local), local.list_pages()
    local.erase(slug=fact.slug, namespace=None)
    with pytest.raises(InvalidInputError, match=r"have been erased.*new namespace"):
        local.import_(io.BytesIO(backup.encode()))
    assert not local.search("shellfish", include_superseded=True)
    assert local.import_(io.BytesIO(backup.encode()), namespace="restored").pages == 1
