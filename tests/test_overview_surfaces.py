"""Entities, actions, changes, briefs and settings, through the command line, REST and MCP."""

import asyncio
import json

import pytest
from fastapi.testclient import TestClient
from mcp.server.mcpserver.exceptions import ToolError
from typer.testing import CliRunner

from erstwhile import ChangedError, Memory
from erstwhile.cli.app import app
from erstwhile.server.app import ServerOptions, build_app
from erstwhile.server.mcp_server import build_mcp
from tests.support.stores import say, user

DANA = "people/dana-whitfield"
JOB = {"text": "Dana is Acme's CFO.", "slug": "facts/job", "about": ["people/Dana Whitfield"]}
TASK = {"text": "Send the proposal.", "slug": "actions/proposal", "owner": "Dana", "due": "2020-03-06"}
RISE = {"text": "A seat costs $55.", "slug": "decisions/price", "valid_from": "2999-04-01"}


def command(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False).stdout


def flags(text, **given):
    values = [(name, each) for name, v in given.items() for each in (v if isinstance(v, list) else [v])]
    return [text, *(part for name, value in values for part in (f"--{name.replace('_', '-')}", value))]


def test_the_command_line_shows_people_dates_and_what_is_open(local):
    say(local, "We decided to launch in May.", session="kickoff")
    steps = [
        (("remember", *flags(**JOB)), [f"About {DANA}"]),
        (("remember", *flags(**TASK)), [f"overdue, due 2020-03-06, owner {DANA}"]),
        (("remember", *flags(**RISE)), ["upcoming", "not in force until 2999-04-01"]),
        (("remember", "DW likes [tea].", "--about", "people/D. W."), []),
        (("alias", "Dana", "Dee"), ["Dee"]),
        (("merge", "Dee", "people/d-w"), ["D. W."]),
        (("get", DANA), ["Dana Whitfield", "Also called", "Open actions", "DW likes [tea]."]),
        (("unmerge", "people/d-w"), ["people/d-w"]),
        (("entities", "--wing", "people"), [DANA, "people/d-w"]),
        (("actions", "--overdue", "--owner", "Dee"), ["2020-03-06  overdue"]),
        (("brief",), ["Overdue\n  Send the proposal.", "Upcoming\n  A seat costs $55."]),
        (("brief", "--context", "--about", "Dana"), ["facts/job) Dana is Acme's CFO."]),
        (("close-action", "actions/proposal"), ["v2", "done"]),
        (("actions", "--state", "all"), ["done"]),
        (
            ("changes", "--since", "2020-01-01", "--about", "Dana"),
            ["done  actions/proposal", "new  facts/job"],
        ),
        (("recap", "kickoff"), ["Decisions\n  We decided to launch in May."]),
        (("remember", "Launch is in May.", "--quote", "in May", "--session", "kickoff"), ["session kickoff"]),
        (("erase", "--person", "Dee", "--dry-run"), ["Would erase 2 pages", "1 named subject"]),
        (("correct", "facts/job", "Dana is Acme's CEO.", "--version", 1), ["CEO"]),
        (("configure", "--instructions", "No health.", "--daily-tokens", 5000), ["No health.", "5,000"]),
        (("configure", "--no-daily-tokens"), ["No health.", "no cap"]),
    ]
    for arguments, expected in steps:
        shown = command(*arguments)
        assert [part for part in expected if part not in shown] == [], shown
    assert json.loads(command("actions", "--json")) == []
    with pytest.raises(ChangedError):
        command("retract", "facts/job", "--version", 1)


def test_spending_is_shown_in_money_and_rejections_with_their_reasons(model, monkeypatch, tmp_path):
    monkeypatch.setenv("ERSTWHILE_MODEL", "openai/gpt-4.1")
    monkeypatch.setenv("ERSTWHILE_API_BASE", model.url)
    monkeypatch.setenv("ERSTWHILE_API_KEY", "scripted")
    said = model.knows("We charge $40", "pricing", text="We charge $90")
    (tmp_path / "chat.json").write_text(json.dumps([user(said)]))
    assert "costing $0.0" in command("ingest", tmp_path / "chat.json", "--dry-run")
    command("ingest", tmp_path / "chat.json", "--no-process")
    spent = command("process").rpartition("costing ")[2].strip(".\n")
    assert float(spent.removeprefix("$")) > 0
    assert command("status").count(spent) == 2
    assert "We charge $90" in command("rejected")


