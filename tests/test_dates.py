"""The one parser of dates in text."""

import random
from datetime import date
from itertools import pairwise

import pytest

from erstwhile.language.dates import dates_in

WEDNESDAY = date(2026, 3, 4)


def read(text, leaning="nearest"):
    return [
        (text[found.start : found.stop], str(found.first), str(found.last), found.precision)
        for found in dates_in(text, WEDNESDAY, leaning=leaning)
    ]


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("April 1", "2026-04-01"),
        ("1st of April", "2026-04-01"),
        ("Dec. 24th, 2019", "2019-12-24"),
        ("24 December", "2025-12-24"),
        ("5 may", "2026-05-05"),
        ("May 5 next year", "2027-05-05"),
        ("29 February", "2028-02-29"),
        ("8 марта 2023", "2023-03-08"),
        ("9 мая", "2026-05-09"),
        ("2023-05-24", "2023-05-24"),
        ("2023-05-24T09:30", "2023-05-24"),
        ("24/5/2023", "2023-05-24"),
        ("5/24/2023", "2023-05-24"),
        ("4.5.2023", "2023-05-04"),
        ("the 15th", "2026-03-15"),
        ("Friday", "2026-03-06"),
        ("Friday, 20 March", "2026-03-20"),
        ("Friday the 13th", "2026-03-13"),
        ("last Wednesday", "2026-02-25"),
        ("next Monday", "2026-03-09"),
        ("Friday next week", "2026-03-13"),
        ("yesterday", "2026-03-03"),
        ("the day after tomorrow", "2026-03-06"),
        ("three days ago", "2026-03-01"),
        ("in two weeks", "2026-03-18"),
        ("end of day", "2026-03-04"),
    ],
)
def test_a_day_is_read_however_it_is_written(phrase, day):
    assert read(f"It is due by {phrase}, I think.") == [(phrase, day, day, "day")]


@pytest.mark.parametrize(
    ("phrase", "first", "last", "precision"),
    [
        ("last week", "2026-02-23", "2026-03-01", "week"),
        ("this weekend", "2026-03-07", "2026-03-08", "week"),
        ("end of the week", "2026-03-05", "2026-03-06", "week"),
        ("next month", "2026-04-01", "2026-04-30", "month"),
        ("May", "2026-05-01", "2026-05-31", "month"),
        ("last March", "2025-03-01", "2025-03-31", "month"),
        ("march 2023", "2023-03-01", "2023-03-31", "month"),
        ("end of March", "2026-03-22", "2026-03-31", "month"),
        ("mid-June", "2026-06-11", "2026-06-20", "month"),
        ("Q3", "2026-07-01", "2026-09-30", "month"),
        ("Q4 2024", "2024-10-01", "2024-12-31", "month"),
        ("2023", "2023-01-01", "2023-12-31", "year"),
        ("two years ago", "2024-01-01", "2024-12-31", "year"),
    ],
)
def test_a_longer_period_has_its_first_and_last_day(phrase, first, last, precision):
    assert read(f"Not until {phrase}.", "future") == [(phrase, first, last, precision)]


@pytest.mark.parametrize(
    "text",
    [
        "May I ask? We may march on, and this may be fine.",
        "Those 5 may fail. I may 2x it.",
        "It costs $2024, or 2020 euros, or 1999.99.",
        "I walked 2021 steps to port 2022 for OPS-2024.",
        "April said so, and I met June.",
        "Standup is every Friday, and on Mondays.",
        "The last week of the trip, on the 3rd floor, 3/4 of the way.",
        "2023-13-45, or 3/4/2026.",
    ],
)
def test_what_only_looks_like_a_date_is_none(text):
    assert read(text) == []


def test_leaning_chooses_where_the_words_do_not():
    assert [found[1] for found in read("Friday, or in June", "past")] == ["2026-02-27", "2025-06-01"]
    assert [found[1] for found in read("Monday, or in January", "future")] == ["2026-03-09", "2027-01-01"]
    assert read("last Friday", "future") == read("last Friday", "past")


def test_a_mention_says_how_it_was_given():
    found = dates_in("4 March 2020, 4 March, tomorrow", WEDNESDAY)
    assert [(one.has_year, one.relative) for one in found] == [(True, False), (False, False), (False, True)]


@pytest.mark.parametrize("today", [WEDNESDAY, date(2024, 2, 29), date.min, date.max])
def test_any_words_give_ordered_mentions_that_never_overlap(today):
    words = (
        "the end of mid last next this in 31 0 999 2024 29th may Feb Friday week year years ago Q1 , - мая"
    )
    draw = random.Random(1)
    for _ in range(300):
        text = " ".join(draw.choices(words.split(), k=12))
        found = dates_in(text, today, leaning=draw.choice(["past", "future", "nearest"]))
        assert all(one.first <= one.last and one.start < one.stop for one in found), text
        assert all(one.stop <= other.start for one, other in pairwise(found)), text
