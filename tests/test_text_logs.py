"""Logs written for people to read: the speakers are real, and a guess or a loss is reported."""

import shutil

import pytest

from erstwhile import InvalidInputError
from erstwhile.transcripts.formats import looks_like_conversation
from tests.support.transcripts import AWKWARD, read

LAUNCH = ["Priya Nair: We launch on 9 June.", "Tom Reyes: I own the notes."]
SAID = {
    "otter.txt": [
        "Priya Nair: We will launch on the ninth of June.",
        "Tom Reyes: Okay: legal needs a week.",
        "Priya Nair: I will tell them.",
    ],
    "discord.txt": ["noor: We leave on Friday.", "sam: I will book the train."],
    "whatsapp-day-period.txt": ["Jonas: Wir fahren am Freitag.", "Mia: Ich buche den Zug."],
    "whatsapp-notices.txt": ["Ana: Salimos el viernes.", "Luis: Vale."],
    "whatsapp-french.txt": ["Léa: On part vendredi.", "Marc: Je réserve le train."],
    "zoom-chat.txt": LAUNCH,
    "google-meet.txt": [*LAUNCH, "Priya Nair: Thanks.", "Tom Reyes: Bye."],
    "blank-line-after-timing.vtt": ["user: We launch on 9 June.", "user: I own the notes."],
    "meeting-with-header.md": [
        *LAUNCH,
        "Priya Nair: Is legal done?",
        "Tom Reyes: Not yet.",
        "Priya Nair: Chase them.",
        "Tom Reyes: Will do.",
    ],
}


@pytest.mark.parametrize("name", SAID)
def test_a_text_log_yields_what_each_speaker_said(name):
    found = read(AWKWARD / name)
    assert (found.said, found.warnings) == (SAID[name], "")


@pytest.mark.parametrize(
    "stamp",
    [
        "14.03.26, 6:00 abends - ",
        "14/03/2026 à 18:00 - ",
        "14.3.2026 klo 18.00 - ",
        "2026/3/14 下午6:00 - ",
        "2026/3/14 晚上6:00 - ",
        "[2026/3/14 下午6:00:00] ",
        "2026년 3월 14일 오후 6:00 - ",
        "2026. 3. 14. 오후 6:00 - ",
        "14/3/26, 6:00\u202fp.\u00a0m. - ",
        "14/03/2026 6:00 da tarde - ",
        "14-03-2026 18:00 - ",
        "14/03/26 18.00 - ",
        "[14.03.2026, 18:00:00] ",
        "3/14/26, 6:00\u202fPM - ",
        "2026-03-14, 6:00 p.m. - ",
        "١٤\u200f/٣\u200f/٢٠٢٦، ٦:٠٠ م - ",
        "[18:00, 14/03/2026] ",
        "18:00 14/03/2026 - ",
        "14/3/26, 6:00 μ.μ. - ",
        "14/3/26, शाम 6:00 - ",
        "[6:00 PM, 3/14/2026] ",
    ],
)
def test_whatsapp_is_read_in_any_locale(stamp):
    found = read(f"{stamp}Ann: One\nmore\n{stamp}Bo: <Medien ausgeschlossen>\n{stamp}Bo: Two\n")
    assert (found.said, found.times) == (["Ann: One\nmore", "Bo: Two"], ["2026-03-14 18:00"] * 2)


def test_a_time_in_unknown_words_is_refused_rather_than_made_a_speaker():
    with pytest.raises(InvalidInputError, match="line 1: The time"):
        read("14/03/2026, 6:00 jioni - Ann: One\n14/03/2026, 6:02 jioni - Bo: Two\n")


