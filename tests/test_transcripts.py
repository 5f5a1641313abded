import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import InvalidInputError
from erstwhile.capture import files
from erstwhile.transcripts.formats import FORMATS
from tests.support.processes import erstwhile, erstwhile_json
from tests.support.stores import assistant, user

SAMPLES = Path(__file__).parent / "data" / "transcripts"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def captured(memory, source, namespace=None, **options):
    memory.ingest(source, namespace=namespace, process=False, **options)
    sessions = memory.sessions(namespace=namespace)
    return [turn for each in sessions for turn in memory.turns(each.session_id, namespace=namespace)]


def words(turns):
    return [(turn.role, turn.speaker, turn.content) for turn in turns]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", EXPECTED)
def test_each_format_keeps_what_was_said_and_nothing_else(local, name):
    turns, expected = captured(local, SAMPLES / name), EXPECTED[name]
    assert len(local.sessions()) == expected["sessions"]
    for wanted in expected["turns"]:
        assert any(
            wanted["contains"] in turn.content
            and turn.role == wanted["role"]
            and wanted.get("speaker", turn.speaker) == turn.speaker
            for turn in turns
        ), wanted
    assert [phrase for phrase in expected["absent"] for turn in turns if phrase in turn.content] == []
    assert local.ingest(SAMPLES / name, process=False).turns == 0


@pytest.mark.parametrize("name", EXPECTED)
def test_encodings_line_ends_and_a_missing_name_change_nothing(local, name):
    clean, text = words(captured(local, SAMPLES / name)), (SAMPLES / name).read_text(encoding="utf-8-sig")
    for number, (encoding, end) in enumerate([("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-16-be", "\r")]):
        stream = io.BytesIO(text.replace("\n", end).encode(encoding))
        assert words(captured(local, stream, str(number))) == clean, encoding


