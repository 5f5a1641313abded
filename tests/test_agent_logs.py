"""Coding agents' logs: all that a person typed is kept, and nothing that a program wrote under their role."""

import json

import pytest

from tests.support.stores import current_facts
from tests.support.transcripts import AWKWARD, lines, read

PNPM = ["user: We use pnpm here.", "assistant: Understood."]
SAID = {
    "claude-code-rejection.jsonl": [
        "user: Add a date picker.",
        "user: We never add moment.js here. Use date-fns.",
        "assistant: Switching libraries.",
    ],
    "claude-code-queued.jsonl": [
        "user: Run the migration.",
        "user: Staging runs on Postgres 16, by the way.",
        "assistant: Migrated, and checked against that version.",
        "user: Now tag the release.",
        "assistant: Tagged.",
    ],
    "claude-code-attachment-without-id.jsonl": [
        "user: Build the site.",
        "user: Our brand colour is teal.",
        "assistant: Built.",
    ],
    "claude-code-teammate.jsonl": [
        "user: Have the team look at caching.",
        "assistant: Started a teammate.",
        "assistant: The researcher replied.",
    ],
    "claude-code-plan-and-hook.jsonl": ["assistant: Done.", "user: Commit this."],
    "codex-goal.jsonl": ["user: Make the build green.", "assistant: Two tests remain.", "assistant: Green."],
    "codex-subagent.jsonl": ["assistant: There are three."],
    "qwen-code.jsonl": PNPM,
    "gemini-cli.json": PNPM,
    "cursor.jsonl": PNPM,
    "opencode.json": PNPM,
    "specstory.md": ["user: We use pnpm here.", "assistant: Switched to pnpm.", "user: Thanks."],
    "aider.chat.history.md": [
        "user: We use pnpm here.",
        "assistant: I will switch the scripts.",
        "user: Thanks.",
    ],
}
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "


def claude_log(*entries):
    common = {"sessionId": "s", "timestamp": "2026-03-02T09:00:00Z"}
    linked, parent = [], None
    for number, entry in enumerate(entries):
        if entry["type"] != "queue-operation":
            entry, parent = {"uuid": f"u{number}", "parentUuid": parent} | entry, f"u{number}"
        linked.append(common | entry)
    return lines(*linked)


def prompt(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(text):
    return {"type": "assistant", "message": {"role": "assistant", "content": text}}


def result(content, **fields):
    return prompt([{"type": "tool_result", "content": content, **fields}])


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def attached(text, **fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **fields}}


def codex_line(kind, at="09:00:00", **payload):
    return {"timestamp": f"2026-05-09T{at}Z", "type": kind, "payload": payload}


def codex_item(role, text, at="09:00:00"):
    return codex_line(
        "response_item", at, type="message", role=role, content=[{"type": "text", "text": text}]
    )


@pytest.mark.parametrize("name", SAID)
def test_an_agents_log_yields_what_was_said(name):
    found = read(AWKWARD / name)
    assert (found.said, found.warnings) == (SAID[name], "")
    assert name == "cursor.jsonl" or all(found.times)


@pytest.mark.parametrize(
    "entries",
    [
        [result(f"{REFUSED}To tell you how to proceed, the user said:\nUse pnpm.", is_error=True)],
        [
            result(
                [{"type": "text", "text": f"{REFUSED}To tell you how to proceed, the user said: Use pnpm."}]
            )
        ],
        [result(f"{REFUSED}The user said:\nUse pnpm.\n\nNote: The user's next message may contain a fix.")],
        [queue("enqueue", "Use pnpm."), queue("remove")],
        [queue("enqueue", [{"type": "text", "text": "Use pnpm."}]), queue("dequeue"), prompt("Use pnpm.")],
        [queue("enqueue", "Use pnpm."), queue("remove"), attached("Use pnpm.")],
        [queue("enqueue", "Use npm."), queue("popAll", "Use npm."), prompt("Use pnpm.")],
        [prompt("<system-reminder>\nBe brief.\n</system-reminder>\nUse pnpm.")],
        [prompt("Implement it.\nUser feedback on this plan: Use pnpm.", planContent="Use npm.")],
    ],
)
def test_typed_words_are_kept_once_wherever_claude_code_logs_them(entries):
    assert read(claude_log(*entries)).said == ["user: Use pnpm."]


@pytest.mark.parametrize(
    "entry",
    [
        result(f"{REFUSED}STOP what you are doing and wait for the user.", is_error=True),
        result(f"README: {REFUSED}To tell you how to proceed, the user said:\nUse npm."),
        queue("enqueue", "<task-notification>\n<summary>We use npm.</summary>\n</task-notification>"),
        queue("enqueue", "/compact"),
        attached("The build ended.", commandMode="task-notification"),
        prompt("We use npm.", origin={"kind": "peer"}),
        prompt("We use npm.", isSidechain=True),
        prompt("Stop hook feedback:\nWe use npm."),
        prompt('<never-seen-before from="x">We use npm.</never-seen-before>'),
    ],
)
def test_what_a_program_wrote_is_no_user_turn(entry):
    assert read(claude_log(prompt("Hello"), reply("Hi"), entry)).said == ["user: Hello", "assistant: Hi"]


