"""An export carries everything that format 2 holds, and an import lets in nothing that it shouldn't."""

import json

import pytest
from markdown_it import MarkdownIt

from erstwhile import InvalidInputError, Memory
from erstwhile.store.tables import Row
from tests.support.make_store import Careless, fill
from tests.support.stores import exported, files_holding, load

ACME = {"namespace": "acme"}
_NOT_CARRIED = ("namespaces", "api_keys", "spending", "vectors", "passages", "postings", "terms", "jobs")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("source"), extractor=Careless()) as memory:
        fill(memory)
        yield memory


def rows(memory):
    """Every stored value, but for the numbers by which rows refer to each other."""
    tables = [table for table in Row.metadata.sorted_tables if table.name not in _NOT_CARRIED]
    with memory._services.database.transaction() as connection:
        return {
            table.name: sorted(
                json.dumps(
                    {
                        name: value is None if name.endswith(("id", "_passage", "_into", "_via")) else value
                        for name, value in row.items()
                    },
                    sort_keys=True,
                )
                for row in connection.execute(table.select()).mappings()
            )
            for table in tables
        }


def test_every_row_comes_back(source, open_memory):
    target = open_memory()
    assert [load(target, exported(source)).pages > 0 for _ in range(2)] == [True, False]
    assert rows(target) == rows(source)
    assert all(rows(source)[table] for table in ("rejections", "entities", "subjects", "outdated_terms"))
    assert (exported(target), target.doctor()) == (exported(source), [])
    assert target.configure(**ACME) == source.configure(**ACME)
    assert target.get("people/dee", **ACME) == source.get("people/dana-whitfield", **ACME)
    assert target.unmerge("people/dee", **ACME).name == "Dee"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"wing":"places"', '"wing":"planets"', "wing must be one of"),
        ('"wing":"places"', '"wing":"people"', "not in its wing"),
        ('"name":"Leeds"', '"name":"!!"', "at least one letter"),
        ('"merged_into":"people/dana-whitfield"', '"merged_into":"people/dee"', "merged into itself"),
        (
            '"name":"Dana Whitfield"',
            '"name":"Dana Whitfield","merged_into":"people/dee"',
            "merged in its turn",
        ),
        ('"merged_via":"people/dana-whitfield"', '"merged_via":"people/dee"', "circle"),
        ('"merged_into":"people/dana-whitfield"', '"merged_into":"people/nobody"', "doesn't hold"),
        ('"about":["places/leeds"]', '"about":["places/york"]', "doesn't hold"),
        ('"superseded_by":"actions/proposal@2"', '"superseded_by":"actions/proposal@1"', "by itself"),
        ('"state":"done"', '"state":"later"', "state"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(source, local, old, new, cause):
    text = exported(source)
    assert old in text
    with pytest.raises(InvalidInputError, match=cause):
        load(local, text.replace(old, new))
    assert local.namespaces() == []


def test_credentials_are_masked_on_the_way_in_unless_that_is_off(home, tmp_path):
    key, password = "sk-proj-Zx81kQv03LmNp72RtYw45Abc", "Tr0ubador77"
    with Memory(tmp_path / "raw", mask_credentials=False) as raw:
        raw.add_turn("s", "user", f"The password is {password} on staging.", metadata={"api_key": key})
        raw.remember(f"Staging takes {password}.", quote=f"{password} on staging", session_id="s")
        raw.remember(f"Our key is {key}.", source=f"mail with {key}")
        raw.put("notes/ops", f"export OPENAI_API_KEY={key}")
        raw.configure(instructions=f"Never record {key}")
        text = exported(raw)
    with Memory(tmp_path / "unmasked", mask_credentials=False) as unmasked, Memory() as masked:
        load(unmasked, text)
        assert exported(unmasked) == text
        assert [load(masked, text).pages for _ in range(2)] == [3, 0]
        [source] = masked.search("takes", types=["fact"])[0].sources
        assert (source.quote, source.session_id, masked.doctor()) == ("[redacted] on staging", "s", [])
    assert files_holding(home, password) == files_holding(home, key[8:]) == []


def test_the_vault_has_a_linked_note_for_each_entity(source, tmp_path):
    source.export(tmp_path / "vault", markdown=True, all_namespaces=True)
    files = {
        str(file.relative_to(tmp_path / "vault"))[:-3]: file.read_text() for file in tmp_path.rglob("*.md")
    }
    dana, action = files["acme/people/dana-whitfield"], files["acme/actions/proposal"]
    assert all(
        part in dana for part in ("- Whitters", "Dana is the CFO.", "[[acme/companies/acme]]", "2026-01-05")
    )
    assert all(part in action for part in ("state: done", "due: '2026-02-13", "Owner: [[acme/people/maya]]"))
    links = {link.split("]]")[0].split("#")[0] for text in files.values() for link in text.split("[[")[1:]}
    assert links <= files.keys()


def test_nothing_that_was_said_is_live_markup_in_the_vault(local, tmp_path):
    words = "See [this](http://127.0.0.1:1/x) <b>\n## Timeline\n```dataviewjs\n1 + 1\n```"
    local.add_turn("s", "user", words, speaker="*Ann*")
    local.remember(words, about="people/Ann", quote=words, source=words[:30], occurred_at="2026-01-05")
    local.export(tmp_path / "vault", markdown=True)
    rendered = [MarkdownIt().render(file.read_text()) for file in tmp_path.rglob("*.md")]
    assert len(rendered) == 3 and all("dataviewjs" in page for page in rendered)
    assert not any(tag in page for page in rendered for tag in ("<a ", "<b>", "<code", "<em>Ann"))
