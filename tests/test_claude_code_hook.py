"""The hook as Claude Code runs it: an event's JSON in, and context or a message out."""

import json
import random
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.capture import bookmarks
from erstwhile.integrations.claude_code import background, handle_hook
from tests.support.model import Reply
from tests.support.processes import erstwhile, eventually


class Log:
    def __init__(self, folder, session="s"):
        self.path, self.session, self.count = folder / f"{session}.jsonl", session, 0

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)

    def add(self, **entry):
        self.count += 1
        time = f"2026-03-04T09:{self.count // 60 % 60:02}:{self.count % 60:02}Z"
        self.write(json.dumps({"sessionId": self.session, "timestamp": time, **entry}) + "\n")

    def say(self, text, role="user"):
        ids = {"uuid": f"{self.session}{self.count}", "parentUuid": f"{self.session}{self.count - 1}"}
        self.add(type=role, message={"role": role, "content": text}, **ids)

    def event(self, name, **fields):
        common = {"hook_event_name": name, "session_id": self.session, "transcript_path": str(self.path)}
        return json.dumps(common | fields)

    def fire(self, name, **fields):
        return handle_hook(self.event(name, **fields), namespace="app")


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


@pytest.fixture
def run_background(monkeypatch):
    """Holds the background work back, until the test has it done in this process."""
    started = []
    monkeypatch.setattr(background, "_LOG_LAG_SECONDS", 0)
    monkeypatch.setattr(background, "_START_WAITS_SECONDS", 0)
    monkeypatch.setattr(background, "start", lambda *arguments: started.append(arguments))
    return lambda: background.work(*(*started.pop(), "", "")[:4])


def said(memory, session="s", namespace="app"):
    return [turn.content for turn in memory.turns(session, namespace=namespace)]


def test_the_released_settings_capture_on_stop_and_extract_in_another_process(log, local, tmp_path):
    settings = json.loads((Path(__file__).parents[1] / "examples" / "claude_code_settings.json").read_text())
    (tmp_path / "json.py").write_text("raise RuntimeError('the project has its own')")

    def fire(name):
        command = settings["hooks"][name][0]["hooks"][0]["command"]
        return erstwhile(*command.split()[1:], input=log.event(name), cwd=tmp_path).stdout

    log.say("We decided to use Rust.")
    assert fire("Stop") == ""
    assert said(local, namespace="my-project") == ["We decided to use Rust."]
    eventually(lambda: local.list_pages(namespace="my-project"))
    context = fire("SessionStart")
    assert "decision" in context and "We decided to use Rust." in context


def test_a_new_session_gets_the_brief_and_the_last_recap(log, local, run_background, tmp_path):
    local.remember("Always use tabs.", kind="preference", namespace="app")
    log.say("The team page loads slowly, please find out why.")
    log.say("An index on memberships was missing, so I added one.", "assistant")
    log.fire("SessionEnd")
    run_background()
    context = Log(tmp_path, "next").fire("SessionStart", source="clear")
    assert "tabs" in context and "team page" in context and "index on memberships" in context
    assert len(log.fire("SessionStart", source="resume")) < len(context)


def test_a_prompt_gets_what_bears_on_it_and_that_is_not_captured_again(log, local, run_background, tmp_path):
    log.say("We decided to host the database in Frankfurt.")
    log.fire("Stop")
    run_background()
    later = Log(tmp_path, "next")
    assert later.fire("UserPromptSubmit", prompt="Write a haiku about autumn leaves") == ""
    context = later.fire("UserPromptSubmit", prompt="Where do we host the database?")
    assert "Frankfurt" in context
    later.add(type="attachment", uuid="a", attachment={"type": "hook_success", "content": context})
    later.say(f"{context}\nWhere do we host the database?")
    later.fire("Stop")
    assert said(local, "next") == ["Where do we host the database?"]


def test_a_sessions_own_turns_come_back_only_after_compaction(log, run_background):
    log.say("Does the flaky websocket test fail on reconnect?")
    log.fire("PreCompact")
    prompt = "Why does the flaky websocket test fail?"
    assert log.fire("UserPromptSubmit", prompt=prompt) == ""
    log.fire("SessionStart", source="compact")
    assert "reconnect" in log.fire("UserPromptSubmit", prompt=prompt)


def test_the_context_stays_within_claude_codes_limit(log, local):
    for number in range(80):
        local.remember(f"Service {number} " + "needs a long and careful warm-up " * 9, namespace="app")
    assert 2000 < len(log.fire("SessionStart")) <= 10_000


