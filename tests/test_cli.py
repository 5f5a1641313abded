import json

import pytest
from typer.main import get_command

from erstwhile.cli.app import app
from tests.support.processes import erstwhile, erstwhile_json, python
from tests.support.stores import user

HEAVY = {"litellm", "chromadb", "torch", "onnxruntime"}
_MODULES_AFTER = """
import atexit, json, sys
atexit.register(lambda: print(json.dumps(list(sys.modules)), file=sys.stderr))
from erstwhile.cli import main
main()
"""


def loaded_by(*arguments, **options):
    return set(json.loads(python(_MODULES_AFTER, *arguments, **options).stderr.splitlines()[-1]))


def test_the_demo_shows_the_decision_its_history_and_the_privacy_boundary():
    people, current, replaced, other = (
        erstwhile("demo")
        .stdout.replace("The current", "§")
        .replace("What it", "§")
        .replace("The other", "§")
        .split("§")
    )
    assert all(part in current for part in ("$55", "Maya", "2026-03-09"))
    assert "$40" not in current
    page, actions = people.split("$ erstwhile get people/")[1].split("$ erstwhile actions")
    assert "short status updates" in page and "press list" in actions
    assert all(part in replaced for part in ("$40", "superseded"))
    assert "kroner" in other
    assert "seat" not in other


def test_a_users_own_transcript_goes_through_a_named_model(model, tmp_path):
    said = [model.knows(f"We charge ${price}", "pricing", kind="decision") for price in (40, 55)]
    (tmp_path / "chat.json").write_text(json.dumps([user(text) for text in said]))
    place = ("--home", tmp_path / "brain", "--namespace", "acme")
    endpoint = {"OPENAI_API_BASE": model.url, "OPENAI_API_KEY": "scripted"}
    assert (
        erstwhile_json("ingest", tmp_path / "chat.json", "--model", "openai/x", *place, env=endpoint)["facts"]
        == 2
    )
    hits = erstwhile_json("query", "pricing", "--include-superseded", *place)
    assert [(hit["summary"], hit["status"]) for hit in hits] == [
        (said[1], "current"),
        (said[0], "superseded"),
    ]
    assert "superseded" in erstwhile("history", "decisions/pricing", *place).stdout
    assert "2 calls, 200 tokens" in erstwhile("status", *place).stdout
    assert "Nothing found in the global" in erstwhile("search", "pricing", *place[:2]).stderr


def test_the_hint_about_llms_is_given_once():
    logs = (f"User: We use {name}.\nAssistant: Noted.\n" for name in ("Rust", "Vim"))
    assert ["An LLM does better" in erstwhile("ingest", "-", input=log).stderr for log in logs] == [
        True,
        False,
    ]


def test_every_editing_command_prints_for_people(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "bees.md").write_text("Bees make honey.")
    steps = [
        (("remember", "We use [red]Rust[/red]\x1b[2J.", "--slug", "facts/stack"), "[red]Rust[/red]."),
        (("remember", "We use Go.", "--supersedes", "facts/stack"), "v2"),
        (("restore", "facts/stack", "1"), "current"),
        (("correct", "facts/stack", "We use Zig."), "Zig"),
        (("retract", "facts/stack"), "retracted"),
        (("put", "notes/honey", tmp_path / "notes" / "bees.md"), "version 1"),
        (("collection", "add", "notes", tmp_path / "notes"), "1 added"),
        (("collection", "list"), "notes"),
        (("sync",), "1 unchanged"),
        (("list",), "notes/honey"),
        (("get", "bees"), "Bees make honey."),
        (("grep", "make h"), "bees.md:1"),
        (("ask", "What do bees make?"), "[1]"),
        (("query", "honey", "--explain"), "keyword +"),
        (("reindex",), "Embedded"),
        (("namespace", "list"), "@global"),
        (("export", tmp_path / "out.jsonl"), ""),
        (("import", tmp_path / "out.jsonl", "--namespace", "copy"), "Imported"),
    ]
    for arguments, shown in steps:
        assert shown in erstwhile(*arguments).stdout, arguments


def test_settings_come_from_the_environment_before_the_file():
    erstwhile("config", "set", "search_merge_strategy", "rrf")
    erstwhile("config", "set", "api_key", "hunter2hunter2")
    assert erstwhile_json("config", "get", "search_merge_strategy") == "rrf"
    shown = erstwhile_json("config", env={"ERSTWHILE_SEARCH_MERGE_STRATEGY": "union"})
    assert shown["search_merge_strategy"] == "union"
    assert "hunter2" not in str(shown)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("get", "nothing/here"), 1, "no page 'nothing/here'"),
        (("ingest", "missing.json"), 1, "missing.json: No such file"),
        (("config", "set", "search_merge_strategy", "magic"), 1, "'union' or 'rrf'"),
        (("query", "x", "--limit", "0"), 2, "--limit"),
        (("serve", "--host", "0.0.0.0"), 1, "without keys"),
    ],
)
def test_errors_name_their_cause_on_stderr(arguments, status, cause):
    done = erstwhile(*arguments, status=status)
    assert (cause in done.stderr, done.stdout) == (True, "")


def test_every_command_takes_home_and_namespace():
    def leaves(command):
        return (
            [leaf for each in command.commands.values() for leaf in leaves(each)]
            if hasattr(command, "commands")
            else [command]
        )

    lacking = [
        command.name
        for command in leaves(get_command(app))
        if not {"--home", "--namespace"} <= {name for option in command.params for name in option.opts}
    ]
    assert lacking == ["demo", "uninstall"]  # Neither opens your store.


def test_heavy_libraries_load_only_when_needed(local):
    local.remember("We use Rust.", slug="facts/stack")
    local.process()
    assert not loaded_by("--help") & (HEAVY | {"sqlalchemy"})
    for arguments in (
        ("get", "facts/stack"),
        ("search", "rust"),
        ("grep", "Rust"),
        ("ingest", "-", "--no-process"),
    ):
        assert not loaded_by(*arguments, input="User: Hi\nAssistant: Hello\n") & HEAVY
    assert not loaded_by("query", "language") & {"litellm", "torch"}
