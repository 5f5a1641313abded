"""Frameworks' messages and chat apps' JSON."""

import io
import json

import pytest

from erstwhile import InvalidInputError, Memory
from erstwhile.transcripts import records
from tests.support.stores import assistant, user
from tests.support.transcripts import AWKWARD, lines, read

LEEDS = ["user: I live in Leeds.", "assistant: Noted."]
SAID = {
    "ai-sdk-messages.json": LEEDS,
    "otel-genai-messages.json": LEEDS,
    "deepseek-conversations.json": LEEDS,
    "langchain-summary.json": ["user: What is next?", "assistant: The schema."],
    "openclaw-envelope.json": ["user: I am allergic to peanuts.", "assistant: Noted."],
    "open-webui-reasoning.json": ["user: Which day suits?", "assistant: Wednesday suits."],
    "telegram.json": ["Noor: We leave on Friday.", "Sam: I will book the train."],
    "discord.json": ["noor: We leave on Friday.", "sam: I will book the train."],
}


@pytest.mark.parametrize("name", SAID)
def test_a_list_of_messages_yields_what_was_said(name):
    found = read(AWKWARD / name)
    assert (found.said, found.warnings) == (SAID[name], "")


@pytest.mark.parametrize(
    "text",
    [
        "Our parser must drop the <system-reminder> tag. Also, the release moved to 12 May.",
        "<system-reminder> is the tag to drop. The release moved.",
        "Strip `<system-reminder>` up to `</system-reminder>` and keep the rest.",
        "Text between <system-reminder> and </system-reminder> is injected. The release moved.",
        "Like this:\n```\n<system-reminder>\nBe brief.\n</system-reminder>\n```\nThe release moved.",
        "<think> is how it marks reasoning. The release moved.",
        "Fold it with <details> in the page. The release moved.",
    ],
)
def test_a_tag_that_is_only_mentioned_cuts_nothing(local, text):
    both = [f"user: {text}", f"assistant: {text}"]
    claude_code = {"type": "user", "uuid": "1", "sessionId": "s", "message": user(text)}
    assert read([user(text), assistant(text)]).said == both
    assert read(f"User: {text}\nAssistant: {text}").said == both
    assert read(lines(claude_code)).said == both[:1]
    assert local.add_turn("talk", "user", text).content == text


def test_an_injected_block_is_cut_beside_a_mention():
    text = "Drop the <system-reminder> tag.\n<system-reminder>\nBe brief.\n</system-reminder>"
    assert read([user(text)]).said == ["user: Drop the <system-reminder> tag."]


def test_content_nested_past_the_limit_is_refused_not_stored_empty(local):
    content = "Hello"
    for _ in range(120):
        content = [content]
    for capture in (
        lambda: local.add_turn("talk", "user", content),
        lambda: local.add_messages("talk", [user(content)]),
        lambda: local.ingest([user(content)]),
    ):
        with pytest.raises(InvalidInputError, match="nested"):
            capture()
    assert local.sessions() == []


@pytest.mark.parametrize(
    "unknown",
    [
        user([{"type": "utterance", "words": "I live in Leeds."}]),
        user([{"said": "I live in Leeds."}]),
        {"role": "assistant", "reply": "You live in Leeds."},
        {"type": "speech", "transcript": "I live in Leeds."},
    ],
)
def test_words_in_a_block_that_is_not_understood_get_a_warning(unknown):
    assert "not understood" in read([user("Hello"), unknown]).warnings


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"WEBVTT\n", b"role,text\n", b'[{"mapping": {}}]', b'[{"role": "system", "content": "Hi"}]'],
)
def test_a_file_that_yields_no_turn_says_so(local, content):
    report = local.ingest(io.BytesIO(content))
    assert (report.turns, len(report.warnings)) == (0, 1)