@pytest.mark.parametrize(
    "log",
    [
        "10:02:15\tPriya Nair:\t{}\n10:02:25\tTom Reyes:\t{}\n",
        "10:02:15\t From  Priya Nair : {}\n10:02:25\t From  Tom Reyes : {}\n",
        "10:02:15 From Priya Nair to Everyone:\n\t{}\n10:02:25 From Tom Reyes to Priya Nair(Privately):\n\t{}\n",
        "Priya Nair  0:03  \n{}\n\nTom Reyes  1:02:10  \n{}\n",
        "[Priya Nair] 00:02:15\n{}\n\n[Tom Reyes] 00:02:25\n{}\n",
        "Priya Nair (00:03):\n{}\n\nTom Reyes (00:09):\n{}\n",
        "Meeting: Launch\nDate: 4 March 2025\nAttendees: Priya, Tom\n\nPriya Nair: {}\nTom Reyes: {}\n",
        "[00:00:03] Priya Nair: {}\n[00:00:09] Tom Reyes: {}\n",
    ],
)
def test_a_meeting_has_the_same_speakers_in_any_layout(log):
    assert read(log.format("We launch on 9 June.", "I own the notes.")).said == LAUNCH


def test_a_word_before_a_colon_is_no_speaker():
    found = read("Ann: Hi\nBo: Hello\nOkay: here it is\nNote: soon\nAnn: Good\nBo: Bye\n")
    assert [message.speaker for message in found.messages] == ["Ann", "Bo", "Ann", "Bo"]


def test_sentences_above_the_first_speaker_are_not_lost_silently():
    assert "line 1" in read("We moved the launch.\nAnn: Hi\nBo: Hello\nAnn: Good\nBo: Bye\n").warnings


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-04 09:00 INFO: up\n2025-03-04 09:01 ERROR: down\n",
        "Name: left-pad\nVersion: 1.3.0\nLicense: MIT\n",
        "We met and talked at length.\nRedis: fast\n",
    ],
)
def test_a_text_without_speakers_is_refused(text):
    with pytest.raises(InvalidInputError, match="--format note"):
        read(text)


def test_a_conversation_that_becomes_a_note_gets_a_warning(local, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "call.md").write_text("# Call\n\n- Ann: Are we ready?\n- Bo: Yes\n- Ann: When?\n- Bo: Soon\n")
    (folder / "plan.md").write_text(
        "# Plan\n\n- Owner: Ann\n- Due: May\n\n## Next\n\n- Owner: Bo\n- Due: June\n"
    )
    [warning] = local.ingest(folder, process=False, namespace="ingested").warnings
    assert "call.md: It looks like a conversation" in warning
    shutil.copy(AWKWARD / "specstory.md", folder)
    synced = local.add_collection("notes", folder)
    assert [warning.partition(":")[0] for warning in synced.warnings] == ["call.md", "specstory.md"]


def test_sync_says_when_it_guessed_an_encoding(local, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "dom.md").write_bytes("Przeprowadziłam się do Łodzi.".encode("cp1250"))
    assert "cp1250" in local.add_collection("notes", folder).warnings[0]
    assert "Łodzi" in local.get("dom").content


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Mieszkam w Łodzi."),
        ("cp1250", "Příští týden jedu do Brna."),
        ("cp1252", "It’s £40 a seat at the café in Zürich."),
        ("cp1251", "Я живу в Москве."),
        ("cp1253", "Μένω στην Αθήνα."),
        ("cp932", "東京に住んでいます。"),
        ("gb18030", "我住在北京，喜欢这里的天气。"),
    ],
)
@pytest.mark.parametrize(("plain", "repeats"), [(0, 1), (300, 1), (1, 3001)])
def test_a_legacy_encoding_is_read_with_a_warning(encoding, text, plain, repeats):
    found = read(("Assistant: Plain words here.\n" * plain + f"User: {text}\n" * repeats).encode(encoding))
    assert (found.said[-1], encoding in found.warnings) == (f"user: {text}", True)


def test_a_named_encoding_is_used_and_bytes_that_do_not_fit_it_are_reported():
    found = read("User: Łódź ".encode() + b"\xff!\n", encoding="utf-8")
    assert (found.said, "not valid UTF-8" in found.warnings) == (["user: Łódź \ufffd!"], True)


