"""Finds the day, month or year that a query names."""

import re
from datetime import UTC, datetime, timedelta

from erstwhile.core.times import DAY, now, to_micros
from erstwhile.language.word_classes import MONTHS

_MONTH = "|".join(
    rf"(?P<m{number}>{english}|{english[:3]}(?=\.?,? \d)|{russian}[аеьяй]?)"
    for number, (english, russian) in enumerate(zip(MONTHS["en"], MONTHS["ru"], strict=True), 1)
)
_DAY = r"\d\d?(?!\d)"
_WRITTEN = re.compile(
    rf"\b(?:(?P<before>{_DAY})(?:st|nd|rd|th)? (?:of )?)?(?:{_MONTH})\b\.?"
    rf"(?: (?P<after>{_DAY})(?:st|nd|rd|th)?)?(?:,? ?(?:of )?(?P<year>(?:19|20)\d\d))?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\b((?:19|20)\d\d)(?:-(\d\d)(?:-(\d\d))?)?\b")
_RECENT_DAYS = {
    "today": (1, 0),
    "yesterday": (2, 0),
    "this week": (7, 0),
    "last week": (14, 3),
    "last month": (62, 14),
}


def periods_in(text: str, years: range) -> list[tuple[int, int]]:
    """Starts and ends. A month without a year is that month of each of `years`."""
    named: list[tuple[int, int, int]] = []
    for match in _WRITTEN.finditer(text):
        month = next(number for number in range(1, 13) if match[f"m{number}"])
        day = int(match["before"] or match["after"] or 0)
        is_the_verb = match[0].lower().rstrip(".") in ("may", "march") and not re.search(
            r"(?i)\b(?:in|of) $", text[: match.start()]
        )
        if not is_the_verb:
            named += [(year, month, day) for year in ([int(match["year"])] if match["year"] else years)]
    named = named or [(int(year), int(month or 0), int(day or 0)) for year, month, day in _ISO.findall(text)]
    if periods := [period for date in named[:50] if (period := _period(*date))]:
        return periods
    recent = [days for phrase, days in _RECENT_DAYS.items() if phrase in text.lower()]
    return [(now() - start * DAY, now() - end * DAY) for start, end in recent]


def _period(year: int, month: int, day: int) -> tuple[int, int] | None:
    try:
        start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    except ValueError:
        return None
    end = start + timedelta(1) if day else (start + timedelta(32 if month else 366)).replace(day=1)
    return to_micros(start), to_micros(end)
