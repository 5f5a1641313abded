"""Logs written for people to read: the speakers are real, and a guess or a loss is reported."""

import shutil

import pytest

from erstwhile import InvalidInputError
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
    "text", ["Name: left-pad\nVersion: 1.3.0\nLicense: MIT\n", "We met and talked at length.\nRedis: fast\n"]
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