def test_a_reply_written_after_stop_is_captured(log, local, run_background):
    log.say("Please rename the module.")
    log.write('{"type": "assistant", "uuid": "late", "sessionId": "s", "mess')
    assert log.fire("Stop") == ""
    log.write('age": {"role": "assistant", "content": "Renamed."}}\n')
    run_background()
    assert said(local) == ["Please rename the module.", "Renamed."]


def test_a_failing_model_is_told_once_a_session(log, model, run_background, monkeypatch, tmp_path):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    model.intercept = lambda request: Reply(status=401)
    log.say("We decided to use Rust for the parser.")
    assert log.fire("Stop") == "" and not model.requests
    run_background()
    assert "aren't being extracted" in json.loads(log.fire("Stop"))["systemMessage"]
    assert log.fire("Stop") == ""
    reply = json.loads(Log(tmp_path, "next").fire("SessionStart"))
    assert reply["systemMessage"] and reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "Rust" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_damaged_line_is_reported_and_costs_no_other(log, local, run_background):
    log.say("First.")
    log.write('{"type": "user", "cut\n')
    log.say("x " * 600_000)
    log.say("Last.")
    assert "line 2" in json.loads(log.fire("Stop"))["systemMessage"]
    run_background()
    assert said(local) == ["First.", "Last."]


def test_an_erased_session_is_not_captured_again(log, local, run_background):
    log.say("My diagnosis is private.")
    log.fire("Stop")
    local.erase(namespace="app", session_id="s")
    assert "erased" in log.fire("Stop")
    run_background()
    assert local.sessions(namespace="app") == []


def test_a_session_without_a_log_and_an_unknown_event_are_no_fault(log, run_background):
    assert [log.fire("SessionEnd"), log.fire("PostToolUse"), log.fire("UserPromptSubmit", prompt="")] == [
        ""
    ] * 3


@pytest.mark.parametrize(
    ("arguments", "payload"),
    [(["--nmaespace", "app"], "{}"), (["--namespace"], "{}"), ([], "not json"), (["-n", " "], None)],
)
def test_no_mistake_blocks_claude_and_each_is_told(log, arguments, payload):
    printed = erstwhile("hook", *arguments, input=payload or log.event("Stop")).stdout
    assert json.loads(printed)["systemMessage"].startswith("Erstwhile: ")


def test_options_before_the_command_do_not_block_claude():
    assert "--namespace" in erstwhile("--namespace", "app", "hook", input="{}", status=1).stderr


def ingest(memory, log, namespace="app", format="claude-code"):
    return memory.ingest(log.path, namespace=namespace, format=format, process=False)


@pytest.mark.parametrize("seed", range(3))
def test_reading_from_a_bookmark_stores_what_reading_whole_does(log, local, monkeypatch, seed):
    monkeypatch.setattr(bookmarks, "LEAST_BYTES", 0)
    chance, queued = random.Random(seed), []
    for number in range(70):
        if (step := chance.choice(["user", "assistant", "assistant", "enqueue", "dequeue"])) == "enqueue":
            queued.append(f"Queued prompt {number}")
            log.add(type="queue-operation", operation="enqueue", content=queued[-1])
        elif step == "dequeue" and queued:
            log.add(type="queue-operation", operation="dequeue")
            ingest(local, log)
            log.say(queued.pop(0))
        elif step != "dequeue":
            log.say(f"Line {number}", step)
        if log.count:
            ingest(local, log), ingest(local, log, "whole", None)
    assert said(local) == said(local, namespace="whole") and len(set(said(local))) == len(said(local)) > 40


def test_a_bookmark_skips_what_was_read_unless_that_was_rewritten_or_erased(log, memory):
    for number in range(150):
        log.say(f"Line {number}. " + "word " * 150)
    ingest(memory, log)
    whole = log.path.read_text()
    log.path.write_text(whole.replace('"Line 75.', "'Line 75."))  # Reading this again would fail.
    log.say("New.")
    report = ingest(memory, log)
    assert (report.turns, report.known_turns, report.sessions) == (1, 150, 1)
    assert ingest(memory, log).warnings == []
    log.path.write_text(whole.replace("Line 0.", "Rewritten at some length." * 20))
    assert ingest(memory, log).turns == 1
    memory.erase(namespace="app", session_id="s")
    assert ingest(memory, log).turns == 150
    with Memory(log.path.parent / "other") as other:
        assert ingest(other, log).turns == 150
