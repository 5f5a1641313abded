"""Adds the calendar date after a relative one, counted from the day on which it was said."""

import calendar
import re
from datetime import date, timedelta

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAYS = {"the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "this morning": 0,
         "the day after tomorrow": 2, "tomorrow": 1}  # fmt: skip
_COUNTS = {
    "a": 1,
    **{
        word: n
        for n, word in enumerate(
            ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
        )
    },
}
_COUNT = rf"\d\d?|{'|'.join(_COUNTS)}"
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>{'|'.join(_DAYS)})|(?<!the )(?P<way>last|next) (?P<unit>week|month|year|{'|'.join(WEEKDAYS)})"
    rf"|(?P<ago>{_COUNT}) (?P<past>day|week|month|year)s? ago"
    rf"|in (?P<ahead>{_COUNT}) (?P<future>day|week|month)s?(?= time|[.,]|$))"
    r"\b(?!['’]s)",
    re.IGNORECASE,
)
RESOLVED = re.compile(r" \((?:week of )?(?:\d\d? )?(?:[A-Z][a-z]+ )?\d{4}\)")


def with_dates(text: str, today: date) -> str:
    return _RELATIVE.sub(lambda phrase: f"{phrase[0]} ({_resolve(phrase, today)})", text)


def _resolve(phrase: re.Match[str], today: date) -> str:
    part = {name: text.lower() for name, text in phrase.groupdict().items() if text}
    if "day" in part:
        return _spelled(today + timedelta(_DAYS[part["day"]]))
    unit = part.get("unit") or part.get("past") or part["future"]
    count = part.get("ago") or part.get("ahead") or "1"
    steps = (_COUNTS.get(count) or int(count)) * (-1 if "ago" in part or part.get("way") == "last" else 1)
    if unit in WEEKDAYS:
        return _spelled(
            today + timedelta(steps * ((steps * (WEEKDAYS.index(unit) - today.weekday()) - 1) % 7 + 1))
        )
    if unit == "day":
        return _spelled(today + timedelta(steps))
    if unit == "week":
        return f"week of {_spelled(today + timedelta(7 * steps - today.weekday()))}"
    year, month = divmod(today.year * 12 + today.month - 1 + steps * (12 if unit == "year" else 1), 12)
    return str(year) if unit == "year" else f"{calendar.month_name[month + 1]} {year}"


def _spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