def test_tokens_with_no_price_are_not_shown_as_free(model):
    with Memory(**model.settings) as memory:
        assert "no known price" not in command("status")
        say(memory, "We charge $40.")
    assert "100 tokens, $0.00 (no known price)" in command("status")


def test_rest_serves_overviews_and_refuses_a_stale_edit(local):
    say(local, "We decided to launch in May.", session="kickoff")
    client = TestClient(build_app(local, ServerOptions(worker=False)), "http://localhost")

    def post(path, **body):
        return client.post(f"/v1/{path}", json=body).raise_for_status().json()

    def get(path, **params):
        return client.get(f"/v1/{path}", params=params).raise_for_status().json()

    for fact in (JOB, TASK, RISE, {"text": "DW likes tea.", "about": "people/D. W."}):
        post("remember", **fact)
    assert post("alias", slug="Dana", name="Dee")["aliases"] == ["Dee"]
    assert post("merge", keep="Dee", other="people/d-w")["merged"] == ["people/d-w"]
    assert "likes tea" in get(f"pages/{DANA}")["content"]
    assert post("unmerge", slug=DANA)["merged"] == []
    assert get("entities", wing="people", limit=1)["next_offset"] == 1
    assert [(each["owner"], each["overdue"]) for each in get("actions")["items"]] == [(DANA, True)]
    brief = get("brief", about="Dee")
    assert [hit["section"] for hit in brief["results"]] == ["Overdue", "Who is who"]
    assert "Send the proposal." in brief["context"]
    assert post("actions/close", slug=TASK["slug"], state="dropped")["state"] == "dropped"
    [change] = get("changes", since="2020-01-01", limit=1)["items"]
    assert (change["before"]["state"], change["after"]["state"]) == ("open", "dropped")
    assert "Decisions" in [hit["section"] for hit in get("recap", session_id="kickoff")["results"]]

    post("correct", slug="facts/job", text="Dana is Acme's CEO.", version=1)
    for path, more in (("retract", {}), ("correct", {"text": "Dana left."})):
        assert client.post(f"/v1/{path}", json={"slug": "facts/job", "version": 1} | more).status_code == 409
    post("configure", instructions="No health.", daily_tokens=5000)
    post("configure", daily_tokens=None)
    assert get("configure") == {"namespace": None, "instructions": "No health.", "daily_tokens": None}
    assert get("rejected") == {"items": [], "next_offset": None}
    assert "erstwhile_cost_today 0.0" in client.get("/metrics").text


def test_an_agent_with_no_model_keeps_subjects_dates_and_tasks(local):
    say(local, "We decided to launch in May.", session="kickoff")
    server = build_mcp(local, None, over_http=False)

    def call(tool, **arguments):
        return asyncio.run(server.call_tool(f"memory_{tool}", arguments)).structured_content

    for fact in (JOB, TASK, RISE):
        call("remember", **fact)
    call("alias", slug=DANA, name="Dee")
    assert DANA in [each["slug"] for each in call("entities")["items"]]
    assert [each["slug"] for each in call("actions", owner="Dee", overdue=True)["items"]] == [TASK["slug"]]
    labels = {line["slug"]: line["labels"] for line in call("brief")["results"]}
    assert "due 2020-03-06" in labels[TASK["slug"]] and "2999-04-01" in labels[RISE["slug"]]
    assert call("close_action", slug=TASK["slug"])["state"] == "done"
    assert call("changes", since="2020-01-01", limit=1)["items"][0]["after"]["state"] == "done"
    assert {line["sources"][0]["session_id"] for line in call("recap", session_id="kickoff")["results"]} == {
        "kickoff"
    }
    call("correct", slug="facts/job", text="Dana is Acme's CEO.", version=1)
    with pytest.raises(ToolError, match="has changed since version 1"):
        call("retract", slug="facts/job", version=1)