def test_the_same_words_typed_again_after_an_answer_are_a_new_turn():
    log = claude_log(queue("enqueue", "Go on."), queue("remove"), reply("Done."), prompt("Go on."))
    assert read(log).said == ["user: Go on.", "assistant: Done.", "user: Go on."]


@pytest.mark.parametrize("name", ["claude-code-queued.jsonl", "codex-goal.jsonl", "aider.chat.history.md"])
def test_a_log_ingested_at_every_line_ends_up_as_if_ingested_once(local, tmp_path, name):
    file, written = tmp_path / name, (AWKWARD / name).read_text().splitlines(keepends=True)
    for count in range(1, len(written) + 1):
        file.write_text("".join(written[:count]))
        local.ingest(file, process=False)
    [session] = local.sessions()
    assert [f"{turn.role}: {turn.content}" for turn in local.turns(session.session_id)] == SAID[name]


def test_any_tail_of_a_claude_code_log_reads_as_it_does_within_the_whole():
    written = (AWKWARD / "claude-code-queued.jsonl").read_text().splitlines(keepends=True)
    whole = [(one.id, one.content) for one in read("".join(written)).messages]
    for start in range(len(written)):
        tail = [(one.id, one.content) for one in read("".join(written[start:])).messages]
        assert tail == whole[-len(tail) :]


def test_what_claude_code_saves_beside_a_log_is_passed_over(local):
    report = local.ingest(AWKWARD / "claude-code-projects", process=False)
    assert (report.sessions, report.turns, report.failed_files, report.warnings) == (1, 2, [], [])


def test_a_codex_fork_does_not_say_its_parents_turns_again(local):
    local.ingest(AWKWARD / "codex-fork")
    assert [turn.content for turn in local.turns("0190-fork")] == [
        "Could you rename the checkout module?",
        "Renamed.",
    ]
    assert "$40" not in str(current_facts(local))


def test_a_forks_first_prompt_is_kept_even_if_it_comes_at_once():
    log = lines(
        codex_line("session_meta", id="fork", forked_from_id="parent"),
        codex_item("user", "Old"),
        codex_item("assistant", "Old answer"),
        codex_item("user", "New", "09:00:00.4"),
        codex_item("assistant", "New answer", "09:00:09"),
    )
    assert read(log).said == ["user: New", "assistant: New answer"]


def test_codex_text_without_an_event_is_left_out_with_a_warning():
    found = read(
        lines(
            codex_line("session_meta", id="s"),
            codex_item("user", "<my-tag>Typed</my-tag>"),
            codex_line("event_msg", type="user_message", message="<my-tag>Typed</my-tag>"),
            codex_item("user", "Continue working toward the goal."),
        )
    )
    assert found.said == ["user: <my-tag>Typed</my-tag>"]
    assert "user_message" in found.warnings


def test_gemini_clis_lines_amend_and_rewind():
    found = read(
        lines(
            {"sessionId": "g", "projectHash": "p"},
            {"id": "1", "type": "user", "content": [{"text": "Hello"}]},
            {"id": "2", "type": "gemini", "content": ""},
            {"id": "2", "type": "gemini", "content": "Hi"},
            {"id": "3", "type": "user", "content": "Oops"},
            {"$rewindTo": "3"},
            {"id": "4", "type": "info", "content": "Rewound."},
        )
    )
    assert found.said == ["user: Hello", "assistant: Hi"]


def test_an_opencode_subagents_session_yields_no_turn_and_says_so():
    session = json.loads((AWKWARD / "opencode.json").read_text())
    session["info"]["parentID"] = "ses_0"
    found = read(session)
    assert (found.said, "no turns" in found.warnings) == ([], True)


def test_cursors_plain_text_keeps_the_query_and_the_reply():
    log = "user:\n<user_query>\nHello\n</user_query>\n\nassistant:\n[Thinking] Hm.\n[Tool call] ls\n  path: .\nHi\n"
    assert read(log).said == ["user: Hello", "assistant: Hi"]


def test_a_paginated_rollouts_items_tell_what_was_typed():
    typed = {"type": "UserMessage", "content": [{"type": "text", "text": "Use pnpm."}]}
    log = lines(
        codex_line("session_meta", id="s", history_mode="paginated"),
        codex_item("user", "Continue working toward the goal."),
        codex_item("user", "Use pnpm."),
        codex_line("event_msg", type="item_completed", item=typed),
    )
    assert read(log).said == ["user: Use pnpm."]


def test_an_unknown_codex_item_with_words_gets_a_warning():
    log = lines(codex_item("user", "Hi"), codex_line("response_item", type="voice", transcript="Use pnpm."))
    assert "'voice'" in read(log).warnings
