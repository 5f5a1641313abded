"""Finds the day, month or year that a query names."""

from datetime import date

from erstwhile.core.times import DAY, from_micros, now, parse_time, to_micros
from erstwhile.language.dates import DateMention, dates_in

_MOST_PERIODS = 50
# In days before now. They are wider than the calendar's, since the asker's time zone is unknown.
_RECENT_DAYS = {
    "today": (1, 0),
    "yesterday": (2, 0),
    "this week": (7, 0),
    "last week": (14, 3),
    "last month": (62, 14),
}


def periods_in(text: str, years: range) -> list[tuple[int, int]]:
    """Starts and ends. A month without a year is that month of each of `years`."""
    mentions = dates_in(text, from_micros(now()).date(), leaning="past")[:_MOST_PERIODS]
    written = [mention for mention in mentions if not mention.relative]
    finer = [mention for mention in written if mention.precision != "year"]
    if periods := [period for mention in finer or written for period in _periods(mention, years)]:
        return periods[:_MOST_PERIODS]
    said = " ".join(text[mention.start : mention.stop].lower() for mention in mentions)
    recent = [days for phrase, days in _RECENT_DAYS.items() if phrase in said]
    return [(now() - start * DAY, now() - end * DAY) for start, end in recent]


def _periods(mention: DateMention, years: range) -> list[tuple[int, int]]:
    length = ((mention.last - mention.first).days + 1) * DAY
    months = [
        date(year, mention.first.month, 1) for year in ([mention.first.year] if mention.has_year else years)
    ]
    starts = [to_micros(parse_time(first)) + (mention.first.day - 1) * DAY for first in months]
    return [(start, start + length) for start in starts]
