"""A transcript is dated when it took place, or the user is told that it couldn't be."""

import io
import json

import httpx2
import pytest

from erstwhile import InvalidInputError
from tests.support.processes import erstwhile, serving
from tests.support.stores import current_facts, user
from tests.support.transcripts import AWKWARD, read

TALK = "Ann: We charge $40.\nBo: Fine.\nAnn: Good.\nBo: Bye.\n"


def test_an_old_meeting_ingested_late_leaves_the_newer_price_current(local):
    local.ingest(AWKWARD / "newer-price.json")
    assert local.ingest(AWKWARD / "GMT20250304-090000_Recording.transcript.vtt").warnings == []
    assert "$55" in str(current_facts(local))
    assert f"{min(session.started_at for session in local.sessions()):%F %R}" == "2025-03-04 09:00"


@pytest.mark.parametrize(
    ("name", "heading", "expected"),
    [
        ("GMT20250304-090000_Recording.txt", "", "2025-03-04 09:00"),
        ("Launch-20250304_090000-Meeting Recording.txt", "", "2025-03-04 09:00"),
        ("Launch - 2025_03_04 09_00 CET - Transcript.txt", "", "2025-03-04 08:00"),
        ("call 4 March 2025.txt", "", "2025-03-04 00:00"),
        ("call_14.03.2025.txt", "", "2025-03-14 00:00"),
        ("call-14-03-2025.txt", "", "2025-03-14 00:00"),
        ("call.txt", "Launch sync - March 4, 2025\n\n", "2025-03-04 00:00"),
        ("call.txt", "Launch sync\nTue, Mar 04, 2025 9:00AM • 25:10\n\n", "2025-03-04 09:00"),
        ("call.md", "---\ndate: 2025-03-04T09:00:00+01:00\n---\n", "2025-03-04 08:00"),
        (
            "call.md",
            "# Sync\n**Next meeting:** 11 March 2025\n**Date:** 4 March 2025\n\n",
            "2025-03-04 00:00",
        ),
        ("saved 2025-06-01.txt", "Date: 4 March 2025\n\n", "2025-03-04 00:00"),
        ("call.txt", "Date: 03/04/2025\n\n", None),
        ("call.txt", "Launch on 9 June 2999\n\n", None),
        ("ticket-20259999.txt", "", None),
    ],
)
def test_a_date_is_taken_from_the_heading_or_the_name(name, heading, expected):
    assert read(heading + TALK, name).times == [expected] * 4


def test_a_transcript_without_a_date_warns_and_takes_a_given_one(local):
    assert "--date" in local.ingest(io.BytesIO(TALK.encode()), process=False, namespace="now").warnings[0]
    assert local.ingest(io.BytesIO(TALK.encode()), process=False, timestamp="2025-03-04").warnings == []
    assert f"{local.sessions()[0].started_at:%F}" == "2025-03-04"
    again = local.ingest(io.BytesIO(TALK.encode()), process=False, timestamp="2025-03-05")
    assert (again.turns, "keep their dates" in again.warnings[0]) == (0, True)


def test_a_given_date_leaves_turns_their_own_times_and_a_bad_one_is_refused(local):
    local.ingest(AWKWARD / "ai-sdk-messages.json", process=False, timestamp="2020-01-01")
    assert f"{local.sessions()[0].started_at:%F}" == "2025-03-04"
    with pytest.raises(InvalidInputError, match="2026-03-04"):
        local.ingest([user("Hello")], timestamp="soon")


def test_rest_takes_a_date_for_a_file_and_for_messages(local):
    with serving() as server, httpx2.Client(base_url=f"{server.url}/v1", timeout=60) as client:
        client.post("ingest/file", content=TALK, params={"timestamp": "2025-03-04"}).raise_for_status()
        client.post("ingest", json={"messages": [user("Hi")], "timestamp": "2025-03-05"}).raise_for_status()
    assert sorted(f"{session.started_at:%F}" for session in local.sessions()) == ["2025-03-04", "2025-03-05"]


def test_a_dry_run_shows_the_format_speakers_dates_and_what_was_left_out():
    shown = erstwhile("ingest", AWKWARD / "google-meet.txt", "--dry-run", "--date", "2025-03-04T09:00").stdout
    for part in (
        "google-meet",
        "Priya Nair (2), Tom Reyes (2)",
        "09:00 UTC to 2025-03-04 09:01",
        "notices (2)",
    ):
        assert part in " ".join(shown.split())


@pytest.mark.parametrize(
    "fields",
    [
        {"createdAt": "2025-03-04T09:00:00.000Z"},
        {"createdAt": 1_741_078_800_000},
        {"create_time": 1_741_078_800.5},
        {"metadata": {"createdAt": "2025-03-04T10:00:00+01:00"}},
        {"timestamp": "Tue Mar 04 2025 10:00:00 GMT+0100 (Central European Standard Time)"},
    ],
    ids=json.dumps,
)
def test_a_messages_time_is_found_under_any_usual_name(fields):
    assert read([user("Hello", **fields)]).times == ["2025-03-04 09:00"]


@pytest.mark.parametrize(
    ("zone", "in_utc", "warns"),
    [("AEST", "02:00", False), ("CST", "18:00", True), ("BST", "11:00", True), ("IST", "06:30", True)],
)
def test_a_named_zone_is_applied_and_one_that_is_shared_is_reported(zone, in_utc, warns):
    for log in ([user("Hi", timestamp=f"2025-06-04 12:00 {zone}")], f"[2025-06-04 12:00 {zone}] Ann: Hi"):
        found = read(log)
        assert (found.times, zone in found.warnings) == ([f"2025-06-04 {in_utc}"], warns)


def test_an_unknown_zone_is_reported():
    for log in ([user("Hi", timestamp="2025-06-04 12:00 NPT")], "[2025-06-04 12:00 NPT] Ann: Hi"):
        assert "NPT" in read(log).warnings


def test_a_clock_without_dates_runs_past_midnight():
    found = read("[23:58] Ann: Late\n[00:03] Bo: Later\n", "2025-03-04.txt")
    assert found.times == ["2025-03-04 23:58", "2025-03-05 00:03"]
