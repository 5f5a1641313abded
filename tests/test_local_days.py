"""A day is what the speakers called it, wherever they were."""

import random
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

DAYS = [date(2026, 3, day) for day in range(1, 8)]


def fill(memory, hours):
    chance = random.Random(1)
    start = datetime(2026, 3, 2, tzinfo=UTC)
    moments = sorted(start + timedelta(minutes=minute) for minute in chance.sample(range(4 * 1440), 25))
    said = [moment.astimezone(timezone(timedelta(hours=chance.choice(hours)))) for moment in moments]
    for moment in said:
        memory.add_turn("call", "user", f"At {moment}", timestamp=moment)
    return said, memory.local_days()


@pytest.mark.parametrize("hours", [-8, 0, 9.5])
def test_in_one_zone_a_day_holds_exactly_its_own_turns(open_memory, hours):
    said, days = fill(open_memory(), [hours])
    for day in DAYS:
        within = [moment for moment in said if days.start_of(day) <= moment <= days.end_of(day)]
        assert within == [moment for moment in said if moment.date() == day]


def test_among_several_zones_no_turn_is_missed_or_misdated(local):
    said, days = fill(local, [-8, 0, 12])
    for moment in said:
        assert days.start_of(moment.date()) <= moment <= days.end_of(moment.date())
        assert days.local(moment.astimezone(UTC)).date() == moment.date()


def test_a_part_of_a_list_knows_its_total_and_keeps_to_its_period(open_memory):
    memory = open_memory()
    for day in DAYS:
        memory.remember(f"Berth {day.day} is free.", timestamp=day)
    part = memory.list_pages(since="2026-03-02", until="2026-03-06", limit=2, offset=4)
    assert (len(part), part.total, memory.changes(limit=2).total) == (1, 5, 7)