@pytest.mark.parametrize(
    "table",
    [
        "timestamp,role,content\n2026-03-14T09:30:00,user,Café at nine\n",
        "Timestamp;ROLE;Content\r\n14.03.2026 09:30;User;Café at nine\r\n;;\r\n",
        "sep=;\ntime;role;message\n3/14/26 9:30 AM;user;Café at nine\n",
        "Chat export\n\ndate\trole\ttext\n14 March 2026 09:30\tuser\tCafé at nine\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_tables_as_spreadsheets_save_them_give_the_same_turn(local, table, encoding):
    [turn] = captured(local, io.BytesIO(table.encode(encoding)))
    assert (turn.role, turn.content, f"{turn.timestamp:%F %R}") == (
        "user",
        "Café at nine",
        "2026-03-14 09:30",
    )


def test_an_ambiguous_date_gets_a_message_and_an_option(local, tmp_path):
    file = tmp_path / "chat.txt"
    file.write_text("03/04/2026, 09:30 - Ann: Hello\n03/04/2026, 09:31 - Bob: Hi\n")
    assert "--date-order" in local.ingest(file, dry_run=True).warnings[0]
    months = [captured(local, file, order, date_order=order)[0].timestamp.month for order in ("dmy", "mdy")]
    assert months == [4, 3]


def test_a_table_with_ambiguous_dates_is_refused_until_the_order_is_given(local, tmp_path):
    file = tmp_path / "chat.csv"
    file.write_text("time,role,text\n3/4/2026 09:30,user,Hello\n")
    with pytest.raises(InvalidInputError, match=r"line 2.*--date-order"):
        local.ingest(file)
    assert captured(local, file, date_order="mdy")[0].timestamp.month == 3


def test_a_log_copied_from_a_terminal_keeps_its_speakers(local):
    log = b"\x1b[32mUser:\x1b[0m Hello\n\x1b[34mAssistant:\x1b[0m Hi\n"
    assert words(captured(local, io.BytesIO(log))) == [("user", None, "Hello"), ("assistant", None, "Hi")]


@pytest.mark.parametrize(
    ("log", "speakers"),
    [
        ("User: Price?\nAssistant: $40.\nDana: Make it $55.\nAssistant: Done", [None, None, "Dana", None]),
        ("User: Which?\nAssistant: Two.\nRedis: fast\nUser: Thanks", [None, None, None]),
        ("Ann: Hi\nJosé de la Cruz Martínez: Hola", ["Ann", "José de la Cruz Martínez"]),
        ("## User\nMy day?\n## Assistant\n[09:00] Gym: legs\n[11:00] Work: mail", [None, None]),
        ('14/03/2026, 09:30 - Ann: Hi\n14/03/2026, 09:31 - Ann renamed the group "Flat: 26"', ["Ann"]),
        (
            "1\n00:00:01,000 --> 00:00:02,000\nAnn: Hi.\n\n2\n00:00:03,000 --> 00:00:04,000\nBob: Hi.",
            ["Ann", "Bob"],
        ),
    ],
)
def test_a_text_logs_words_go_to_whoever_said_them(local, log, speakers):
    assert [turn.speaker for turn in captured(local, io.BytesIO(log.encode()))] == speakers


def test_a_half_written_line_waits_for_the_next_run(local, tmp_path):
    file, text = tmp_path / "live.jsonl", "".join(json.dumps(user(f"Line {n}")) + "\n" for n in range(3))
    file.write_text(text[:-8])
    assert len(captured(local, file)) == 2
    file.write_text(text)
    assert [turn.content for turn in captured(local, file)] == ["Line 0", "Line 1", "Line 2"]


def test_two_files_of_one_name_do_not_merge(local, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "chat.json").write_text(
            json.dumps([user("Hello"), assistant(f"Welcome to {folder}")])
        )
        local.ingest(tmp_path / folder / "chat.json", process=False)
    assert [session.turns for session in local.sessions()] == [2, 2]


def test_an_export_is_read_from_its_zip(local, tmp_path):
    members = {"conversations.json": (SAMPLES / "chatgpt_conversations.json").read_text(), "user.json": "{}"}
    from_zip = captured(local, zipped(tmp_path / "export.zip", members), "zip")
    assert words(from_zip) == words(captured(local, SAMPLES / "chatgpt_conversations.json"))


def test_a_slack_archive_is_one_session_a_channel(local, tmp_path):
    def day(number, text):
        return json.dumps([{"type": "message", "user": "U1", "text": text, "ts": f"177{number}000000.0001"}])

    members = {"users.json": '[{"id": "U1", "real_name": "Ann Lee"}]', "channels.json": "[]"}
    members |= {"ops/2026-01-01.json": day(1, "One"), "ops/2026-01-02.json": day(2, "Two")}
    turns = captured(
        local, zipped(tmp_path / "slack.zip", members | {"sales/2026-01-03.json": day(3, "Three")})
    )
    assert ([session.turns for session in local.sessions()], turns[0].speaker) == ([2, 1], "Ann Lee")


def test_in_a_folder_a_bad_file_is_named_and_the_rest_go_in(tmp_path):
    (tmp_path / "logs").mkdir()
    shutil.copy(SAMPLES / "plain_log.txt", tmp_path / "logs")
    (tmp_path / "logs" / "bad.json").write_text('[{"role": "user", "content": "Hi"},\n oops]')
    assert "bad.json, line 2" in erstwhile("ingest", tmp_path / "logs", "--no-process", status=1).stderr
    assert len(erstwhile_json("sessions")) == 1


def test_a_dry_run_estimates_and_stores_nothing(local):
    report = local.ingest(SAMPLES / "sharegpt.json", dry_run=True)
    assert local.namespaces() == []
    assert report.estimated_tokens > report.estimated_calls == 2 * report.sessions
    assert report.turns == len(captured(local, SAMPLES / "sharegpt.json"))


def test_a_big_export_resumes_after_an_interruption(local, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_HELD_IN_MEMORY", 0)
    file = tmp_path / "conversations.json"
    message = {"sender": "human", "text": "word " * 20_000}
    file.write_text(json.dumps([{"uuid": f"c{n}", "chat_messages": [message]} for n in range(30)]))

    def interrupt(progress):
        if local.sessions():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        local.ingest(file, process=False, on_progress=interrupt)
    report = local.ingest(file, process=False)
    assert report.known_turns > 0 < report.turns
    assert len(local.sessions()) == 30


def test_what_is_past_the_limits_is_refused(local, tmp_path):
    bomb = zipped(tmp_path / "big.zip", {"chat.txt": "a" * 30_000_000})
    deep = io.BytesIO(b'[{"role": "user", "content": ' + b"[" * 100_000)
    for source, cause in (
        (bomb, "expands to"),
        (deep, "nested too deeply"),
        (io.BytesIO(bytes(range(256))), "not a text"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            local.ingest(source)


def read_or_refuse(memory, data, **options):
    try:
        assert memory.ingest(io.BytesIO(data), dry_run=True, **options).failed_files == []
    except InvalidInputError as error:
        assert str(error).startswith("The input")


@settings(max_examples=400)
@given(name=st.sampled_from(list(EXPECTED)), data=st.data())
def test_damaged_bytes_raise_only_our_error(local, name, data):
    content = (SAMPLES / name).read_bytes()
    at, lost = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 30, 99_999]))
    damaged = content[:at] + data.draw(st.binary(max_size=6)) + content[at + lost :]
    read_or_refuse(local, damaged, format=data.draw(st.sampled_from([None] * 16 + list(FORMATS))))


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", [name for name in EXPECTED if ".json" in name])
@settings(max_examples=80)
@given(data=st.data())
def test_json_of_the_wrong_shape_raises_only_our_error(local, name, data):
    text = (SAMPLES / name).read_text()
    records = (
        [json.loads(line) for line in text.splitlines() if line] if name.endswith("l") else [json.loads(text)]
    )
    holder, key = data.draw(st.sampled_from(list(slots(records))))
    holder[key] = data.draw(
        st.sampled_from([None, True, -1, 1e308, "", "x", [], [[]], [None], {}, {"type": []}])
    )
    read_or_refuse(local, "\n".join(map(json.dumps, records)).encode())