def test_calls_in_a_trace_repeat_the_history_but_each_turn_is_kept_once():
    def span(number, *history):
        sides = {"gen_ai.input.messages": history[:-1], "gen_ai.output.messages": history[-1:]}
        attributes = [{"key": key, "value": {"stringValue": json.dumps(one)}} for key, one in sides.items()]
        start = (1_741_078_800 + 60 * number) * 10**9
        return {"traceId": f"t{number}", "startTimeUnixNano": str(start), "attributes": attributes}

    turns = [
        {"role": role, "parts": [{"type": "text", "content": text}]}
        for role, text in [("user", "A"), ("assistant", "B"), ("user", "C"), ("assistant", "D")]
    ]
    found = read({"resourceSpans": [{"scopeSpans": [{"spans": [span(1, *turns), span(0, *turns[:2])]}]}]})
    assert found.said == ["user: A", "assistant: B", "user: C", "assistant: D"]
    assert found.times == ["2025-03-04 09:00"] * 2 + ["2025-03-04 09:01"] * 2


def test_a_forwarded_telegram_message_is_not_its_senders():
    post = {"type": "message", "from": "Noor", "date": "2026-03-14T18:00:00"}
    posts = [
        post | {"id": 1, "text": ["See ", {"type": "bold", "text": "this"}]},
        post | {"id": 2, "text": "I quit.", "forwarded_from": "Sam"},
        post | {"id": 3, "type": "service", "text": ""},
    ]
    account = {"chats": {"list": [{"id": 7, "type": "personal_chat", "messages": posts}]}}
    assert read(account).said == ["Noor: See this"]


@pytest.mark.parametrize(
    "file", sorted((AWKWARD.parent / "transcripts").glob("*_*.json*")), ids=lambda f: f.name
)
def test_streamed_json_reads_as_json_in_memory_does(file, monkeypatch):
    held = read(file)
    monkeypatch.setattr(records, "HELD_IN_MEMORY", 0)
    assert read(file) == held


def test_streamed_json_survives_half_an_emoji_and_names_a_broken_record(monkeypatch):
    monkeypatch.setattr(records, "HELD_IN_MEMORY", 0)
    assert read([user("Cut \ud83d"), user("Whole 👍")]).said == ["user: Cut", "user: Whole 👍"]
    with pytest.raises(InvalidInputError, match="record 2: Not valid JSON"):
        read('[{"role": "user", "content": "Hi"}, {"role": oops}]')


@pytest.mark.parametrize("mask", [True, False])
def test_every_way_in_honours_the_masking_setting(tmp_path, mask):
    text = "Use password=Zx81madeUp7 there"
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "synced.md").write_text(text)
    with Memory(mask_credentials=mask) as memory:
        memory.add_turn("turn", "user", text, metadata={"password": "Zx81madeUp7"})
        memory.add_messages("messages", [user(text)])
        memory.ingest([user(text)], session_id="list", process=False)
        for number, file in enumerate([json.dumps([user(text)]), f"User: {text}", f"role,text\nuser,{text}"]):
            memory.ingest(io.BytesIO(file.encode()), session_id=str(number), process=False)
        memory.ingest(io.BytesIO(text.encode()), format="note", process=False)
        memory.put("put", text)
        memory.add_collection("notes", tmp_path / "notes")
        memory.sync()
        stored = [turn.content for each in memory.sessions() for turn in memory.turns(each.session_id)]
        stored += [memory.get(slug).content for slug in ("input", "put", "synced")]
        stored.append(memory.turns("turn")[0].metadata["password"])
    assert ["Zx81madeUp7" not in one for one in stored] == [mask] * 10


@pytest.mark.parametrize("name", ["telegram.json", "discord.json"])
def test_a_post_of_an_unknown_type_gets_a_warning(name):
    export = json.loads((AWKWARD / name).read_text())
    export["messages"][-1]["type"] = "Whisper"
    assert "'Whisper'" in read(export).warnings


@pytest.mark.parametrize(
    "injected",
    [
        "Here is a summary of the conversation to date:\n\nThey live in York.",
        "This is the Gemini CLI. We are setting up the context for our chat.\nMy system is Linux.",
        "<environment_details>\n# Open tabs\nmain.py\n</environment_details>",
    ],
)
def test_what_a_framework_sends_as_the_user_is_no_turn(injected):
    assert read([user(injected), user("Hello")]).said == ["user: Hello"]