@pytest.mark.parametrize(
    "log",
    [
        "[10:01] <Priya> {}\n[10:02] <Tom> {}\n",
        "Priya, [14.03.2026 18:00]\n{}\n\nTom, [14.03.2026 18:02]\n{}\n",
        "Priya — 03/14/2026 6:00 PM\n{}\nTom — 03/14/2026 6:02 PM\n{}\n",
        "2026년 3월 14일 오후 6:00, Priya : {}\n2026년 3월 14일 오후 6:02, Tom : {}\n",
        "0:00:01.000,0:00:04.000\nPriya: {}\n\n0:00:05.000,0:00:08.000\nTom: {}\n",
        "Priya started transcription\n\nPriya   0:03\n{}\n\nTom   0:09\n{}\n\nPriya stopped transcription\n",
        "Client: Acme\nDate: 4 March 2025\nConsultant: Ann\n\nPriya: {}\nTom: {}\n",
    ],
)
def test_a_colon_within_a_speech_invents_no_speaker_in_any_layout(log):
    found = read(log.format("Plan: we launch.", "Problem: legal."))
    assert (found.said, found.warnings) == (["Priya: Plan: we launch.", "Tom: Problem: legal."], "")


def test_what_stands_around_a_meetings_talk_is_nobodys_words():
    talk = ["Ann: We launch.", "Bo: Fine.", "Ann: Good.", "Bo: Bye."]
    above = "# Notes\n\n**Date:** 4 March 2025\n**Client:** Acme\n\n## Transcript\n\n"
    found = read(above + "\n".join(talk) + "\n\n## Actions\n\nChase legal.\n", "call.md")
    assert (found.said, "from line 13" in found.warnings) == (talk, True)


def test_a_speaker_may_be_called_like_a_field():
    log = ["Owner: The boiler broke.", "Plumber: I'll come.", "Owner: Thanks.", "Plumber: Bye."]
    assert read("\n".join(log)).said == log


def test_a_notice_with_a_colon_is_no_speaker():
    found = read("14/03/2026 18:00 - Ana: Oi\n14/03/2026 18:02 - Ana mudou o nome do grupo para: Viagem\n")
    assert (found.said, "line 2" in found.warnings) == (["Ana: Oi"], True)


def test_meets_speeches_before_the_first_time_mark_are_at_the_start():
    found = read("Ann: Hi.\n00:05:00\nBo: Bye.\nMeeting ended after 00:06:10\n", "2025-03-04 09.00.txt")
    assert found.times == ["2025-03-04 09:00", "2025-03-04 09:05"]


@pytest.mark.parametrize(
    ("note", "is_talk"),
    [
        ("Ann: We launch.\nBo: I agree.\nAnn: Thanks.", True),
        ("**Ann** (00:03): We launch.\n\n**Bo** (00:09): I agree.", True),
        ("### Ann\nReady?\n### Bo\nYes\n### Ann\nGood\n### Bo\nBye", True),
        ("| Who | Said |\n|---|---|\n| Ann | Ready? |\n| Bo | Yes |\n| Ann | When? |\n| Bo | Soon |", True),
        ("## Redis\n- Speed: high\n- Cost: low\n## Mongo\n- Speed: fair\n- Cost: high", False),
        ('He said "hi: and left.\n\nRedis: we chose it.\nMongo: we did not.', False),
    ],
)
def test_a_note_is_told_from_a_conversation(note, is_talk):
    assert looks_like_conversation(f"# Title\n\n{note}\n") == is_talk


@pytest.mark.parametrize("later", ["Try this.", "Try:\n```python\nUser: str\n```"])
def test_a_fence_left_open_swallows_no_turns(later):
    turns = ["user: Why?\n```python\nx = 1", f"assistant: {later}", "user: Thanks"]
    assert read("\n".join(turn[0].upper() + turn[1:] for turn in turns)).said == turns


def test_a_log_pasted_into_a_dated_chat_stays_in_its_message():
    pasted = "See:\n2023-04-15 12:34:56 CRITICAL: down\n2023-04-15 12:34:57 restarting"
    found = read(f"14/03/2026, 18:00 - Ann: {pasted}\n14/03/2026, 18:01 - Bo: Oh\n")
    assert found.said == [f"Ann: {pasted}", "Bo: Oh"]
